// How each kind of node, and each verdict, is marked.

import { html, svg } from "./dom.js";

const KINDS = [
  ["view", /^(view|synonym)$/, "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8ZM8 6.2a1.8 1.8 0 1 0 .01 0"],
  ["table", /table$|^external$|^materialized/, "M2 3h12v10H2ZM2 6.5h12M6.5 6.5V13"],
  ["model", /^(model|ephemeral|function|procedure)$/, "M5.5 4 2 8l3.5 4M10.5 4 14 8l-3.5 4"],
  ["job", /job|task|dag|pipeline|^script$/, "M8 1.5a6.5 6.5 0 1 0 .01 0M6.5 5.5 10.5 8l-4 2.5Z"],
  ["trigger", /^trigger$/, "M9 1.5 3.5 9H8l-1 5.5L12.5 7H8Z"],
  ["unread", /^(unread_sql|unseen_readers)$/, "M5 5.5a3 3 0 1 1 4.5 2.6C8.5 8.7 8 9.2 8 10.5M8 13v.5"],
  ["report", /^dashboard$/, "M2 2.5h12v11H2ZM7 2.5v11M7 8h7"],
  ["report", /^chart$|dashboard|report|analysis|notebook|looker|tableau|power/, "M2 14h12M4 11.5V8M8 11.5v-9M12 11.5V5.5"],
  ["metric", /metric|semantic|^saved_query$|^ml/, "M12.5 3h-9L8 8l-4.5 5h9"],
  ["file", /file|topic|dataset/, "M3.5 1.5h5.5L12.5 5v9.5h-9ZM9 1.5V5h3.5"],
  ["other", /^/, "M8 1.5 14.5 8 8 14.5 1.5 8Z"],
].map(([name, pattern, path]) => ({ name, pattern, path }));

/** Each has a sign as well as a colour, for those who cannot tell the colours apart. */
const MARKS = {
  BREAKING: { sign: "✕", label: "Breaking" },
  AFFECTED: { sign: "▲", label: "Affected" },
  POSSIBLE: { sign: "?", label: "Possible" },
  UNAFFECTED: { sign: "✓", label: "Unaffected" },
  NEW: { sign: "+", label: "New" },
  GONE: { sign: "−", label: "Gone" },
  CHANGED: { sign: "~", label: "Changed" },
  SUSPECT: { sign: "!", label: "Suspect" },
  FAILED: { sign: "✕", label: "Failed" },
  ABORTED: { sign: "✕", label: "Aborted" },
  WARNED: { sign: "▲", label: "Warned" },
  SKIPPED: { sign: "−", label: "Skipped" },
  SUCCEEDED: { sign: "✓", label: "Succeeded" },
  RUNNING: { sign: "…", label: "Running" },
};

const DATASETS = { live: "live dataset", extract: "extracted dataset" };

export const typeOf = (node) => (node.objectType === "dataset" && DATASETS[node.tableType]) || (node.tableType ?? node.objectType);
export const kindOf = (node) => KINDS.find(({ pattern }) => pattern.test(typeOf(node).toLowerCase()));
export const isDashboard = (node) => kindOf(node).name === "report";

export const isChart = (node) => node.objectType === "chart";

export function icon(node) {
  const { name, path } = kindOf(node);
  return svg("svg", { class: `icon kind-${name}`, viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: path }));
}

export function badge(mark, text = MARKS[mark].label) {
  const sign = html("span", { "aria-hidden": true }, MARKS[mark].sign);
  return html("span", { class: `badge ${mark.toLowerCase()}` }, sign, text);
}

/** Make a badge's sign alone, where there is no room for its word. */
export const sign = (mark, text = MARKS[mark].label) => html("span", { class: `sign ${mark.toLowerCase()}`, role: "img", "aria-label": text, title: text }, MARKS[mark].sign);
