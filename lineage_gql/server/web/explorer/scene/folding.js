// Folding charts into their dashboards, so that a dashboard of thirty charts is one card.

import { askEach } from "../api.js";
import { isChart } from "../kinds.js";
import { urlOf } from "../names.js";
import { pairKey } from "./cards.js";

/** Return the scene's `charts` by dashboard, and its cards, pairs and links with the folded ones in their dashboards' place. */
export async function folded({ cards, pairs, trace, root, selected, why, marks }, view) {
  const isBoard = (mcon) => cards.get(mcon).objectType === "dashboard";
  const shownOn = pairs.filter(({ source, destination }) => isChart(cards.get(source)) && isBoard(destination));
  const charts = new Map([...Map.groupBy(shownOn, (pair) => pair.destination)].map(([board, own]) => [board, own.map((pair) => cards.get(pair.source))]));

  // A chart that the view is about keeps its card, and so does one that feeds anything else.
  const apart = new Set([root, selected, ...(why?.suspects ?? []).map((suspect) => suspect.node), ...(trace?.starts ?? []).map((start) => start.node)].map((node) => node?.mcon));
  for (const { source, destination } of pairs) {
    if (!isBoard(destination) || view.unfold.includes(cards.get(destination).nodeId) || marks?.get(source)) apart.add(source);
  }
  const homes = Map.groupBy(shownOn.filter((pair) => !apart.has(pair.source)), (pair) => pair.source);
  const homesOf = (link) => homes.get(link.destination)?.map((pair) => pair.destination);
  const outside = (links) => links.filter((link) => !homes.has(link.source));
  const intoHomes = (link) => homesOf(link)?.map((destination) => ({ ...link, destination, chart: link.destination })) ?? [link];

  const paged = [...charts.keys(), ...new Set(shownOn.map((pair) => pair.source))].filter((mcon) => !cards.get(mcon).isGone);
  const pages = await askEach("lineageNode", paged.map((asset) => ({ asset, asOf: cards.asOf })), "properties { propertyName propertyValue }");
  return {
    charts,
    foldedCharts: new Set(homes.keys()),
    urls: new Map(paged.map((mcon, index) => [mcon, pages[index] && urlOf(pages[index])])),
    arrows: [...new Map(outside(pairs).flatMap(intoHomes).map((pair) => [pairKey(pair), pair])).values()],
    links: outside(trace?.links ?? []).flatMap(intoHomes),
  };
}
