// What a change hits.

import { ask, enumValue } from "../api.js";
import { NAMED } from "../names.js";

export const HITS_AT_ONCE = 500;

// Paths come as shared steps, since on a long chain each asset's own would be most of the answer.
const IMPACT = `roots { ${NAMED} } assets { mcon severity reason depth columns owners lastStep node { ${NAMED} } }
  steps { mcon previous } unaffected { mcon } owners { owner assetCount } tests { name kind file reason columns owners node { ${NAMED} } }
  breakingCount affectedCount possibleCount unaffectedCount unknownColumns unjudged { kind reason } collapsedSeverity warnings hasNextPage`;

export async function loadImpact(view, limit) {
  const columns = view.column.length ? view.column : null;
  const call = { assets: [view.asset], changeType: enumValue(view.change), columns, limit, asOf: view.at };
  const impact = await ask("impact", call, IMPACT);
  const hits = new Map(impact.assets.map((asset) => [asset.mcon, asset]));
  // What nothing recorded names cannot be shown to be unused.
  const canClear = !impact.unknownColumns.length;
  const nodes = [...impact.roots, ...impact.assets.map((asset) => asset.node)];
  return {
    ...impact,
    // An unknown column has a sentence of its own.
    notJudged: impact.unjudged.filter(({ kind }) => kind !== "UNKNOWN_COLUMN").map(({ reason }) => reason),
    hits,
    canClear,
    cleared: new Set(canClear ? impact.unaffected.map((node) => node.mcon) : []),
    nodes: new Map(nodes.map((node) => [node.mcon, node])),
  };
}

/** Return the MCONs from the changed asset to one that it hits. */
export function pathOf(impact, asset) {
  const path = [];
  for (let step = impact.steps[asset.lastStep]; step; step = impact.steps[step.previous]) path.push(step.mcon);
  return path.reverse();
}

/** Name the nodes of a path. One that is not listed itself goes by the id in its MCON. */
export function pathNames(impact, asset, nameOf) {
  return pathOf(impact, asset).map((mcon) => (impact.nodes.has(mcon) ? nameOf(impact.nodes.get(mcon)) : mcon.split("++").slice(4).join("++")));
}

export function unknownColumnsSentence({ unknownColumns, roots }, nameOf) {
  const names = unknownColumns.map((name) => `“${name}”`).join(" or ");
  return `Nothing that is recorded names the column ${names} of ${nameOf(roots[0])}, so there is no verdict on it.`;
}
