// The side panel for a tag's flow.

import { counted, html, quiet, section } from "../dom.js";
import { columnNamer, namer } from "../names.js";
import { link } from "../view.js";
import { cardButton } from "./parts.js";

export function flowPanel(scene, view, camera) {
  const { starts, places, untraced } = scene.trace;
  const doubtful = [...scene.cards.values()].filter((node) => untraced.has(node.mcon));
  const nameOf = namer([...places.map((place) => place.node), ...doubtful]);

  function lines(some) {
    return [...Map.groupBy(some, (place) => place.node.mcon).values()].map((own) => {
      const [{ node }] = own;
      const names = [...new Set(own.map((place) => place.columnName).filter(Boolean))];
      return cardButton(node, nameOf(node), scene, camera, html("small", {}, names.map(columnNamer(node, names)).join(", ")));
    });
  }
  const reached = lines(places.slice(starts.length));
  return [
    html("h2", { tabindex: -1 }, `Where ${view.tag} flows`),
    html("div", { class: "actions" }, link({ report: "flows", tag: view.tag }, { class: "button" }, "Open the report")),
    section(counted(starts.length, "tagged column"), lines(starts)),
    section(`It reaches ${counted(reached.length, "asset")}`, reached),
    untraced.size > 0 && section(`It may go on to ${counted(untraced.size, "asset")}`, [
      quiet("Their column lineage is missing or incomplete."),
      doubtful.map((node) => cardButton(node, nameOf(node), scene, camera)),
    ]),
  ];
}
