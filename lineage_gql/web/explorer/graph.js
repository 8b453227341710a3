// Drawing a scene: a card for each node, and the arrows between them.

import { classes, counted, html, svg } from "./dom.js";
import { arrow } from "./edges.js";
import { badge, columnNames, expiresSoon, fullName, kindOf, nameParts, summary } from "./kinds.js";
import { layOut } from "./layout.js";
import { change, explore, toggled } from "./view.js";

// These match graph.css.
const WIDTH = 216;
const HEADER = 62;
const ROW = 22;

const LONG_NAME = 26; // may need a third line, and takes that of its type and schema
const ROWS_IN_A_CARD = 12;

export function drawGraph(scene, view) {
  const boxes = new Map([...scene.cards].map(([mcon, node]) => [mcon, measure(node, scene)]));
  const routes = layOut(boxes, scene.pairs);
  const routeOf = new Map(scene.pairs.map((pair, index) => [`${pair.source}\n${pair.destination}`, routes[index]]));
  const between = (link, rows, ...styles) =>
    arrow(boxes.get(link.source), boxes.get(link.destination), rows, routeOf.get(`${link.source}\n${link.destination}`) ?? [], ...styles);

  const chosen = scene.selected?.mcon;
  const tableEdges = scene.pairs.map((pair) => {
    const isChosen = [pair.source, pair.destination].includes(chosen) && !scene.trace;
    return between(pair, [HEADER / 2, HEADER / 2], scene.trace && "faint", isChosen && "lit");
  });
  const columnEdges = (scene.trace?.links ?? [])
    .filter((link) => boxes.has(link.source) && boxes.has(link.destination))
    .map((link) => {
      const rows = [rowOf(boxes.get(link.source), link.sourceColumn), rowOf(boxes.get(link.destination), link.destinationColumn)];
      return between(link, rows, "lit", link.destinationColumn === null && "indirect");
    });

  // In reading order, which is also the order of the Tab key.
  const ordered = [...boxes.values()].sort((a, b) => a.x - b.x || a.y - b.y);
  const edges = svg("svg", { class: "edges", "aria-hidden": true }, tableEdges, columnEdges);
  return { boxes, elements: [edges, ordered.map((box) => card(box, scene, view))] };
}

export function hiddenNeighbours(node, direction, pairs) {
  const [near, far] = direction === "downstream" ? ["source", "destination"] : ["destination", "source"];
  return node[`${direction}Count`] - pairs.filter((pair) => pair[near] === node.mcon && pair[far] !== node.mcon).length;
}

function measure(node, scene) {
  const places = (scene.trace?.places ?? []).filter((place) => place.node.mcon === node.mcon);
  const lit = new Set(places.map((place) => place.columnName).filter(Boolean));
  const isLit = (name) => lit.has(name) || [...lit].some((other) => other.toLowerCase() === name.toLowerCase());
  const isOpen = scene.open.has(node.mcon);
  const all = isOpen ? columnNames(scene.open.get(node.mcon)) : [...lit].slice(0, ROWS_IN_A_CARD);
  const rows = all.filter((name, index) => index < ROWS_IN_A_CARD || isLit(name));
  const unlisted = (isOpen ? all.length : lit.size) - rows.length;
  const note = unlisted ? `${unlisted} more…` : isOpen && !all.length ? "No columns are known" : "";
  const lines = rows.length + (note ? 1 : 0);
  return { node, rows, note, isLit, isOpen, isTraced: places.length > 0, width: WIDTH, height: HEADER + lines * ROW + (lines ? 6 : 0) };
}

function rowOf(box, column) {
  const index = box.rows.findIndex((name) => name.toLowerCase() === column?.toLowerCase());
  return index < 0 ? HEADER / 2 : HEADER + (index + 0.5) * ROW + 2;
}

function severityOf(node, { impact, root, pairs }) {
  if (!impact || node.mcon === root.mcon) return null;
  const severity = impact.assets.find((asset) => asset.mcon === node.mcon)?.severity;
  return severity ?? (!impact.truncated && isDownstream(node, root, pairs) ? "UNAFFECTED" : null);
}

function isDownstream(node, root, pairs) {
  const reached = new Set([root.mcon]);
  for (const mcon of reached) pairs.forEach((pair) => pair.source === mcon && reached.add(pair.destination));
  return reached.has(node.mcon);
}

function card(box, scene, view) {
  const { node, isOpen } = box;
  const severity = severityOf(node, scene);
  const isRoot = node.mcon === scene.root.mcon;
  const isUntraced = scene.trace?.untraced.has(node.mcon) && !box.isTraced;
  const select = () => change({ select: node.nodeId }, node.mcon);
  const isLong = nameParts(node).name.length > LONG_NAME;
  const state = [isLong && "long", isRoot && "root", node.mcon === scene.selected?.mcon && "selected", severity?.toLowerCase()];
  return html(
    "div",
    {
      class: classes("card", `kind-${kindOf(node).name}`, ...state, scene.trace && !box.isTraced && !isUntraced && "faint"),
      style: { left: `${box.x}px`, top: `${box.y}px`, height: `${box.height}px` },
      role: "group",
      "aria-label": fullName(node),
    },
    html(
      "button",
      { class: "summary", title: fullName(node), "data-focus": node.nodeId, onclick: select, ondblclick: () => explore(node.nodeId) },
      summary(node),
    ),
    html(
      "button",
      {
        class: "opener",
        title: "Columns",
        "aria-label": "Columns",
        "aria-expanded": isOpen,
        "data-focus": `open:${node.nodeId}`,
        onclick: () => change({ open: toggled(view.open, node.nodeId) }, node.mcon),
      },
      svg("svg", { class: "icon", viewBox: "0 0 16 16" }, svg("path", { d: isOpen ? "M4 10l4-4 4 4" : "M4 6l4 4 4-4" })),
    ),
    box.rows.map((name) => columnButton(node, name, view, { class: classes("row", box.isLit(name) && "lit") }, "card")),
    box.note && html("button", { class: "row note", onclick: select }, box.note),
    html(
      "span",
      { class: "flags" },
      expiresSoon(node.expireAt) && html("span", { class: "badge expiring" }, "Expires soon"),
      isUntraced && !severity && badge("POSSIBLE", "Not traced"),
      severity && badge(severity),
      isRoot && scene.impact && html("span", { class: "badge changing" }, "Changes"),
    ),
    ["upstream", "downstream"].map((direction) => expander(node, direction, scene, view)),
  );
}

export function columnButton(node, name, view, attributes, where, ...more) {
  const trace = `${node.nodeId}:${name}`;
  const onclick = () => change({ trace: view.trace === trace ? "" : trace }, node.mcon);
  const state = { title: name, "aria-pressed": view.trace === trace, "data-focus": `${where}:${trace}` };
  return html("button", { ...attributes, ...state, onclick }, html("span", {}, name), more);
}

function expander(node, direction, scene, view) {
  const hidden = hiddenNeighbours(node, direction, scene.pairs);
  if (hidden <= 0 || (scene.impact && direction === "upstream")) return null;
  const label = `Show more: ${counted(hidden, `hidden ${direction} neighbour`)}`;
  const key = `${direction}:${node.nodeId}`;
  const onclick = () => change({ more: [...view.more, key] }, node.mcon);
  const attributes = { class: `more ${direction}`, title: label, "aria-label": label, "data-focus": key, disabled: scene.isFull };
  return html("button", { ...attributes, onclick }, `+${hidden.toLocaleString("en")}`);
}
