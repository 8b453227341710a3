// Following columns: one both ways, or all that have a tag downstream.

import { ask, askEach, PATIENT } from "../api.js";
import { counted } from "../dom.js";
import { isDashboard } from "../kinds.js";
import { NAMED } from "../names.js";
import { splitAtColon } from "../view.js";
import { DASHBOARDS_IN_SIGHT, RELEVANT_CARDS } from "./cards.js";

const TRACED_COLUMNS = 10_000;
const TAGGED_COLUMNS_DRAWN = 25;
const UNTRACED_CARDS = 20; // beside those of the trace itself
const LINK = "source sourceColumn destination destinationColumn role isRead";
const TRACE = `root { ${NAMED} } rootColumn nodes { columnName role depth node { ${NAMED} } } edges { ${LINK} }
  unfollowed { role } untracedNodes { ${NAMED} } totalNodes warnings`;

function call(asset, column, view) {
  return { asset, column, valuesOnly: view.follow === "values", skipNamed: true, limit: TRACED_COLUMNS, asOf: view.at };
}

/** Trace the view's column. One whose asset is gone gives null, so that the rest of the view still shows. */
export async function loadTrace(view) {
  const [asset, column] = splitAtColon(view.trace);
  if (!(await ask("lineageNode", { asset, asOf: view.at }, "mcon"))) return null;
  const [downstream, upstream] = await Promise.all(
    ["downstreamColumns", "upstreamColumns"].map((field) => ask(field, call(asset, column, view), TRACE)),
  );
  return joined([downstream], [upstream]);
}

export async function loadFlow(view) {
  const selection = `tagged { column node { mcon } } beyond { ${NAMED} }`;
  const report = await ask("flowsReport", { tag: view.tag, limit: 0 }, selection, PATIENT);
  const calls = report.tagged.slice(0, TAGGED_COLUMNS_DRAWN).map(({ node, column }) => call(node.mcon, column, view));
  const traces = (await askEach("downstreamColumns", calls, TRACE, { orNull: true })).filter(Boolean);
  if (!report.tagged.length) throw new Error(`No column has the tag “${view.tag}”.`);
  if (!traces.length) throw new Error(`The columns with the tag “${view.tag}” cannot be traced. The report of flows lists them.`);
  const flow = { ...joined(traces, []), beyond: report.beyond };
  const undrawn = report.tagged.length - traces.length;
  if (undrawn) flow.warnings.push(`The graph leaves out the flow of ${counted(undrawn, "tagged column")}. The report lists it.`);
  return flow;
}

function joined(downstream, upstream) {
  const traces = [...downstream, ...upstream];
  const starts = downstream.map((trace) => ({ node: trace.root, columnName: trace.rootColumn, role: "VALUE", depth: 0 }));
  const above = upstream.map((trace) => trace.nodes.map((place) => ({ ...place, isUpstream: true })));
  const reached = turnAbout([...downstream.map((trace) => trace.nodes), ...above]);
  const [values, others] = [true, false].map((isValue) => reached.filter((place) => (place.role === "VALUE") === isValue));
  const untraced = traces.flatMap((trace) => trace.untracedNodes).sort((a, b) => isDashboard(b) - isDashboard(a));
  return {
    starts,
    places: [...starts, ...values, ...others],
    links: traces.flatMap((trace) => trace.edges),
    untraced: new Map(untraced.map((node) => [node.mcon, node])),
    filtersLeftOut: traces.flatMap((trace) => trace.unfollowed).filter((link) => link.role === "ROWS").length,
    unlisted: traces.reduce((sum, trace) => sum + trace.totalNodes - trace.nodes.length, 0),
    warnings: traces.flatMap((trace) => trace.warnings),
  };
}

/** Take from each list in turn, so that all are drawn in part when there is no room for all. */
function turnAbout(lists) {
  const longest = Math.max(...lists.map((list) => list.length));
  return Array.from({ length: longest }, (_, index) => lists.map((list) => list[index])).flat().filter(Boolean);
}

/** Return the assets on a shortest way from the start to each of the first dashboards. */
function routesToDashboards({ places, links }) {
  const below = places.filter((place) => !place.isUpstream);
  const depths = new Map(below.toSorted((a, b) => b.depth - a.depth).map((place) => [place.node.mcon, place.depth]));
  const before = new Map(links.filter((link) => depths.get(link.source) < depths.get(link.destination)).map((link) => [link.destination, link.source]));
  const ends = new Set(below.filter((place) => isDashboard(place.node)).map((place) => place.node.mcon));
  return [...ends].slice(0, DASHBOARDS_IN_SIGHT).flatMap((end) => {
    const route = [end];
    while (before.has(route[0])) route.unshift(before.get(route[0]));
    return route;
  });
}

export async function addTraced(cards, trace) {
  const mcons = (places) => places.map((place) => place.node.mcon);
  await cards.add([...mcons(trace.starts), ...routesToDashboards(trace), ...mcons(trace.places)], RELEVANT_CARDS);
  await cards.add(trace.untraced.keys(), cards.size + UNTRACED_CARDS);
}

/** Return the columns of a node that the trace carries the value through. */
export function tracedColumns(node, { trace }) {
  const own = (places) => places.filter((place) => place.node.mcon === node.mcon && place.role === "VALUE" && place.columnName);
  const places = trace && (own(trace.starts).length ? own(trace.starts) : own(trace.places));
  return [...new Set((places ?? []).map((place) => place.columnName))];
}
