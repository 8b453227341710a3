// The person who has signed in, and the keys of their own.

import { ask, enumValue, mutate } from "./api.js";
import { actionButton, byId, copy, fill, html, quiet } from "./dom.js";
import { access, signOut } from "./key.js";
import { absolute } from "./times.js";

const ROLES = ["reader", "writer", "admin"];

function keyRow(key, redraw) {
  const revoke = () => redraw(() => mutate("revokeLineageKey", { id: key.id }, "id").then(() => null));
  return html(
    "li",
    {},
    html("span", {}, html("b", {}, key.name || key.id), html("small", {}, ` ${key.role.toLowerCase()}, until ${absolute(key.expireAt)}`)),
    html("button", { onclick: revoke, "aria-label": `Revoke ${key.name || key.id}` }, "Revoke"),
  );
}

function newKeyForm(user, redraw) {
  const name = html("input", { required: true, placeholder: "my laptop" });
  const role = html("select", {}, ROLES.slice(0, ROLES.indexOf(user.role) + 1).map((one) => html("option", {}, one)));
  function onsubmit(event) {
    event.preventDefault();
    redraw(async () => {
      const { secret } = await mutate("createPersonalKey", { name: name.value, role: enumValue(role.value.toUpperCase()) }, "secret");
      const shown = html("code", { id: "new-secret" }, secret);
      return html("p", { class: "caution" }, "Put this in LINEAGE_GQL_KEY. It is not shown again. ", shown, " ", actionButton("Copy", "Copied", () => copy(secret)));
    });
  }
  return html("form", { onsubmit }, html("label", {}, "What it is for", name), html("label", {}, "Role ", role), " ", html("button", { class: "primary" }, "Make a key"));
}

/** Draw the dialog, after an action that may return something to show. */
async function drawKeys(user, action = async () => null) {
  const failed = (error) => html("p", { class: "alarm", role: "alert" }, error.message);
  const redraw = (next) => drawKeys(user, next);
  const outcome = await action().catch(failed);
  const list = await ask("lineageKeys", {}, "id name role person expireAt revokedAt").then((keys) => {
    const own = keys.filter((key) => key.person === user.displayName && !key.revokedAt && new Date(key.expireAt) > Date.now());
    return own.length ? html("ul", { class: "keys" }, own.map((key) => keyRow(key, redraw))) : quiet("You have no key.");
  }, failed);
  fill(byId("own-keys"), quiet(`You are signed in as ${user.displayName}, with the role ${user.role}.`), outcome, list, newKeyForm(user, redraw));
}

export async function showAccount() {
  const user = access === "signed-in" && (await ask("getUser", {}, "displayName role isSso").catch(() => null));
  byId("account").hidden = access !== "signed-in";
  byId("sign-out").onclick = signOut;
  if (!user?.isSso) return;
  Object.assign(byId("person"), { textContent: user.displayName, hidden: false });
  byId("person").onclick = () => drawKeys(user).then(() => byId("keys").showModal());
  byId("keys").onclose = () => fill(byId("own-keys")); // with any secret that it showed
}
