// What several panels show alike.

import { filteredList } from "../controls.js";
import { html, quiet } from "../dom.js";
import { icon, typeOf } from "../kinds.js";
import { breakable, columnNamer, columnsOf, nameParts } from "../names.js";
import { change, currentView, link } from "../view.js";

const COLUMNS_WITHOUT_A_FILTER = 12;

export function heading(node) {
  const { name, place } = nameParts(node);
  return [html("h2", { tabindex: -1 }, icon(node), name), quiet([typeOf(node), place].filter(Boolean).join(" · "))];
}

/** List a node's columns, with any that the view names and it lacks. `attributesOf` says what each one's button does. */
export function columnList(node, purpose, attributesOf, alsoNamed = []) {
  const known = columnsOf(node);
  const unknown = alsoNamed.filter((name) => !known.some((column) => column.name === name));
  const columns = [...unknown.map((name) => ({ name, tags: [] })), ...known];
  const nameOf = columnNamer(node, columns.map(({ name }) => name));
  const item = ({ name, type, description, tags }) => [
    [name, description, ...tags].join(" "),
    html(
      "li",
      { class: purpose === "trace" ? "column" : "column choice" },
      html("button", { title: [name, description].filter(Boolean).join("\n"), ...attributesOf(name) }, nameOf(name)),
      tags.map((tag) => link({ mode: "flow", tag }, { class: "tag", title: `See where ${tag} flows` }, tag)),
      type && purpose === "trace" && html("small", { class: "type" }, type.toLowerCase()),
      // Where a column is picked, many names in sight help more than a few with their descriptions.
      description && purpose === "trace" && html("small", { class: "note", title: description }, description),
    ),
  ];
  return columns.length > 0 && filteredList(`${purpose}:${node.nodeId}`, "Filter columns", columns.map(item), COLUMNS_WITHOUT_A_FILTER + 1);
}

/** Make a line of a list that goes to an asset's card, and draws and selects the asset if it has none. */
export function cardButton(node, name, { cards, foldedCharts }, camera, ...content) {
  const draw = () => change({ select: node.nodeId, drawn: [...new Set([...currentView().drawn, node.nodeId])] }, node.mcon);
  const onclick = () => (cards.has(node.mcon) && !foldedCharts.has(node.mcon) ? camera.centreOn(node.mcon) : draw());
  return html("button", { class: "hit", onclick, "data-focus": `hit:${node.mcon}` }, html("span", { class: "name" }, breakable(name)), content);
}

/** Make a button that lists one more page of the view's answer. */
export function listMore(page, root) {
  return html("button", { class: "wide", onclick: () => change({ page: String(page + 1) }, root.mcon), "data-focus": "list-more" }, "List more");
}
