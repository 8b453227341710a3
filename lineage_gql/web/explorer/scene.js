// Choosing a readable part of the graph, and loading it.

import { query, queryEach } from "./api.js";
import { NAMED } from "./kinds.js";
import { splitAtColon } from "./view.js";

const CARD = `${NAMED} nodeId tableType expireAt upstreamCount downstreamCount`;
const COLUMNS = "columns { name type description } mappedColumns";
const DETAILS = `${CARD} ${COLUMNS} resourceName description owners jobTs
  properties { propertyName propertyValue } claims { producer lastSeen expireAt }`;
const TRACE = `rootColumn nodes { columnName node { ${CARD} } }
  edges { source sourceColumn destination destinationColumn } untraced truncated`;

export const NEIGHBOURS_AT_ONCE = 10;
const UNASKED_CARDS = 40; // drawn before any click
const CARDS_BESIDE_AN_IMPACT = 12; // the nearest, whether they are hit or not
const RELEVANT_CARDS = 70; // with those of a trace or an impact
const MOST_CARDS = 250; // beyond this, the layout takes seconds
const LISTED_ASSETS = 500;
const TRACED_COLUMNS = 500;

const literal = JSON.stringify;

export async function loadImpact(view, limit = LISTED_ASSETS) {
  const document = `query ($asset: String!, $change: ChangeType!, $columns: [String!], $limit: Int!) {
    impact(assets: [$asset], changeType: $change, columns: $columns, limit: $limit) {
      assets { ${NAMED} severity depth columns owners pathNodes { ${NAMED} } }
      breakingCount affectedCount possibleCount unaffectedCount warnings truncated } }`;
  const columns = view.column.length ? view.column : null;
  return (await query(document, { asset: view.asset, change: view.change, columns, limit })).impact;
}

async function loadDetails(asset) {
  // A walk of no hops, since that names near matches where lineageNode would give null.
  const document = `query ($asset: String!) { upstream(asset: $asset, maxDepth: 0) { root { ${DETAILS} } } }`;
  return (await query(document, { asset })).upstream.root;
}

async function loadTrace(view) {
  const [asset, column] = splitAtColon(view.trace);
  const both = (direction) => `${direction}: ${direction}Columns(asset: $asset, column: $column, limit: ${TRACED_COLUMNS}) {
    root { ${CARD} } ${TRACE} }`;
  const document = `query ($asset: String!, $column: String!) { ${both("upstream")} ${both("downstream")} }`;
  const { upstream, downstream } = await query(document, { asset, column });
  const start = { node: downstream.root, columnName: downstream.rootColumn };
  const longest = Math.max(upstream.nodes.length, downstream.nodes.length);
  // Turn about, so that both directions are drawn when there is no room for all.
  const places = Array.from({ length: longest }, (_, n) => [downstream.nodes[n], upstream.nodes[n]]).flat().filter(Boolean);
  return {
    start,
    places: [start, ...places],
    links: [...upstream.edges, ...downstream.edges],
    untraced: new Set([...upstream.untraced, ...downstream.untraced]),
    truncated: upstream.truncated || downstream.truncated,
  };
}

async function neighboursOf(wanted, direction) {
  const calls = wanted.map(({ node, limit }) => `asset: ${literal(node.mcon)}, maxDepth: 1, limit: ${limit}`);
  const walks = await queryEach(direction, calls, `nodes { node { ${CARD} } }`);
  return walks.map((walk) => walk.nodes.map(({ node }) => node));
}

class Cards extends Map {
  /** Returns those that were new and found room. */
  admit(nodes, most) {
    return nodes.filter((node) => this.size < most && !this.has(node.mcon) && this.set(node.mcon, node));
  }

  byNodeId(nodeId) {
    return [...this.values()].find((node) => node.nodeId === nodeId);
  }
}

async function spread(cards, root, directions, depth, most) {
  const frontiers = Object.fromEntries(directions.map((direction) => [direction, [root]]));
  for (let level = 0; level < depth && Object.values(frontiers).flat().length; level++) {
    for (const direction of directions) {
      const parents = cards.size < most ? frontiers[direction].filter((node) => node[`${direction}Count`]) : [];
      const found = await neighboursOf(parents.map((node) => ({ node, limit: NEIGHBOURS_AT_ONCE })), direction);
      frontiers[direction] = cards.admit(found.flat(), most);
    }
  }
}

async function expand(cards, expansions) {
  for (const [direction, nodeId] of expansions.map(splitAtColon)) {
    const node = cards.byNodeId(nodeId);
    if (!node || !["upstream", "downstream"].includes(direction)) continue;
    // However many of its first neighbours are drawn already, this many hold some that are not.
    const [found] = await neighboursOf([{ node, limit: MOST_CARDS + NEIGHBOURS_AT_ONCE }], direction);
    cards.admit(found, Math.min(cards.size + NEIGHBOURS_AT_ONCE, MOST_CARDS));
  }
}

async function addImpacted(cards, impact) {
  const onPaths = new Set(impact.assets.flatMap((asset) => asset.pathNodes.map((node) => node.mcon)));
  const missing = [...onPaths].filter((mcon) => !cards.has(mcon)).slice(0, UNASKED_CARDS);
  const found = await queryEach("lineageNode", missing.map((mcon) => `asset: ${literal(mcon)}`), CARD);
  cards.admit(found.filter(Boolean), RELEVANT_CARDS);
}

/** All that one view draws. */
export async function loadScene(view) {
  const isImpact = view.mode === "impact";
  const [root, impact, trace] = await Promise.all([
    loadDetails(view.asset),
    isImpact ? loadImpact(view) : null,
    view.trace ? loadTrace(view) : null,
  ]);
  const cards = new Cards([[root.mcon, root]]);
  const directions = isImpact ? ["downstream"] : view.direction === "both" ? ["downstream", "upstream"] : [view.direction];
  const depth = isImpact || view.depth === "all" ? Infinity : Number(view.depth);
  await spread(cards, root, directions, depth, isImpact ? CARDS_BESIDE_AN_IMPACT : UNASKED_CARDS);
  if (impact) await addImpacted(cards, impact);
  if (trace) cards.admit(trace.places.map((place) => place.node), RELEVANT_CARDS);
  await expand(cards, view.more);

  const opened = view.open.map((nodeId) => cards.byNodeId(nodeId)).filter(Boolean);
  const [{ lineageAmong: pairs }, columns, selected] = await Promise.all([
    query("query ($mcons: [String!]!) { lineageAmong(mcons: $mcons) { source destination } }", { mcons: [...cards.keys()] }),
    queryEach("lineageNode", opened.map((node) => `asset: ${literal(node.mcon)}`), `mcon ${COLUMNS}`),
    view.select ? loadDetails(view.select) : null,
  ]);
  const open = new Map(columns.filter(Boolean).map((node) => [node.mcon, node]));
  return { root, selected, cards, pairs, open, impact, trace, isFull: cards.size >= MOST_CARDS };
}
