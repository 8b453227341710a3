// One node's card: its name, its columns, its flags and the way to its hidden neighbours.

import { classes, counted, html, number, svg } from "../dom.js";
import { badge, kindOf } from "../kinds.js";
import { columnNamer, columnsOf, shortName, summary } from "../names.js";
import { expiresSoon } from "../times.js";
import { append, change, currentView, exploreInstead, toggle } from "../view.js";

// These match graph.css.
const WIDTH = 216;
export const HEADER = 62;
const ROW = 22;

const LONG_NAME = 26; // may need a third line, and takes that of its type and schema
const ROWS_IN_A_CARD = 12;

/** Choose a card's rows, given the places of the trace that are on it. Those that carry the value always show. */
export function measure(node, places, scene) {
  const traced = new Map(places.toReversed().filter((place) => place.columnName).map((place) => [place.columnName.toLowerCase(), place]));
  const opened = scene.open.get(node.mcon);
  const known = opened ? columnsOf(opened) : [];
  const knownNames = new Set(known.map(({ name }) => name.toLowerCase()));
  const others = [...traced].filter(([key]) => !knownNames.has(key)).map(([, place]) => ({ name: place.columnName, tags: [] }));
  const withRoles = (columns) => columns.map((column) => ({ ...column, role: traced.get(column.name.toLowerCase())?.role }));
  const valuesFirst = (a, b) => (b.role === "VALUE") - (a.role === "VALUE") || a.name.localeCompare(b.name);
  const all = [...withRoles(known), ...withRoles(others).sort(valuesFirst)];
  const rows = all.filter(({ role }, index) => index < ROWS_IN_A_CARD || role === "VALUE" || (opened && role));
  const note = rows.length < all.length ? `${number(all.length - rows.length)} more…` : opened && !all.length ? "No columns are known" : "";
  const lines = rows.length + (note ? 1 : 0);
  const nameOf = columnNamer(node, all.map(({ name }) => name));
  const height = HEADER + lines * ROW + (lines ? 6 : 0);
  return { node, rows, note, nameOf, isOpen: Boolean(opened), isTraced: places.length > 0, width: WIDTH, height };
}

/** Return the height within a card at which a column's arrows meet it. */
export function rowOf(box, column) {
  const index = box.rows.findIndex(({ name }) => name.toLowerCase() === column?.toLowerCase());
  return index < 0 ? HEADER / 2 : HEADER + (index + 0.5) * ROW + 2;
}

export function hiddenNeighbours(node, direction, { pairs, impact, why }) {
  if (node.isGone || (direction === "upstream" ? impact : why)) return 0; // they have no part in that question
  const [near, far] = direction === "downstream" ? ["source", "destination"] : ["destination", "source"];
  const drawn = pairs.filter((pair) => pair[near] === node.mcon && pair[far] !== node.mcon && pair.mark !== "gone");
  return node[`${direction}Count`] - drawn.length;
}

/** Return the mark that colours a card, and the words of its badge where they are not the usual ones. */
function verdictOn({ node, isTraced }, { impact, why, marks, trace }) {
  const { mcon } = node;
  const rank = why ? why.suspects.findIndex((suspect) => suspect.node.mcon === mcon) + 1 : 0;
  if (impact?.hits.has(mcon)) return { mark: impact.hits.get(mcon).severity };
  if (impact?.cleared.has(mcon)) return { mark: "UNAFFECTED" };
  if (rank) return { mark: "SUSPECT", text: `Suspect ${rank}` };
  if (trace?.untraced.has(mcon)) return { mark: "POSSIBLE", text: isTraced ? "Partly traced" : "Not traced" };
  return { mark: node.isGone ? "GONE" : marks?.get(mcon) || null };
}

