// The side panel for one node.

import { actionButton, copy, html } from "./dom.js";
import { columnButton } from "./graph.js";
import { columnNames, expiresSoon, icon, isPermanent, nameParts, typeOf } from "./kinds.js";
import { change, link } from "./view.js";

const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60], ["second", 1]];

function relative(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? UNITS.at(-1);
  const text = new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(Math.round(seconds / size), unit);
  return html("time", { datetime: time, title: time }, text);
}

const expiry = (time) => (isPermanent(time) ? "never" : relative(time));
const facts = (pairs) => html("dl", {}, pairs.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
export const section = (title, ...content) => html("section", {}, html("h3", {}, title), content);

export function heading(node) {
  const { name, place } = nameParts(node);
  return [html("h2", {}, icon(node), name), html("p", { class: "quiet" }, [typeOf(node), place].filter(Boolean).join(" · "))];
}

export function details(node, scene, view) {
  const types = new Map(node.columns.map((column) => [column.name, column.type]));
  const column = (name) => columnButton(node, name, view, { class: "row" }, "panel", html("small", {}, types.get(name)?.toLowerCase()));
  const claim = ({ producer, lastSeen, expireAt }) =>
    html("p", {}, html("code", {}, producer), html("small", {}, "seen ", relative(lastSeen), ", expires ", expiry(expireAt)));
  return [
    scene.impact && html("button", { class: "back", onclick: () => change({ select: "" }, node.mcon) }, "← Back to the impact"),
    heading(node),
    expiresSoon(node.expireAt) &&
      html("p", { class: "caution" }, "Expires ", relative(node.expireAt), ". Write it again with an expireAt to keep it."),
    node.description && html("p", { class: "description" }, node.description),
    html(
      "div",
      { class: "actions" },
      node.mcon !== scene.root.mcon && link({ asset: node.nodeId }, { class: "button" }, "Explore from here"),
      link({ asset: node.nodeId, mode: "impact" }, { class: "button" }, "What would break?"),
    ),
    facts([
      ["Owners", node.owners.join(", ") || "nobody"],
      ["Resource", node.resourceName],
      ["Last seen", relative(node.jobTs)],
      ["Expires", expiry(node.expireAt)],
    ]),
    columnNames(node).length > 0 && section("Columns: choose one to trace it", columnNames(node).map(column)),
    node.properties.length > 0 && section("Properties", facts(node.properties.map((p) => [p.propertyName, p.propertyValue]))),
    section("Producers", node.claims.map(claim)),
    section("MCON", html("code", { class: "mcon" }, node.mcon), actionButton("Copy MCON", "Copied", () => copy(node.mcon))),
  ];
}
