// Left-to-right positions for the cards, and routes for the edges between them.

import dagre from "../../vendor/dagre-3.1.5/dagre.esm.js";

const GAP_ACROSS = 46;
const GAP_DOWN = 20;

/** Gives each box its `x` and `y`, and returns each pair's waypoints. */
export function layOut(boxes, pairs) {
  try {
    return byDagre(boxes, pairs);
  } catch {
    inColumns(boxes);
    return pairs.map(() => []);
  }
}

function byDagre(boxes, pairs) {
  const graph = new dagre.graphlib.Graph().setDefaultEdgeLabel(() => ({}));
  graph.setGraph({ rankdir: "LR", ranksep: GAP_ACROSS, nodesep: GAP_DOWN, edgesep: 8 });
  const ids = new Map([...boxes.keys()].map((mcon, index) => [mcon, `n${index}`]));
  for (const [mcon, { width, height }] of boxes) graph.setNode(ids.get(mcon), { width, height });
  const ends = pairs.map(({ source, destination }) => [ids.get(source), ids.get(destination)]);
  // dagre stacks a card's neighbours from the bottom up.
  for (const [from, to] of mainRoutesInTheMiddle(ends).toReversed()) if (from !== to) graph.setEdge(from, to);
  dagre.layout(graph);
  for (const [mcon, box] of boxes) {
    const { x, y } = graph.node(ids.get(mcon));
    Object.assign(box, { x: x - box.width / 2, y: y - box.height / 2 });
  }
  // Of dagre's points, every second one lies in a column of cards, where it keeps the edge clear of them.
  return ends.map(([from, to]) => (from === to ? [] : graph.edge(from, to).points.slice(1, -1).filter((_, n) => n % 2)));
}

/** dagre sets a card beside its middle neighbour. If that is one that leads on, a long route stays level among many short ones. */
function mainRoutesInTheMiddle(ends) {
  const outOf = Map.groupBy(ends, ([from]) => from);
  return [...outOf.values()].flatMap((edges) => {
    const [onward, last] = [true, false].map((leadsOn) => edges.filter(([, to]) => outOf.has(to) === leadsOn));
    return last.toSpliced(last.length / 2, 0, ...onward);
  });
}

/** dagre gives up on a few graphs; a plain grid is better than nothing. */
function inColumns(boxes) {
  let [x, y] = [0, 0];
  for (const box of boxes.values()) {
    if (y > 800) [x, y] = [x + box.width + GAP_ACROSS, 0];
    Object.assign(box, { x, y });
    y += box.height + GAP_DOWN;
  }
}
