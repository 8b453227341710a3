// The controls above the graph, and the line below it.

import { segments } from "./controls.js";
import { counted, html, number } from "./dom.js";
import { hiddenNeighbours } from "./graph/card.js";
import { columnNamer, shortName } from "./names.js";
import { absolute, forInput, fromInput } from "./times.js";
import { change, currentView, DEPTHS } from "./view.js";

const ANEW = { more: [], route: [] };

/** Return what else changes with the mode. A traced column becomes the one that the new question is about. */
function forMode(mode, { trace, isFlow }) {
  const view = currentView();
  const [start] = trace && !isFlow && mode !== "lineage" ? trace.starts : [];
  const subject = start ? { asset: start.node.nodeId, column: [start.columnName] } : { column: view.column.slice(0, mode === "why" ? 1 : Infinity) };
  return { ...ANEW, ...subject, trace: "", select: "", page: "1", ...(mode === "why" && { at: "" }), ...(view.mode === "why" && { since: "" }) };
}

function depthChoice(view) {
  const options = DEPTHS.map((value) => html("option", { selected: value === view.depth }, value));
  const onchange = ({ target }) => change({ depth: target.value, ...ANEW });
  return html("label", {}, "Depth ", html("select", { onchange, "data-focus": "depth" }, options));
}

/** Return the moments that a mode takes, each with the words for it. */
function momentsOf({ mode, trace }) {
  if (mode === "why") return { since: "Last right on" };
  return mode === "lineage" && !trace ? { at: "As of", since: "Compared with" } : { at: "As of" };
}

function timeChoice(view) {
  const inputs = Object.entries(momentsOf(view)).map(([name, label]) => {
    const input = html("input", { type: "datetime-local", step: 1, name, value: forInput(view[name]), max: forInput(Date.now()) });
    return { name, input, element: html("label", {}, label, input) };
  });
  function onsubmit(event) {
    event.preventDefault();
    change(Object.fromEntries(inputs.map(({ name, input }) => [name, fromInput(input.value)])));
  }
  const form = html("form", { onsubmit, novalidate: true }, inputs.map(({ element }) => element), html("button", { class: "primary", "data-focus": "time" }, "Show"));
  return html("details", { class: "popover" }, html("summary", { class: "button", "data-focus": "time" }, "Time"), form);
}

const dismissable = (text, changes, anchor) => html("button", { class: "active", onclick: () => change(changes, anchor) }, `✕  ${text}`);

function traceControls({ trace, isFlow }, view) {
  const [{ node, columnName }] = trace.starts;
  const onchange = ({ target }) => change({ follow: target.checked ? "rows" : "values" });
  const filters = html("input", { type: "checkbox", role: "switch", checked: view.follow === "rows", onchange, "data-focus": "follow" });
  return [
    !isFlow && dismissable(`Tracing ${shortName(node)}.${columnNamer(node, [columnName])(columnName)}`, { trace: "" }, node.mcon),
    html("label", { class: "switch" }, filters, "Filters and joins"),
  ];
}

export function toolbar(scene, view) {
  if (scene.isFlow) return traceControls(scene, view);
  const moments = view.mode === "why" ? [] : Object.entries(momentsOf(view)).filter(([name]) => view[name]);
  return [
    segments("Mode", "mode", view, { lineage: "Lineage", impact: "Impact", why: "Why" }, (mode) => forMode(mode, scene)),
    view.mode === "lineage" && !scene.trace && [
      segments("Direction", "direction", view, { upstream: "Upstream", both: "Both", downstream: "Downstream" }, () => ANEW),
      depthChoice(view),
    ],
    timeChoice(view),
    moments.map(([name, label]) => dismissable(`${label} ${absolute(view[name])}`, { [name]: "" })),
    scene.trace && traceControls(scene, view),
  ];
}

function traceNotice({ trace, cards }) {
  const undrawn = trace.unlisted + trace.places.filter(({ node }) => !cards.has(node.mcon)).length;
  return [
    undrawn > 0 && `The trace reaches ${counted(trace.places.length + trace.unlisted, "column")}, and ${number(undrawn)} are not drawn.`,
    trace.links.some((link) => link.role !== "VALUE") && "A dashed line uses a column without copying it, as a filter or a join does.",
    trace.filtersLeftOut > 0 && `Left out: ${counted(trace.filtersLeftOut, "use")} in filters and joins.`,
    trace.untraced.size > 0 && `${counted(trace.untraced.size, "neighbour")} could not be traced in full.`,
  ];
}

export function notice(scene, view) {
  const { cards, impact, totals = [], isFull } = scene;
  const isPartial = [...cards.values()].some((node) => ["upstream", "downstream"].some((way) => hiddenNeighbours(node, way, scene) > 0));
  const within = view.depth === "all" ? "In all" : `Within ${counted(Number(view.depth), "hop")}`;
  const below = impact && impact.breakingCount + impact.affectedCount + impact.possibleCount + impact.unaffectedCount;
  return [
    `${counted(cards.size, "asset")} drawn.`,
    totals.length > 0 && `${within}: ${totals.toReversed().map(([way, total]) => `${number(total)} ${way}`).join(", ")}.`,
    impact && `In all: ${number(below)} downstream.`,
    ...(scene.trace ? traceNotice(scene) : [isPartial && !isFull && "Click a + to show hidden neighbours."]),
    isFull && "No more fit: draw single assets from the panel's lists, or double-click a card to explore from there.",
  ].filter(Boolean).join(" ");
}
