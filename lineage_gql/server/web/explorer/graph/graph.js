// Drawing a scene: a card for each node, and the arrows between them.

import { svg } from "../dom.js";
import { fullName, namer, qualifiers } from "../names.js";
import { pairKey } from "../scene/cards.js";
import { card, HEADER, measure, rowOf } from "./card.js";
import { arrow } from "./edges.js";
import { layOut } from "./layout.js";

export function drawGraph(scene, view) {
  const { cards, trace, selected, foldedCharts } = scene;
  const placesOf = Map.groupBy(trace?.places ?? [], (place) => place.node.mcon);
  const [qualifierOf, labelOf] = [qualifiers(cards.values()), namer(cards.values(), fullName)];
  const boxes = new Map([...cards].filter(([mcon]) => !foldedCharts.has(mcon)).map(([mcon, node]) => [mcon, measure(node, placesOf, scene)]));
  const links = scene.links.filter((link) => boxes.has(link.source) && boxes.has(link.destination));

  // Between two cards of a trace, an edge that does not carry it would only be in the way.
  const isOffTrace = (mcon) => !boxes.get(mcon).isTraced || trace.untraced.has(mcon);
  const plain = scene.arrows.filter((pair) => isOffTrace(pair.source) || isOffTrace(pair.destination));
  const pairs = [...new Map([...plain, ...links].map((pair) => [pairKey(pair), pair])).values()];
  const routes = layOut(boxes, pairs);
  const routeOf = new Map(pairs.map((pair, index) => [pairKey(pair), routes[index]]));
  const loaders = new Map(scene.arrows.filter((pair) => pair.loader).map((pair) => [pairKey(pair), pair.loader]));
  const between = (link, rows, ...styles) =>
    arrow(boxes.get(link.source), boxes.get(link.destination), rows, routeOf.get(pairKey(link)), loaders.has(pairKey(link)) && "copy", ...styles);
  for (const { destination, loader } of scene.arrows) if (loader) boxes.get(destination).loader = loader;

  const tableEdges = plain.map((pair) => {
    const ends = [pair.source, pair.destination];
    const onTrace = trace && (ends.some((mcon) => trace.untraced.has(mcon)) ? "untraced" : "faint");
    return between(pair, [HEADER / 2, HEADER / 2], onTrace || pair.mark || (ends.includes(selected?.mcon) && "lit"));
  });
  const columnEdges = links.map((link) => {
    const rows = [rowOf(boxes.get(link.source), link.sourceColumn), rowOf(boxes.get(link.destination), link.destinationColumn, link.chart)];
    return between(link, rows, "lit", link.role !== "VALUE" && !link.isRead && "indirect");
  });

  // In reading order, which is also the order of the Tab key.
  const ordered = [...boxes.values()].sort((a, b) => a.x - b.x || a.y - b.y);
  const edges = svg("svg", { class: "edges", "aria-hidden": true }, tableEdges, columnEdges);
  return { boxes, elements: [edges, ordered.map((box) => card(box, labelOf(box.node), qualifierOf.get(box.node.mcon), scene, view))] };
}
