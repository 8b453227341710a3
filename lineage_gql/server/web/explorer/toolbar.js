// The controls above the graph, and the line below it.

import { askEach } from "./api.js";
import { segments } from "./controls.js";
import { counted, html, number } from "./dom.js";
import { hiddenNeighbours } from "./graph/card.js";
import { columnNamer, shortName } from "./names.js";
import { tracedColumns } from "./scene/trace.js";
import { absolute, daysAgo, forInput, inPlainWords, readTime } from "./times.js";
import { change, currentView, DEPTHS } from "./view.js";

const ANEW = { more: [], route: [], drawn: [] };

/** Return what else changes with the mode. The selected card, or else the traced column, becomes the new question's subject. */
function forMode(mode, scene) {
  const view = currentView();
  const node = mode !== "lineage" && (scene.selected ?? scene.trace?.starts[0].node);
  const isSame = !node || (node.mcon === scene.root.mcon && !scene.trace);
  const subject = isSame ? { column: view.column } : { asset: node.nodeId, column: tracedColumns(node, scene) };
  subject.column = subject.column.slice(0, mode === "why" ? 1 : Infinity);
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

/** Return the typed moments, or throw why the view cannot be shown at them. */
async function checkedMoments(inputs, root, view) {
  const moments = {};
  for (const { name, label, input } of inputs) {
    moments[name] = input.value === forInput(view[name]) ? view[name] : input.value.trim() && readTime(input.value, { isLocal: true });
    if (moments[name] === null) throw new Error(`${label}: “${input.value}” is not a date, a time or an age.`);
  }
  if (new Date(moments.since) >= new Date(moments.at)) throw new Error("“Compared with” must be earlier than “As of”.");
  const asked = [moments.at ?? "", moments.since].filter((asOf) => asOf != null);
  const found = await askEach("lineageNode", asked.map((asOf) => ({ asset: root.mcon, asOf })), "mcon");
  if (!found[0] && !(moments.since && found[1])) throw new Error(`${shortName(root)} was not there at that time.`);
  return moments;
}

function timeChoice({ root }, view) {
  const inputs = Object.entries(momentsOf(view)).map(([name, label]) => {
    const input = html("input", { name, value: forInput(view[name]), placeholder: forInput(daysAgo(1)).slice(0, 10), autocomplete: "off" });
    return { name, label, input };
  });
  const refusal = html("p", { class: "alarm", role: "alert", hidden: true });
  function refuse(error) {
    Object.assign(refusal, { textContent: inPlainWords(error.message), hidden: false });
    document.body.ariaBusy = false;
  }
  function onsubmit(event) {
    event.preventDefault();
    document.body.ariaBusy = true;
    checkedMoments(inputs, root, view).then(change, refuse);
  }
  const form = html(
    "form",
    { onsubmit },
    inputs.map(({ label, input }) => html("label", {}, label, input)),
    html("small", {}, "A date, with a time such as 14:30 or without, in your own zone. Or an age, such as 3d or 12h."),
    refusal,
    html("button", { class: "primary", "data-focus": "time" }, "Show"),
  );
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
    timeChoice(scene, view),
    moments.map(([name, label]) => dismissable(`${label} ${absolute(view[name])}`, { [name]: "" })),
    scene.trace && traceControls(scene, view),
  ];
}

function traceNotice({ trace, cards }) {
  const undrawn = trace.unlisted + trace.places.filter(({ node }) => !cards.has(node.mcon)).length;
  return [
    undrawn > 0 && `The trace reaches ${counted(trace.places.length + trace.unlisted, "column")}, and ${number(undrawn)} are not drawn. The panel lists them.`,
    trace.links.some((link) => link.role !== "VALUE" && !link.isRead) && "A dashed line uses a column without copying it, as a filter or a join does.",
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
