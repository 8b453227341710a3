// The reports on the whole graph, as tables with bars.

import { ask, PATIENT } from "../api.js";
import { caution, counted, html, number, quiet } from "../dom.js";
import { badge, icon, typeOf } from "../kinds.js";
import { breakable, columnNamer, fullName, NAMED, namer } from "../names.js";
import { link, open } from "../view.js";
import { pageLinks, pageOf, title } from "./parts.js";

const PAGE_SIZE = 50;
const PAGED = "total hasNextPage warnings";
const RANKED = `node { ${NAMED} } dashboardsBelow ownersBelow assetsBelow`;
const REPORTS = {
  critical: ["Critical assets", critical],
  coverage: ["Coverage", coverage],
  unused: ["Unused", unused],
  flows: ["Tag flows", flows],
};
const EVIDENCE_GAPS = {
  NO_USAGE_DATA: "no usage data",
  STALE_USAGE_DATA: "usage data is old",
  RENAMED_USAGE_DATA: "its usage may be stored under another name",
  INCOMPLETE_READER: "a reader's column lineage is incomplete",
  INCOMPLETE_TEST: "a test's columns are not all known",
  INCOMPLETE_QUERY: "a logged query's columns are not all known",
  LAPSED_READER: "a reader's lineage has expired",
  BLOCKED_READER: "a rule hides a reader",
};
const FLOW_KINDS = {
  COPY: "as a copy",
  EXPRESSION: "through an expression",
  READ: "read, and may be shown",
  HASH: "as a hash",
  COUNT: "as a count",
  INDIRECT: "by a filter or a join",
};

const warnings = (report) => report.warnings.map((warning) => caution(warning));

function table(header, rows) {
  const head = html("thead", {}, html("tr", {}, header.map((text) => html("th", { scope: "col" }, text))));
  return rows.length > 0 && html("table", {}, head, html("tbody", {}, rows.map((row) => html("tr", {}, row.map((cell, index) => html("td", { "data-label": header[index] }, cell))))));
}

function bar(value, most, text = number(value)) {
  const filled = html("span", { style: { width: `${most ? (100 * value) / most : 0}%` } });
  return html("span", { class: "measure" }, html("span", { class: "bar", "aria-hidden": true }, filled), text);
}

const share = (part, whole) => (whole ? bar(part, whole, `${number(part)} of ${number(whole)}`) : "–");

/** Return a function that links to any of these nodes. */
function linker(nodes) {
  const nameOf = namer(nodes, fullName);
  return (node) => link({ asset: node.nodeId }, { class: "asset" }, icon(node), html("span", {}, breakable(nameOf(node))));
}

function rankTable(assets) {
  const linkTo = linker(assets.map(({ node }) => node));
  const fields = ["dashboardsBelow", "ownersBelow", "assetsBelow"].map((name) => [name, Math.max(...assets.map((asset) => asset[name]))]);
  const rows = assets.map((asset) => [linkTo(asset.node), ...fields.map(([name, most]) => bar(asset[name], most))]);
  return table(["Asset", "Dashboards below", "Owners below", "Assets below"], rows);
}

async function critical(view, page) {
  const report = await ask("criticalReport", page, `assets { ${RANKED} } ${PAGED}`, PATIENT);
  const lead = `${counted(report.total, "asset")} with others below, ranked by how much depends on them.`;
  return [quiet(lead), warnings(report), pageLinks(view, page, report.assets.length, report), rankTable(report.assets)];
}

async function coverage(view, page) {
  const schemas = "schemas { resource database schema tables derived withCompleteLineage withOwner withDescription }";
  const report = await ask("coverageReport", page, `${schemas} gaps { ${RANKED} } ${PAGED}`, PATIENT);
  const row = ({ resource, database, schema, tables, ...counts }) => [
    link({ resource, database: database ?? "", schema: schema ?? "" }, {}, [resource, [database, schema].filter(Boolean).join(".")].filter(Boolean).join(" · ")),
    share(counts.withCompleteLineage, counts.derived),
    share(counts.withOwner, tables),
    share(counts.withDescription, tables),
  ];
  return [
    quiet("How many tables of each schema are well known. Column lineage counts only those that have an input."),
    warnings(report),
    table(["Schema", "Complete column lineage", "Owner", "Description"], report.schemas.map(row)),
    html("h2", {}, `${counted(report.total, "asset")} with an untraced input, those that hide the most first`),
    pageLinks(view, page, report.gaps.length, report),
    rankTable(report.gaps),
  ];
}

