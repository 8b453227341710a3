// The nodes that are drawn, and the ways to add to them.

import { ask, askEach } from "../api.js";
import { isChart } from "../kinds.js";
import { NAMED } from "../names.js";
import { splitAtColon } from "../view.js";

export const CARD = `${NAMED} expireAt upstreamCount downstreamCount lastRun { state }`;
export const MOST_CARDS = 250; // beyond this, the layout takes seconds
export const UNASKED_CARDS = 40; // drawn before any click
export const RELEVANT_CARDS = 70; // with those of a trace, an impact or a comparison

export const DASHBOARDS_IN_SIGHT = 8; // whose routes are drawn first, however much lies nearer
const NEIGHBOURS_AT_ONCE = 10;

export const pairKey = ({ source, destination }) => `${source}\n${destination}`;

/** Nodes by MCON. Each has the moment `asOf` at which it was found, and `isGone` if that is not the one shown. */
export class Cards extends Map {
  /** `moments` are the one that is shown, and then any in which to look for what is gone. */
  constructor(moments) {
    super();
    this.moments = moments;
    this.asOf = moments[0];
  }

  admit(nodes, most = MOST_CARDS) {
    for (const node of nodes) if (this.size < most && !this.has(node.mcon)) this.set(node.mcon, { asOf: this.asOf, ...node });
  }

  byNodeId(nodeId) {
    return [...this.values()].find((node) => node.nodeId === nodeId);
  }

  /** Load each asset from the first moment that has it. One that none has is null. */
  async find(assets, selection = CARD) {
    const found = new Map();
    for (const asOf of this.moments) {
      const missing = assets.filter((asset) => !found.has(asset));
      const nodes = await askEach("lineageNode", missing.map((asset) => ({ asset, asOf })), selection);
      nodes.forEach((node, index) => node && found.set(missing[index], { ...node, asOf, isGone: asOf !== this.asOf }));
    }
    return assets.map((asset) => found.get(asset) ?? null);
  }

  async add(mcons, most = MOST_CARDS) {
    const missing = [...new Set(mcons)].filter((mcon) => !this.has(mcon)).slice(0, Math.max(0, most - this.size));
    this.admit((await this.find(missing)).filter(Boolean), most);
  }

  /** Add the nearest nodes, level by level. On a cycle, a node that one direction drew is still followed by the other. */
  async spread(root, directions, depth, most) {
    const ways = directions.map((direction) => ({ direction, frontier: [root], seen: new Set([root.mcon]) }));
    for (let level = 0; level < depth && this.size < most && ways.some((way) => way.frontier.length); level++) {
      for (const way of ways) {
        const parents = this.size < most ? way.frontier.filter((node) => node[`${way.direction}Count`]) : [];
        const found = await this.#neighbours(parents, way.direction, NEIGHBOURS_AT_ONCE);
        this.admit(found, most);
        way.frontier = found.filter(({ mcon }) => this.has(mcon) && !way.seen.has(mcon) && way.seen.add(mcon));
      }
    }
  }

  /** Draw a node however full the graph is, by a route from or to the root if it has no card yet. */
  async addBeside(root, node) {
    if (this.has(node.mcon)) return;
    if (!(await this.addRoute(root.mcon, node.mcon))) await this.addRoute(node.mcon, root.mcon);
    this.admit([node], Infinity);
  }

  /** Give each chart its dashboards, into which it folds. */
  async addDashboards() {
    const charts = [...this.values()].filter((node) => isChart(node) && node.downstreamCount && !node.isGone);
    const readers = await this.#neighbours(charts, "downstream", NEIGHBOURS_AT_ONCE);
    this.admit(readers.filter((node) => node.objectType === "dashboard"));
  }

  async expand(root, expansions) {
    for (const [direction, nodeId] of expansions.map(splitAtColon)) {
      // What drew its card, such as a selection, may be over.
      const node = this.byNodeId(nodeId) ?? (await this.find([nodeId]))[0];
      if (node) await this.addBeside(root, node);
      if (!node || node.isGone || !["upstream", "downstream"].includes(direction)) continue;
      // However many of its first neighbours are drawn already, this many hold some that are not.
      const found = await this.#neighbours([node], direction, this.size + NEIGHBOURS_AT_ONCE);
      this.admit(found, Math.min(this.size + NEIGHBOURS_AT_ONCE, MOST_CARDS));
    }
  }

  /** Add a shortest route between two assets, and say whether there is one. Its ends are drawn however full the graph is. */
  async addRoute(source, destination) {
    const selection = "root { mcon } nodes { mcon depth } edges { source destination }";
    const [end] = await this.find([destination], "mcon");
    for (const asOf of end ? this.moments : []) {
      const between = await ask("lineageBetween", { source, destination, asOf }, selection, { orNull: true });
      if (!between?.nodes.length) continue;
      await this.add([between.root.mcon, end.mcon], Infinity);
      await this.add(shortestRoute(between, end.mcon));
      return true;
    }
    return false;
  }

  /** Return the `pairs` that arrows join, and for each card how many neighbours are `undrawn`. */
  async drawing(asOf = this.asOf) {
    const selection = "arrows { source destination loader } undrawn { mcon upstream downstream }";
    const { arrows, undrawn } = await ask("lineageDrawing", { mcons: [...this.keys()], asOf }, selection);
    return { pairs: arrows, undrawn: new Map(undrawn.map((counts) => [counts.mcon, counts])) };
  }

  async #neighbours(nodes, direction, limit) {
    const calls = nodes.map((node) => ({ asset: node.mcon, maxDepth: 1, limit, asOf: this.asOf }));
    const walks = await askEach(direction, calls, `nodes { node { ${CARD} } }`);
    return walks.flatMap((walk) => walk.nodes.map(({ node }) => node));
  }
}

function shortestRoute({ root, nodes, edges }, end) {
  const depths = new Map([[root.mcon, 0], ...nodes.map(({ mcon, depth }) => [mcon, depth])]);
  const steps = edges.filter(({ source, destination }) => depths.get(source) === depths.get(destination) - 1);
  const before = new Map(steps.map(({ source, destination }) => [destination, source]));
  const route = [end];
  while (before.has(route.at(-1))) route.push(before.get(route.at(-1)));
  return route;
}
