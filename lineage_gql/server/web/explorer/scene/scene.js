// Choosing a readable part of the graph, and loading it.

import { ask } from "../api.js";
import { isDashboard } from "../kinds.js";
import { pageNumber, splitAtColon } from "../view.js";
import { CARD, Cards, DASHBOARDS_IN_SIGHT, MOST_CARDS, RELEVANT_CARDS, UNASKED_CARDS } from "./cards.js";
import { folded } from "./folding.js";
import { addFormer, compare, defaultSince, loadChanges, loadWhy, withSuspectPaths } from "./history.js";
import { HITS_AT_ONCE, loadImpact, pathOf } from "./impact.js";
import { addTraced, loadFlow, loadTrace } from "./trace.js";

const COLUMNS = "columns { name type description tags } mappedColumns";
const DETAILS = `${CARD} ${COLUMNS} description owners jobTs usage { queries people lastReadAt }
  properties { propertyName propertyValue } claims { producer lastSeen expireAt }`;
const CARDS_BESIDE_AN_ANSWER = 12; // the nearest, whether an impact hits them or not

/** Load the view's asset. In a comparison, it is enough that it was there then. */
async function loadRoot(asset, cards) {
  const [root] = await cards.find([asset], DETAILS);
  // A walk names near matches where lineageNode gives null.
  return root ?? (await ask("upstream", { asset, maxDepth: 0, asOf: cards.asOf }, `root { ${DETAILS} }`)).root;
}

async function lineageScene(view) {
  const cards = new Cards(view.since ? [view.at, view.since] : [view.at]);
  const [root, trace] = await Promise.all([loadRoot(view.asset, cards), view.trace ? loadTrace(view) : null]);
  if (trace) return { root, cards, trace };

  const directions = view.direction === "both" ? ["downstream", "upstream"] : [view.direction];
  const maxDepth = view.depth === "all" ? null : Number(view.depth);
  const reachable = root.isGone ? [] : directions;
  cards.admit([root]);
  const [walks] = await Promise.all([
    Promise.all(reachable.map((way) => ask(way, { asset: root.mcon, maxDepth, limit: 0, asOf: view.at }, "totalNodes warnings"))),
    cards.spread(root, reachable, maxDepth ?? Infinity, UNASKED_CARDS),
  ]);
  const totals = walks.map((walk, index) => [reachable[index], walk.totalNodes]);
  const warnings = walks.flatMap((walk) => walk.warnings);
  if (!view.since) return { root, cards, totals, warnings };

  const comparison = await loadChanges(root, directions, view);
  await addFormer(cards, root, directions, maxDepth ?? Infinity, view.since, comparison.changes);
  return { root, cards, totals, warnings, comparison };
}

async function impactScene(view) {
  const cards = new Cards([view.at]);
  const [root, impact] = await Promise.all([loadRoot(view.asset, cards), loadImpact(view, pageNumber(view) * HITS_AT_ONCE)]);
  cards.admit([root]);
  await cards.spread(root, ["downstream"], Infinity, CARDS_BESIDE_AN_ANSWER);
  const dashboards = impact.assets.filter((asset) => isDashboard(asset.node)).slice(0, DASHBOARDS_IN_SIGHT);
  await cards.add(dashboards.flatMap((asset) => pathOf(impact, asset)), RELEVANT_CARDS);
  await cards.add(impact.steps.map((step) => step.mcon), CARDS_BESIDE_AN_ANSWER + UNASKED_CARDS);
  return { root, cards, impact };
}

async function whyScene(view) {
  const since = view.since || (await defaultSince(view.asset));
  const cards = new Cards(["", since]);
  const [root, why] = await Promise.all([loadRoot(view.asset, cards), loadWhy(view, since, pageNumber(view))]);
  cards.admit([root]);
  await cards.add(why.suspects.flatMap((suspect) => suspect.path.toReversed()), RELEVANT_CARDS);
  if (!why.suspects.length && !root.isGone) await cards.spread(root, ["upstream"], Infinity, CARDS_BESIDE_AN_ANSWER);
  return { root, cards, why };
}

async function flowScene(view) {
  const [cards, trace] = [new Cards([""]), await loadFlow({ ...view, at: "" })];
  return { root: await loadRoot(trace.starts[0].node.mcon, cards), cards, trace, isFlow: true };
}

/** Load all that one view draws. */
export async function loadScene(view) {
  const scene = await { lineage: lineageScene, impact: impactScene, why: whyScene, flow: flowScene }[view.mode](view);
  const { root, cards, trace, impact, why, comparison } = scene;
  if (trace) await addTraced(cards, trace);
  for (const ends of view.route) await cards.addRoute(...splitAtColon(ends));
  const picked = (await cards.find(view.drawn)).filter(Boolean);
  for (const node of picked) await cards.addBeside(root, node);
  await cards.expand(root, view.more);
  const [selected] = view.select ? await cards.find([view.select], DETAILS) : [];
  if (selected) await cards.addBeside(root, selected);
  if (!why) await cards.addDashboards();

  const opened = view.open.map((nodeId) => cards.byNodeId(nodeId)?.mcon).filter(Boolean);
  const [{ pairs, undrawn }, columns] = await Promise.all([cards.drawing(), cards.find(opened, `mcon ${COLUMNS}`)]);
  const warnings = [
    view.select && !selected && "The card that this link selects does not exist any more.",
    view.trace && !trace && view.mode === "lineage" && "The asset of the column that this link traces does not exist any more.",
    ...[scene, trace, impact, why, comparison].flatMap((answer) => answer?.warnings ?? []),
  ];
  const lastEnds = splitAtColon(view.route.at(-1) ?? "").map((nodeId) => cards.byNodeId(nodeId));
  const whole = {
    ...scene,
    selected,
    undrawn,
    lastDrawn: picked.at(-1) ?? lastEnds.find((node) => node && node.mcon !== root.mcon),
    pairs: why ? withSuspectPaths(cards, pairs, why) : pairs,
    ...(comparison && (await compare(cards, pairs, view))),
    open: new Map(columns.filter(Boolean).map((node) => [node.mcon, node])),
    warnings: [...new Set(warnings.filter(Boolean))],
    isFull: cards.size >= MOST_CARDS,
  };
  return { ...whole, ...(await folded(whole, view)) };
}