async function unused(view, page) {
  const report = await ask("unusedReport", page, `assets { node { ${NAMED} } columns evidenceLacking } ${PAGED}`, PATIENT);
  const linkTo = linker(report.assets.map(({ node }) => node));
  const row = ({ node, columns, evidenceLacking }) => [
    linkTo(node),
    columns.join(", ") || html("b", {}, "the whole table"),
    evidenceLacking.map((gap) => EVIDENCE_GAPS[gap]).join("; ") || "none known",
  ];
  return [
    quiet(`${counted(report.total, "table")} with something that nothing recorded reads, tests or queries.`),
    warnings(report),
    pageLinks(view, page, report.assets.length, report),
    table(["Asset", "Unused", "Evidence lacking"], report.assets.map(row)),
  ];
}

async function tagChoice(view) {
  const { facets } = await ask("browseAssets", { limit: 0 }, "facets { facet values { value } }", PATIENT);
  const known = facets.find(({ facet }) => facet === "COLUMN_TAG").values.slice(0, 20);
  const input = html("input", { value: view.tag, required: true, "aria-label": "Tag", placeholder: "A column's tag", "data-focus": "tag" });
  function onsubmit(event) {
    event.preventDefault();
    open({ report: "flows", tag: input.value.trim() });
  }
  const chip = ({ value }) => link({ report: "flows", tag: value }, { class: "button chip", "aria-current": value === view.tag, "data-focus": `tag:${value}` }, value);
  return html("form", { class: "actions", onsubmit }, input, html("button", { "data-focus": "follow-tag" }, "Follow"), known.map(chip));
}

async function flows(view, page) {
  const lead = quiet("Every column, file and dashboard that the columns with a tag reach.");
  if (!view.tag) return [lead, await tagChoice(view)];
  const place = `node { ${NAMED} } column`;
  const selection = `tagged { column } flows { ${place} kind origin { ${place} } } untraced { source { ${NAMED} } destination { ${NAMED} } } beyond { ${NAMED} } ${PAGED}`;
  const [choice, report] = await Promise.all([tagChoice(view), ask("flowsReport", { tag: view.tag, ...page }, selection, PATIENT)]);
  const ends = report.untraced.flatMap(({ source, destination }) => [source, destination]);
  const linkTo = linker([...report.flows.flatMap((flow) => [flow.node, flow.origin.node]), ...ends, ...report.beyond]);
  const columnOf = ({ node, column }) => (column ? columnNamer(node, [column])(column) : "(the whole asset)");
  const row = (flow) => [linkTo(flow.node), columnOf(flow), FLOW_KINDS[flow.kind], [linkTo(flow.origin.node), ` ${flow.origin.column}`]];
  const unseen = new Set([...report.untraced.map((hop) => hop.destination), ...report.beyond].map((node) => node.mcon));
  const perhaps = unseen.size ? `, and perhaps ${counted(unseen.size, "asset")} past untraced hops` : "";
  const hop = ({ source, destination }) => [linkTo(destination), badge("POSSIBLE", "Not traced"), linkTo(source)];
  return [
    lead,
    choice,
    warnings(report),
    html("h2", {}, `${counted(report.tagged.length, "column")} tagged ${view.tag}, reaching ${counted(report.total, "place")}${perhaps}`),
    report.tagged.length > 0 && html("div", { class: "actions" }, link({ mode: "flow", tag: view.tag }, { class: "button" }, "Show on the graph")),
    pageLinks(view, page, report.flows.length, report),
    table(["Asset", "Column", "How", "From"], report.flows.map(row)),
    report.untraced.length > 0 && html("h2", {}, "Where it may go on"),
    table(["Reader", "Column lineage", "Of"], report.untraced.map(hop)),
    report.beyond.length > 0 && html("h2", {}, `${counted(report.beyond.length, "asset")} beyond those`),
    table(["Asset", "Type"], report.beyond.map((node) => [linkTo(node), typeOf(node)])),
  ];
}

export async function reportPage(view) {
  const [heading, content] = REPORTS[view.report];
  const tab = ([report, [label]]) => link({ report }, { class: "button chip", "aria-current": report === view.report, "data-focus": `report:${report}` }, label);
  return [html("nav", { class: "chips", "aria-label": "Reports" }, Object.entries(REPORTS).map(tab)), title(heading), await content(view, pageOf(view, PAGE_SIZE))];
}
