// The side panel for a column's trace or a tag's flow: all that it reaches, whether it is drawn or not.

import { loadedList } from "../controls.js";
import { counted, html, quiet, section } from "../dom.js";
import { isDashboard, typeOf } from "../kinds.js";
import { columnNamer, namer, shortName } from "../names.js";
import { link } from "../view.js";
import { cardButton } from "./parts.js";

const PAGE_SIZE = 50;

/** Return a line for each asset of some places, with its columns. */
function linesOf(places, nameOf) {
  return [...Map.groupBy(places, (place) => place.node.mcon).values()].map((own) => {
    const [{ node }] = own;
    const names = [...new Set(own.map((place) => place.columnName).filter(Boolean))];
    const columns = names.map(columnNamer(node, names)).join(", ");
    return { node, name: nameOf(node), detail: [typeOf(node), columns].filter(Boolean).join(" · ") };
  });
}

export function tracePanel(scene, view, camera) {
  const { starts, places, untraced, beyond = [] } = scene.trace;
  const nameOf = namer([...places.map((place) => place.node), ...untraced.values(), ...beyond]);
  const button = ({ node, name, detail }) => cardButton(node, name, scene, camera, html("small", {}, detail));

  /** A short list is whole. A long one has pages and a filter. */
  function part(key, title, lines, ...lead) {
    async function load({ limit, offset }, text) {
      const found = lines.filter(({ name, detail }) => `${name} ${detail}`.toLowerCase().includes(text.toLowerCase()));
      return { rows: found.slice(offset, offset + limit).map(button), total: found.length, hasNextPage: offset + limit < found.length };
    }
    const paged = () => loadedList(`${key}:${starts[0].node.nodeId}`, { load, pageSize: PAGE_SIZE, filterLabel: "Filter by name", whenEmpty: "Nothing matches." });
    return lines.length > 0 && section(title(counted(lines.length, "asset")), lead, lines.length > PAGE_SIZE ? paged() : lines.map(button));
  }

  const reached = places.slice(starts.length);
  const above = linesOf(reached.filter((place) => place.isUpstream).sort((a, b) => b.depth - a.depth), nameOf);
  const below = linesOf(reached.filter((place) => !place.isUpstream).sort((a, b) => a.depth - b.depth), nameOf);
  if (below.length > PAGE_SIZE) below.sort((a, b) => isDashboard(b.node) - isDashboard(a.node));
  const doubtful = linesOf([...untraced.values(), ...beyond].map((node) => ({ node })), nameOf);
  const [{ node, columnName }] = starts;
  return [
    html("h2", { tabindex: -1 }, scene.isFlow ? `Where ${view.tag} flows` : `${shortName(node)}.${columnNamer(node, [columnName])(columnName)}`),
    html(
      "div",
      { class: "actions" },
      scene.isFlow
        ? link({ report: "flows", tag: view.tag }, { class: "button" }, "Open the report")
        : link({ asset: node.nodeId, mode: "impact", column: [columnName] }, { class: "button" }, "What would break?"),
    ),
    scene.isFlow && part("tagged", () => counted(starts.length, "tagged column"), linesOf(starts, nameOf)),
    part("above", (assets) => `It comes through ${assets}`, above),
    part("below", (assets) => `It reaches ${assets}`, below) || quiet("It is not known to reach any other asset."),
    part("untraced", (assets) => `It may ${scene.isFlow ? "go on to" : "also pass through"} ${assets}`, doubtful, quiet("Column lineage is missing or incomplete on the way.")),
  ];
}
