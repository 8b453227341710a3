// Following columns: one both ways, or all that have a tag downstream.

import { ask, askEach, PATIENT } from "../api.js";
import { counted } from "../dom.js";
import { isDashboard } from "../kinds.js";
import { splitAtColon } from "../view.js";
import { CARD, RELEVANT_CARDS } from "./cards.js";

const TRACED_COLUMNS = 500;
const TAGGED_COLUMNS_DRAWN = 25;
const UNTRACED_CARDS = 20; // beside those of the trace itself
const LINK = "source sourceColumn destination destinationColumn role";
const TRACE = `root { ${CARD} } rootColumn nodes { columnName role node { ${CARD} } } edges { ${LINK} }
  unfollowed { ${LINK} destinationNode { ${CARD} } } untracedNodes { mcon objectType } totalNodes warnings`;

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
  const selection = "tagged { column node { mcon } } total";
  const report = await ask("flowsReport", { tag: view.tag, limit: 0 }, selection, PATIENT);
  const calls = report.tagged.slice(0, TAGGED_COLUMNS_DRAWN).map(({ node, column }) => call(node.mcon, column, view));
  const traces = (await askEach("downstreamColumns", calls, TRACE, { orNull: true })).filter(Boolean);
  if (!report.tagged.length) throw new Error(`No column has the tag “${view.tag}”.`);
  if (!traces.length) throw new Error(`The columns with the tag “${view.tag}” cannot be traced. The report of flows lists them.`);
  const flow = joined(traces, []);
  const undrawn = report.tagged.length - traces.length;
  if (undrawn) flow.warnings.push(`The graph leaves out the flow of ${counted(undrawn, "tagged column")}. The report lists it.`);
  return flow;
}

function joined(downstream, upstream) {
  const traces = [...downstream, ...upstream];
  const starts = downstream.map((trace) => ({ node: trace.root, columnName: trace.rootColumn, role: "VALUE" }));
  // A dashboard that has no columns of its own is recorded as if it only filtered by ours, but it shows them.
  const intoDashboards = downstream.flatMap(filtersLeftOut).filter((link) => isDashboard(link.destinationNode));
  const dashboards = intoDashboards.map((link) => ({ node: link.destinationNode, columnName: link.destinationColumn, role: "ROWS" }));
  const reached = turnAbout(traces.map((trace) => trace.nodes));
  const [values, others] = [true, false].map((isValue) => reached.filter((place) => (place.role === "VALUE") === isValue));
  const untraced = traces.flatMap((trace) => trace.untracedNodes).sort((a, b) => isDashboard(b) - isDashboard(a));
  return {
    starts,
    places: [...starts, ...values, ...dashboards, ...others],
    links: [...traces.flatMap((trace) => trace.edges), ...intoDashboards],
    untraced: new Set(untraced.map((node) => node.mcon)),
    filtersLeftOut: traces.flatMap(filtersLeftOut).length - intoDashboards.length,
    unlisted: traces.reduce((sum, trace) => sum + trace.totalNodes - trace.nodes.length, 0),
    warnings: traces.flatMap((trace) => trace.warnings),
  };
}

const filtersLeftOut = (trace) => trace.unfollowed.filter((link) => link.role === "ROWS");

/** Take from each list in turn, so that all are drawn in part when there is no room for all. */
function turnAbout(lists) {
  const longest = Math.max(...lists.map((list) => list.length));
  return Array.from({ length: longest }, (_, index) => lists.map((list) => list[index])).flat().filter(Boolean);
}

export async function addTraced(cards, trace) {
  cards.admit(trace.places.map((place) => place.node), RELEVANT_CARDS);
  await cards.add(trace.untraced, cards.size + UNTRACED_CARDS);
}
