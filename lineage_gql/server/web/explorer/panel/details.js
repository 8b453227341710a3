// The side panel for one node.

import { actionButton, caution, copy, counted, html, outside, section } from "../dom.js";
import { tracing } from "../graph/card.js";
import { badge } from "../kinds.js";
import { urlOf } from "../names.js";
import { tracedColumns } from "../scene/trace.js";
import { absolute, expiresSoon, isPermanent, relative } from "../times.js";
import { change, link } from "../view.js";
import { changeList, runList } from "./history.js";
import { neighbourList } from "./neighbours.js";
import { columnList, heading } from "./parts.js";

const TABS = {
  about: ["About", about],
  upstream: ["Upstream", neighbourList],
  downstream: ["Downstream", neighbourList],
  changes: ["Changes", changeList],
  runs: ["Runs", runList],
};

const expiry = (time) => (isPermanent(time) ? "never" : relative(time));
const facts = (pairs) => html("dl", {}, pairs.filter(Boolean).map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));

export function details(node, scene, view, camera) {
  const [asset, column] = [node.nodeId, tracedColumns(node, scene)];
  const tab = ([name, [label]]) => {
    const onclick = () => change({ tab: name }, node.mcon);
    return html("button", { role: "tab", "aria-selected": view.tab === name, "data-focus": `tab:${name}`, onclick }, label);
  };
  const hit = scene.impact?.hits.get(node.mcon);
  const [, content] = TABS[view.tab];
  return [
    heading(node),
    node.isGone && caution(`It is gone. This is how it was on ${absolute(node.asOf)}.`),
    !node.asOf && expiresSoon(node.expireAt) && caution("Expires ", relative(node.expireAt), ". Write it again with an expireAt to keep it."),
    hit && html("p", {}, badge(hit.severity), ` It ${hit.reason}.`),
    html(
      "div",
      { class: "actions" },
      (node.mcon !== scene.root.mcon || scene.isFlow) && link({ asset }, { class: "button" }, "Explore from here"),
      link({ asset, mode: "impact", column, at: node.asOf, since: "" }, { class: "button" }, "What would break?"),
      !node.isGone && link({ asset, mode: "why", column: column.slice(0, 1), at: "" }, { class: "button" }, "Why is this wrong?"),
      outside(urlOf(node), { class: "button" }, "Open its page"),
    ),
    html("div", { role: "tablist", "aria-label": "Details" }, Object.entries(TABS).map(tab)),
    html("div", { role: "tabpanel" }, content(node, scene, view, camera)),
  ];
}

function about(node, _scene, view) {
  const claim = ({ producer, lastSeen, expireAt }) =>
    html("p", {}, html("code", {}, producer), html("small", {}, "seen ", relative(lastSeen), ", expires ", expiry(expireAt)));
  const columns = columnList(node, "trace", (name) => tracing(node, name, view, "panel"));
  const { usage, lastRun } = node;
  return [
    node.description && html("p", { class: "description" }, node.description),
    facts([
      ["Owners", node.owners.join(", ") || "nobody"],
      ["Resource", node.resourceName],
      lastRun && ["Last run", badge(lastRun.state)],
      usage && ["Read", [counted(usage.queries, "time"), usage.people > 0 && ` by ${counted(usage.people, "user")}`, usage.lastReadAt && [", last ", relative(usage.lastReadAt)]]],
      node.jobTs && ["Last seen", relative(node.jobTs)],
      ["Expires", expiry(node.expireAt)],
    ]),
    columns && section("Columns: choose one to trace it", columns),
    node.properties.length > 0 && section("Properties", facts(node.properties.map((p) => [p.propertyName, p.propertyValue]))),
    section("Producers", node.claims.map(claim)),
    section("MCON", html("code", { class: "mcon" }, node.mcon), actionButton("Copy MCON", "Copied", () => copy(node.mcon))),
  ];
}
