// The start page: what there is to explore, or how to add some.

import { query } from "./api.js";
import { counted, html } from "./dom.js";
import { fullName, icon, summary } from "./kinds.js";
import { RESULT } from "./search.js";
import { link } from "./view.js";

const LISTED = 60;
const TYPES_SHOWN = 20;

function waysToBegin() {
  const way = (title, command) => html("section", {}, html("h2", {}, title), html("pre", {}, command));
  return [
    html("h1", {}, "There is no lineage yet"),
    way("Import a dbt project", `lineage-gql import dbt path/to/project --url ${location.origin}`),
    way("Send OpenLineage from Airflow, Spark or Flink", `export OPENLINEAGE_URL=${location.origin}`),
    way("Run a script written for Monte Carlo", `export MCD_API_ENDPOINT=${location.origin}/graphql`),
    way("Or look at a sample first", "lineage-gql serve --demo --port 8087"),
    html("p", {}, html("a", { href: "graphql" }, "GraphiQL"), " opens on a mutation that adds a first edge."),
  ];
}

export async function startPage(view) {
  const { lineageTypes: types, lineageResources: resources } = await query(
    "{ lineageTypes { objectType count } lineageResources { name } }",
  );
  if (!types.length) return waysToBegin();
  const chosen = types.find(({ objectType }) => objectType === view.type) ?? types[0];
  const document = `query ($type: String) { search(objectTypes: [$type], limit: ${LISTED}) { results { ${RESULT} } } }`;
  const { results } = (await query(document, { type: chosen.objectType })).search;

  const tab = (type) => {
    const attributes = { class: "button chip", "aria-current": type === chosen, "data-focus": `type:${type.objectType}` };
    return link({ type: type.objectType }, attributes, icon(type), type.objectType, html("small", {}, type.count.toLocaleString("en")));
  };
  const tile = (node) => link({ asset: node.lineageNodeId }, { class: "summary", title: fullName(node) }, summary(node));
  const total = types.reduce((sum, { count }) => sum + count, 0);
  return [
    html("h1", {}, `${counted(total, "asset")} in ${counted(resources.length, "resource")}`),
    html("p", { class: "quiet" }, "Choose one to see what feeds it, what it feeds, and what a change to it would break."),
    html("nav", { class: "chips", "aria-label": "Types" }, types.slice(0, TYPES_SHOWN).map(tab)),
    html("div", { class: "tiles" }, results.map(tile)),
    chosen.count > results.length && html("p", { class: "quiet" }, `These are the first ${results.length}. Search finds the others.`),
  ];
}
