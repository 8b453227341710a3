// What a change hits.

import { ask, enumValue } from "../api.js";
import { NAMED } from "../names.js";
import { lastLoss } from "./history.js";

export const HITS_AT_ONCE = 500;

// Paths come as shared steps, since on a long chain each asset's own would be most of the answer.
const IMPACT = `roots { ${NAMED} } assets { mcon severity reason depth columns owners lastStep node { ${NAMED} } }
  steps { mcon previous } unaffected { mcon } owners { owner assetCount } tests { name kind file reason columns owners node { ${NAMED} } }
  breakingCount affectedCount possibleCount unaffectedCount unknownColumns unjudged { kind reason goneSince } collapsedSeverity warnings hasNextPage`;

/** Load the worst `most` assets, from as many of the server's pages as that takes. */
async function pages(view, most) {
  const { maxPageSize } = await ask("serverLimits", {}, "maxPageSize");
  const call = { assets: [view.asset], changeType: enumValue(view.change), columns: view.column.length ? view.column : null, asOf: view.at };
  const page = (offset) => ask("impact", { ...call, offset, limit: Math.min(maxPageSize, most - offset) }, IMPACT);
  const whole = await page(0);
  while (whole.hasNextPage && whole.assets.length < most) {
    // Each page numbers its steps anew.
    const [earlier, { assets, steps, hasNextPage }] = [whole.steps.length, await page(whole.assets.length)];
    whole.assets = whole.assets.concat(assets.map((asset) => ({ ...asset, lastStep: asset.lastStep + earlier })));
    whole.steps = whole.steps.concat(steps.map((step) => ({ ...step, previous: step.previous === null ? null : step.previous + earlier })));
    whole.hasNextPage = hasNextPage;
  }
  return whole;
}

/** Return since when what the question names is gone, if it is. That may be before history begins. */
async function goneSince(impact, view) {
  const gone = impact.unjudged.find(({ kind }) => kind === "GONE");
  if (gone?.goneSince || !(gone || impact.unknownColumns.length)) return gone?.goneSince;
  return (await lastLoss(view.asset, gone ? view.column : impact.unknownColumns, view.at))?.at;
}

export async function loadImpact(view, most = Infinity) {
  const impact = await pages(view, most);
  const hits = new Map(impact.assets.map((asset) => [asset.mcon, asset]));
  // What nothing recorded names, or is gone, cannot be shown to be unused.
  const canClear = !impact.unknownColumns.length && !impact.unjudged.some(({ kind }) => kind === "GONE");
  const nodes = [...impact.roots, ...impact.assets.map((asset) => asset.node)];
  return {
    ...impact,
    // An unknown column has a sentence of its own.
    notJudged: impact.unjudged.filter(({ kind }) => kind !== "UNKNOWN_COLUMN").map(({ reason }) => reason),
    hits,
    canClear,
    goneSince: await goneSince(impact, view),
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
