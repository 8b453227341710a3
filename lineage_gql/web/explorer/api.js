// The GraphQL client, and the key that it sends.

import { byId } from "./dom.js";

const KEY = "lineage-gql.secret";
const REMEMBERED_MS = 30_000;

const remembered = new Map();
let prompting = null;
let needsKey = document.documentElement.dataset.access === "key";

export function askForKey(refusal = "") {
  prompting ??= new Promise((resolve) => {
    const dialog = byId("key-prompt");
    Object.assign(byId("key-refusal"), { textContent: refusal, hidden: !refusal });
    byId("secret").value = "";
    dialog.onclose = () => {
      const secret = byId("secret").value.trim();
      if (secret && byId("secret").validity.valid) sessionStorage.setItem(KEY, secret);
      remembered.clear();
      prompting = null;
      resolve();
    };
    dialog.showModal();
  });
  return prompting;
}

async function send(body) {
  byId("change-key").hidden = !needsKey;
  while (needsKey && !sessionStorage.getItem(KEY)) await askForKey();
  const secret = sessionStorage.getItem(KEY);
  const headers = { "Content-Type": "application/json", ...(secret && { Authorization: `Bearer ${secret}` }) };
  const response = await fetch("graphql", { method: "POST", headers, body }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const answer = await response.json().catch(() => ({ message: `The server answered ${response.status}.` }));
  if (response.status === 401) {
    needsKey = true;
    if (sessionStorage.getItem(KEY) === secret) await askForKey(secret ? "That key is unknown or revoked." : "");
    return send(body);
  }
  if (!response.ok || answer.errors) throw new Error(answer.message ?? answer.errors[0].message);
  return answer.data;
}

/** Answers are remembered briefly, since each click asks again for most of what is drawn. */
export function query(document, variables = {}) {
  const body = JSON.stringify({ query: document, variables });
  if (!remembered.has(body)) {
    const answer = send(body);
    remembered.set(body, answer);
    answer.then(() => setTimeout(() => remembered.delete(body), REMEMBERED_MS), () => remembered.delete(body));
  }
  return remembered.get(body);
}

/** One field asked for several times in one request. Each call is the text of its arguments. */
export async function queryEach(field, calls, selection) {
  if (!calls.length) return [];
  const data = await query(`{ ${calls.map((call, index) => `a${index}: ${field}(${call}) { ${selection} }`).join(" ")} }`);
  return calls.map((_, index) => data[`a${index}`]);
}
