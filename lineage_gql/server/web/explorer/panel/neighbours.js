// All that lies upstream or downstream of a node, as a list from which any can be drawn.

import { ask } from "../api.js";
import { loadedList } from "../controls.js";
import { caution, counted, html, quiet } from "../dom.js";
import { NAMED, qualifiers, summary } from "../names.js";
import { append, change } from "../view.js";

const PAGE_SIZE = 50;

export function neighbourList(node, { cards, foldedCharts }, view, camera) {
  const direction = view.tab;
  const maxDepth = view.reach === "all" ? null : 1;

  function row({ node: other, depth }, qualifier) {
    const isDrawn = cards.has(other.mcon);
    const ends = direction === "downstream" ? [node, other] : [other, node];
    const show = () => (foldedCharts.has(other.mcon) ? change({ select: other.nodeId }, other.mcon) : camera.centreOn(other.mcon));
    const onclick = () => (isDrawn ? show() : append("route", ends.map((end) => end.nodeId).join(":"), other.mcon));
    const aside = [depth > 1 && counted(depth, "hop"), isDrawn ? "Show" : "Draw"].filter(Boolean).join(" · ");
    const attributes = { class: "summary listed", onclick, "data-focus": `neighbour:${other.mcon}` };
    return html("button", attributes, summary(other, qualifier), html("span", { class: "resource" }, aside));
  }

  async function load(page, matching) {
    const call = { asset: node.mcon, maxDepth, matching, asOf: node.asOf, ...page };
    const walk = await ask(direction, call, `nodes { depth node { ${NAMED} } } totalNodes hasNextPage warnings`);
    const qualifierOf = qualifiers(walk.nodes.map((reached) => reached.node));
    const isOnePage = !page.offset && !walk.hasNextPage && walk.totalNodes > 0;
    return {
      rows: walk.nodes.map((reached) => row(reached, qualifierOf.get(reached.node.mcon))),
      notes: [walk.warnings.map((warning) => caution(warning)), isOnePage && quiet(counted(walk.totalNodes, "asset"))],
      total: walk.totalNodes,
      hasNextPage: walk.hasNextPage,
    };
  }

  const choice = ([reach, label]) => {
    const onclick = () => change({ reach }, node.mcon);
    return html("button", { onclick, "aria-pressed": view.reach === reach, "data-focus": `reach:${reach}` }, label);
  };
  const reaches = Object.entries({ neighbours: "Neighbours", all: "At any depth" });
  const source = { load, pageSize: PAGE_SIZE, filterLabel: "Filter by name", whenEmpty: `Nothing that is recorded ${direction} matches.` };
  return [
    html("span", { class: "segments", role: "group", "aria-label": "How far" }, reaches.map(choice)),
    loadedList(`${direction}:${view.reach}:${node.nodeId}`, source),
  ];
}
