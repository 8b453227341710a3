// How a node is named and marked.

import { html, svg } from "./dom.js";

export const NAMED = "mcon objectId objectType displayName";

const RELATIONS = new Set(["table", "view", "external", "wildcard_table"]);
const SOON_MS = 7 * 86_400_000;
const KINDS = [
  ["view", /^view$/, "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8ZM8 6.2a1.8 1.8 0 1 0 .01 0"],
  ["table", /table$|^external$|^materialized/, "M2 3h12v10H2ZM2 6.5h12M6.5 6.5V13"],
  ["model", /^(model|ephemeral|function)$/, "M5.5 4 2 8l3.5 4M10.5 4 14 8l-3.5 4"],
  ["job", /job|task|dag|pipeline/, "M8 1.5a6.5 6.5 0 1 0 .01 0M6.5 5.5 10.5 8l-4 2.5Z"],
  ["report", /dashboard|report|analysis|notebook|looker|tableau|power/, "M2 14h12M4 11.5V8M8 11.5v-9M12 11.5V5.5"],
  ["metric", /metric|semantic|^ml/, "M12.5 3h-9L8 8l-4.5 5h9"],
  ["file", /file|topic|dataset/, "M3.5 1.5h5.5L12.5 5v9.5h-9ZM9 1.5V5h3.5"],
  ["other", /^/, "M8 1.5 14.5 8 8 14.5 1.5 8Z"],
].map(([name, pattern, path]) => ({ name, pattern, path }));

export const SEVERITIES = {
  BREAKING: { sign: "✕", label: "Breaking" },
  AFFECTED: { sign: "▲", label: "Affected" },
  POSSIBLE: { sign: "?", label: "Possible" },
  UNAFFECTED: { sign: "✓", label: "Unaffected" },
};

export const typeOf = (node) => node.tableType ?? node.objectType;
export const kindOf = (node) => KINDS.find(({ pattern }) => pattern.test(typeOf(node).toLowerCase()));

export function icon(node) {
  const { name, path } = kindOf(node);
  return svg("svg", { class: `icon kind-${name}`, viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: path }));
}

export function badge(severity, text = SEVERITIES[severity].label) {
  const sign = html("span", { "aria-hidden": true }, SEVERITIES[severity].sign);
  return html("span", { class: `badge ${severity.toLowerCase()}` }, sign, text);
}

export const fullName = (node) => (RELATIONS.has(node.objectType) ? node.objectId.replace(":", ".") : node.displayName);

/** A relation's bare name and where it lives; anything else by its name. */
export function nameParts(node) {
  if (!RELATIONS.has(node.objectType)) return { name: node.displayName, place: "" };
  const parts = node.objectId.split(/[:.]/);
  const bare = parts.pop();
  return { name: node.displayName === node.objectId ? bare : node.displayName, place: parts.join(".") };
}

/** Long names differ at their ends, so they wrap, at their joints. */
export const breakable = (name) => name.split(/(?<=[_./])(?![_./])/).map((part) => [part, html("wbr")]);

export function summary(node) {
  const { name, place } = nameParts(node);
  const where = [typeOf(node), place].filter(Boolean).join(" · ");
  return [icon(node), html("span", { class: "name" }, breakable(name)), html("span", { class: "where" }, where)];
}

export const isPermanent = (time) => time.startsWith("9999");
export const expiresSoon = (time) => new Date(time) - Date.now() <= SOON_MS;

export function columnNames(node) {
  return node.columns.length ? node.columns.map((column) => column.name) : node.mappedColumns;
}
