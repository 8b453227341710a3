// One node's card: its name, its columns, its flags and the way to its hidden neighbours.

import { classes, counted, html, number, outside, svg } from "../dom.js";
import { badge, kindOf, sign } from "../kinds.js";
import { columnNamer, columnsOf, shortName, summary } from "../names.js";
import { expiresSoon } from "../times.js";
import { append, change, currentView, exploreInstead, toggle } from "../view.js";

const WIDTH = 184; // so that the seven steps from an application to a dashboard fit a laptop's screen
// These match graph.css.
export const HEADER = 62;
const ROW = 22;

const LONG_NAME = 22; // may need a third line, and takes that of its type and schema
const ROWS_IN_A_CARD = 12;
const CHARTS_IN_A_CARD = 5;
const LOADERS = { PLAIN: "Copy", FIVETRAN: "Copy by Fivetran", AIRBYTE: "Copy by Airbyte", DLT: "Copy by dlt", DEBEZIUM: "Copy by Debezium" };

/** Choose a dashboard's lines for the charts that are folded into it: the worst hit first, each with its traced fields. */
function chartLines(node, placesOf, { charts, foldedCharts, impact }) {
  const rank = (chart) => ["POSSIBLE", "AFFECTED", "BREAKING"].indexOf(impact?.hits.get(chart.mcon)?.severity);
  const own = (charts.get(node.mcon) ?? []).filter((chart) => foldedCharts.has(chart.mcon));
  own.sort((a, b) => rank(b) - rank(a) || placesOf.has(b.mcon) - placesOf.has(a.mcon));
  const fieldsOf = (chart) => [...new Set((placesOf.get(chart.mcon) ?? []).map((place) => place.columnName).filter(Boolean))];
  return own.slice(0, CHARTS_IN_A_CARD).flatMap((chart) => [{ chart }, ...fieldsOf(chart).map((name) => ({ chart, name }))]);
}

/** Choose a card's rows, given the places of the trace by card. Those that carry the value always show. */
export function measure(node, placesOf, scene) {
  const places = placesOf.get(node.mcon) ?? [];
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
  const charts = chartLines(node, placesOf, scene);
  const lines = rows.length + (note ? 1 : 0) + charts.length + (scene.charts.has(node.mcon) ? 1 : 0);
  const nameOf = columnNamer(node, all.map(({ name }) => name));
  const height = HEADER + lines * ROW + (lines ? 6 : 0);
  const isTraced = places.length > 0 || charts.some(({ chart }) => placesOf.has(chart.mcon));
  return { node, rows, note, charts, nameOf, isOpen: Boolean(opened), isTraced, width: WIDTH, height };
}

/** Return the height within a card at which a column's arrows meet it. */
export function rowOf(box, column, chart) {
  const lines = [...box.rows, ...(box.note ? [{ name: "" }] : []), ...box.charts];
  const index = lines.findIndex((line) => line.chart?.mcon === chart && line.name?.toLowerCase() === column?.toLowerCase());
  return index < 0 ? HEADER / 2 : HEADER + (index + 0.5) * ROW + 2;
}

export function hiddenNeighbours(node, direction, { undrawn, impact, why }) {
  if (node.isGone || (direction === "upstream" ? impact : why)) return 0; // they have no part in that question
  return undrawn.get(node.mcon)?.[direction] ?? 0;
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

function flags({ node, loader }, { mark, text }, scene, view) {
  const lastState = node.lastRun?.state;
  const isTagged = scene.isFlow && scene.trace.starts.some((start) => start.node.mcon === node.mcon);
  return html(
    "span",
    { class: "flags" },
    !node.asOf && expiresSoon(node.expireAt) && html("span", { class: "badge expiring" }, "Expires soon"),
    ["FAILED", "ABORTED"].includes(lastState) && badge(lastState, `Run ${lastState.toLowerCase()}`),
    loader && html("span", { class: "badge copied" }, LOADERS[loader]),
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
      style: { left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px` },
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
    box.charts.map((line) => chartRow(line, scene, view)),
    scene.charts.has(node.mcon) && folder(node, scene, view),
    flags(box, verdict, scene, view),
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

const pageLink = (node, { urls }) => outside(urls.get(node.mcon), { "aria-label": `Open ${node.displayName} in its tool`, title: "Open it in its tool" }, "↗");

function chartRow({ chart, name }, scene, view) {
  if (name) return html("button", { class: "row lit field", title: name, ...tracing(chart, name, view, "card") }, html("span", {}, name));
  const { mark, text } = verdictOn({ node: chart }, scene);
  const onclick = () => change({ select: chart.nodeId }, chart.mcon);
  const button = html("button", { onclick, title: chart.displayName, "data-focus": `chart:${chart.mcon}` }, chart.displayName);
  return html("div", { class: "row chart" }, mark && sign(mark, text), button, pageLink(chart, scene));
}

/** Make the line that gives a dashboard's charts cards of their own, and takes them back. */
function folder(node, scene, view) {
  const isOpen = view.unfold.includes(node.nodeId);
  const attributes = { onclick: () => toggle("unfold", node.nodeId, node.mcon), "aria-expanded": isOpen, "data-focus": `unfold:${node.nodeId}` };
  const label = `${isOpen ? "Fold" : "Unfold"} ${counted(scene.charts.get(node.mcon).length, "chart")}`;
  return html("div", { class: "row chart note" }, html("button", attributes, label), pageLink(node, scene));
}

/** Return the attributes of a button that starts and stops a column's trace. */
export function tracing(node, name, view, where) {
  const trace = `${node.nodeId}:${name}`;
  function onclick() {
    const now = currentView();
    if (now.trace === trace) return change({ trace: "" }, node.mcon);
    // The marks of another question, such as an impact's verdicts, would seem to be about this column.
    const elsewhere = now.mode !== "lineage" && { mode: "lineage", asset: node.nodeId, tag: "", since: "", column: [], page: "1" };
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
