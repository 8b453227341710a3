// What came and went between two moments, and what may explain an asset's trouble.

import { ask, askEach, enumValue } from "../api.js";
import { NAMED } from "../names.js";
import { daysAgo } from "../times.js";
import { CARD, Cards, pairKey, RELEVANT_CARDS, UNASKED_CARDS } from "./cards.js";

export const CHANGE = `kind at summary diff producer key label author node { ${NAMED} } source { ${NAMED} }`;
export const RUN = "kind name state startedAt endedAt error url";

const LISTED_CHANGES = 100; // in each direction
const SUSPECTS_AT_ONCE = 30;
const DAYS_LOOKED_BACK = 7;

export async function loadChanges(root, directions, view) {
  const calls = directions.map((direction) => ({
    asset: root.mcon,
    direction: enumValue(direction.toUpperCase()),
    since: view.since,
    until: view.at,
    limit: LISTED_CHANGES,
  }));
  const pages = await askEach("lineageChanges", calls, `changes { ${CHANGE} } totalChanges warnings`);
  // Both directions list the root's own changes.
  const distinct = new Map(pages.flatMap((page) => page.changes).map((change) => [JSON.stringify(change), change]));
  const cutShort = pages.map(({ changes, totalChanges }, index) =>
    totalChanges > changes.length ? `Only the latest ${changes.length} of ${totalChanges} changes ${directions[index]} are listed.` : [],
  );
  return {
    changes: [...distinct.values()].sort((a, b) => new Date(b.at) - new Date(a.at)),
    warnings: [...pages.flatMap((page) => page.warnings), ...cutShort.flat()],
  };
}

/** Add what would have been drawn then, and the far ends of the edges that came or went. */
export async function addFormer(cards, root, directions, depth, since, changes) {
  const then = new Cards([since]);
  const [formerRoot] = await then.find([root.mcon], CARD);
  if (formerRoot) await then.spread(formerRoot, directions, depth, UNASKED_CARDS);
  await cards.add(then.keys(), RELEVANT_CARDS);
  const ends = changes.filter((change) => change.source).map((change) => [change.source.mcon, change.node.mcon]);
  await cards.add(ends.filter((pair) => pair.some((mcon) => cards.has(mcon))).flat(), RELEVANT_CARDS);
}

/** Ask of each card, since the panel's list is cut short, and covers only what lies above or below the root. */
async function changedAmong(mcons, since, until) {
  const { maxPageSize: limit } = await ask("serverLimits", {}, "maxPageSize");
  const pages = await askEach("lineageChanges", mcons.map((asset) => ({ asset, since, until, limit })), "changes { node { mcon } }", { orNull: true });
  return new Set(pages.flatMap((page) => page?.changes ?? []).map((change) => change.node.mcon));
}

/** Return the last change that took away an asset, or one of some columns of it, if history has one. */
export async function lastLoss(asset, columns, until) {
  const found = await ask("lineageChanges", { asset, until, limit: 1000 }, `changes { kind at column node { ${NAMED} } }`).catch(() => null);
  const wanted = columns.map((name) => name.toLowerCase());
  const isLoss = ({ kind, column }) => (columns.length ? kind === "COLUMN_REMOVED" && wanted.includes(column.toLowerCase()) : ["NODE_REMOVED", "NODE_LAPSED"].includes(kind));
  return found?.changes.find(isLoss);
}

/** Mark the cards and the pairs that differ from then, and add the pairs that are gone. */
export async function compare(cards, pairs, { since, at }) {
  const mcons = [...cards.keys()];
  const [formerNodes, { pairs: formerPairs }, changed] = await Promise.all([
    new Cards([since]).find(mcons, "mcon"),
    cards.drawing(since),
    changedAmong(mcons, since, at),
  ]);
  const markOf = (mcon, index) => (cards.get(mcon).isGone ? "GONE" : !formerNodes[index] ? "NEW" : changed.has(mcon) && "CHANGED");
  const [now, then] = [pairs, formerPairs].map((list) => new Set(list.map(pairKey)));
  return {
    marks: new Map(mcons.map((mcon, index) => [mcon, markOf(mcon, index)])),
    pairs: [
      ...pairs.map((pair) => ({ ...pair, mark: !then.has(pairKey(pair)) && "new" })),
      ...formerPairs.filter((pair) => !now.has(pairKey(pair))).map((pair) => ({ ...pair, mark: "gone" })),
    ],
  };
}

/** Return a week ago, or when history began if that was later. */
export async function defaultSince(asset) {
  const { since } = await ask("lineageChanges", { asset, limit: 0 }, "since");
  const usual = daysAgo(DAYS_LOOKED_BACK);
  return new Date(since) > new Date(usual) ? since : usual;
}

export function loadWhy(view, since, pages) {
  const selection = `since totalSuspects warnings untracedNodes { mcon } suspects { at summary owners path node { ${NAMED} }
    pathNodes { ${NAMED} } untracedNode { ${NAMED} } change { ${CHANGE} } run { ${RUN} } lateSource { lastError isFailing } }`;
  return ask("why", { asset: view.asset, column: view.column[0], since, limit: pages * SUSPECTS_AT_ONCE }, selection);
}

/** Light the pairs on the suspects' paths, and add those of them that are gone. */
export function withSuspectPaths(cards, pairs, { suspects }) {
  const steps = suspects.flatMap(({ path }) => path.slice(1).map((destination, index) => ({ source: path[index], destination })));
  const drawn = steps.filter(({ source, destination }) => cards.has(source) && cards.has(destination));
  const [onPaths, live] = [drawn, pairs].map((list) => new Map(list.map((pair) => [pairKey(pair), pair])));
  return [
    ...pairs.map((pair) => ({ ...pair, mark: onPaths.has(pairKey(pair)) ? "suspect" : "faint" })),
    ...[...onPaths].filter(([key]) => !live.has(key)).map(([, pair]) => ({ ...pair, mark: "gone" })),
  ];
}