function flags(node, { mark, text }, scene, view) {
  const lastState = node.lastRun?.state;
  const isTagged = scene.isFlow && scene.trace.starts.some((start) => start.node.mcon === node.mcon);
  return html(
    "span",
    { class: "flags" },
    !node.asOf && expiresSoon(node.expireAt) && html("span", { class: "badge expiring" }, "Expires soon"),
    ["FAILED", "ABORTED"].includes(lastState) && badge(lastState, `Run ${lastState.toLowerCase()}`),
    mark && badge(mark, text),
    isTagged && html("span", { class: "badge changing" }, view.tag),
    scene.impact && node.mcon === scene.root.mcon && html("span", { class: "badge changing" }, "Changes"),
  );
}

export function card(box, label, qualifier, scene, view) {
  const { node, isOpen } = box;
  const verdict = verdictOn(box, scene);
  const select = () => change({ select: node.nodeId }, node.mcon);
  const states = [
    qualifier ? "namesake" : shortName(node).length > LONG_NAME && "long",
    node.mcon === scene.root.mcon && !scene.isFlow && "root",
    node.mcon === scene.selected?.mcon && "selected",
    scene.trace && !box.isTraced && !scene.trace.untraced.has(node.mcon) && "faint",
    verdict.mark?.toLowerCase(),
  ];
  // The first click redraws the card, so the second of a double-click is known by its count.
  const onclick = ({ detail: clicks }) => (clicks === 1 || clicks === 0 ? select() : exploreInstead(node.nodeId));
  return html(
    "div",
    {
      class: classes("card", `kind-${kindOf(node).name}`, ...states),
      style: { left: `${box.x}px`, top: `${box.y}px`, height: `${box.height}px` },
      role: "group",
      "aria-label": label,
    },
    html("button", { class: "summary", title: label, "data-focus": node.mcon, onclick }, summary(node, qualifier)),
    html(
      "button",
      {
        class: "opener",
        title: "Columns",
        "aria-label": "Columns",
        "aria-expanded": isOpen,
        "data-focus": `open:${node.nodeId}`,
        onclick: () => toggle("open", node.nodeId, node.mcon),
      },
      svg("svg", { class: "icon", viewBox: "0 0 16 16" }, svg("path", { d: isOpen ? "M4 10l4-4 4 4" : "M4 6l4 4 4-4" })),
    ),
    box.rows.map((column) => row(box, column, view)),
    box.note && html("button", { class: "row note", onclick: select, "data-focus": `note:${node.nodeId}` }, box.note),
    flags(node, verdict, scene, view),
    ["upstream", "downstream"].map((direction) => expander(node, direction, scene)),
  );
}

function row({ node, nameOf }, { name, description, tags, role }, view) {
  const attributes = {
    class: classes("row", role && "lit", role === "ROWS" && "indirect"),
    title: [name, description].filter(Boolean).join("\n"),
    ...tracing(node, name, view, "card"),
  };
  return html("button", attributes, html("span", {}, nameOf(name)), tags.length > 0 && html("span", { class: "tag" }, tags.join(", ")));
}

/** Return the attributes of a button that starts and stops a column's trace. */
export function tracing(node, name, view, where) {
  const trace = `${node.nodeId}:${name}`;
  function onclick() {
    const now = currentView();
    if (now.trace === trace) return change({ trace: "" }, node.mcon);
    const elsewhere = ["why", "flow"].includes(now.mode) && { mode: "lineage", asset: node.nodeId, tag: "", since: "", column: [] };
    change({ trace, ...elsewhere, ...(node.isGone && { at: node.asOf, since: "" }) });
  }
  return { onclick, "aria-pressed": view.trace === trace, "data-focus": `${where}:${trace}` };
}

function expander(node, direction, scene) {
  const hidden = hiddenNeighbours(node, direction, scene);
  if (hidden <= 0) return null;
  const label = `${scene.isFull ? "List" : "Show more"}: ${counted(hidden, `hidden ${direction} neighbour`)}`;
  const key = `${direction}:${node.nodeId}`;
  const onclick = () => (scene.isFull ? change({ select: node.nodeId, tab: direction }, node.mcon) : append("more", key, node.mcon));
  return html("button", { class: `more ${direction}`, title: label, "aria-label": label, "data-focus": key, onclick }, `+${number(hidden)}`);
}
