// What nodes and columns are called, and how those with one name are told apart.

import { html } from "./dom.js";
import { icon, kindOf, typeOf } from "./kinds.js";

export const NAMED = "mcon nodeId objectId objectType tableType displayName resourceName";

const RELATIONS = new Set(["table", "view", "external", "wildcard_table"]);
const SQL_FILES = new Set(["script", "unread_sql"]);

export const fullName = (node) => (RELATIONS.has(node.objectType) ? node.objectId.replace(":", ".") : node.displayName);
export const shortName = (node) => nameParts(node).name;

/** Return the bare name of a relation or a script, and where it lives; anything else has only its name. */
export function nameParts(node) {
  const file = SQL_FILES.has(node.objectType) && node.displayName.match(/^(unread SQL in )?(.+)[/\\](.+)$/);
  if (file) return { name: (file[1] ?? "") + file[3], place: file[2] };
  if (!RELATIONS.has(node.objectType)) return { name: node.displayName, place: "" };
  const parts = node.objectId.split(/[:.]/);
  const bare = parts.pop();
  return { name: node.displayName === node.objectId ? bare : node.displayName, place: parts.join(".") };
}

/** Map each text to its shortest ending, cut at a joint, that none of the others has. */
function shortestEndings(texts, joint) {
  const endingsOf = (text) => text.split(joint).map((_, index, parts) => parts.slice(index).join("")).reverse();
  const endings = [...new Set(texts)].map((text) => [text, endingsOf(text)]);
  const sharing = Map.groupBy(endings.flatMap(([, own]) => own), (ending) => ending);
  return new Map(endings.map(([text, own]) => [text, own.find((ending) => sharing.get(ending).length === 1) ?? text]));
}

/** Map the MCON of each node that shares its name with another to what tells it from them. */
export function qualifiers(nodes, nameOf = shortName) {
  const distinct = new Map([...nodes].map((node) => [node.mcon, node])).values();
  const groups = [...Map.groupBy(distinct, nameOf).values()].filter((group) => group.length > 1);
  return new Map(groups.flatMap(qualified));
}

function qualified(namesakes) {
  const ids = shortestEndings(namesakes.map((node) => node.objectId), /(?<=[/:])/);
  const traits = [(node) => nameParts(node).place, (node) => node.resourceName, typeOf, (node) => ids.get(node.objectId)];
  const kinds = (chosen) => new Set(namesakes.map((node) => chosen.map((trait) => trait(node)).join("\n"))).size;
  const telling = traits.reduce((chosen, trait) => (kinds([...chosen, trait]) > kinds(chosen) ? [...chosen, trait] : chosen), []);
  return namesakes.map((node) => [node.mcon, telling.map((trait) => trait(node)).filter(Boolean).join(" · ") || typeOf(node)]);
}

/** Return a function that gives each of these nodes a name that no other of them has. */
export function namer(nodes, nameOf = shortName) {
  const added = qualifiers(nodes, nameOf);
  return (node) => nameOf(node) + (added.has(node.mcon) ? ` (${added.get(node.mcon)})` : "");
}

/** Let a long name wrap at its joints, since such names differ at their ends. */
export const breakable = (name) => name.split(/(?<=[_./])(?![_./])/).map((part) => [part, html("wbr")]);

export function summary(node, qualifier = "") {
  const { name, place } = nameParts(node);
  const usual = [typeOf(node), place].filter((part) => part && !qualifier.split(" · ").includes(part));
  const where = [qualifier && html("b", {}, qualifier), usual.map((part, index) => (qualifier || index ? ` · ${part}` : part))];
  return [icon(node), html("span", { class: "name" }, breakable(name)), html("span", { class: "where" }, where)];
}

export const urlOf = (node) => node.properties.find((property) => property.propertyName === "url")?.propertyValue;

/** Return the declared columns, else those that mappings name. */
export const columnsOf = (node) => (node.columns.length ? node.columns : node.mappedColumns.map((name) => ({ name, tags: [] })));

/** Return a function that names a node's columns. A job's begin with their output's name, which is left out where it can be. */
export function columnNamer(node, names) {
  if (kindOf(node).name !== "job") return (name) => name;
  const endings = shortestEndings(names, /(?<=[./])/);
  return (name) => (endings.get(name) ?? name).replace(/\*$/, "(rows)");
}
