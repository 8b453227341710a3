// What is shown lives in the URL, so links, reload and Back all work.

import { html, scrolled } from "./dom.js";
import { readTime } from "./times.js";

export const DEPTHS = ["1", "2", "3", "4", "6", "all"];

const DEFAULTS = {
  // The pages of lists.
  report: "",
  find: "",
  resource: "",
  database: "",
  schema: "",
  type: "",
  owner: "",
  tag: "",
  columnTag: "",
  page: "1",
  check: "",
  cause: "", // the change of a check whose effects alone are shown
  filter: "", // a list's key, a space, and what was typed into its filter
  // The graph.
  asset: "",
  direction: "both",
  depth: "2",
  mode: "lineage",
  change: "SCHEMA_CHANGE",
  column: [], // those that change, or the one that is wrong
  at: "", // the moment shown; empty: now
  since: "", // the moment to compare with, or when the asset was last right
  select: "",
  tab: "about",
  reach: "neighbours", // of the tabs that list what is upstream or downstream
  open: [],
  trace: "", // nodeId:column
  follow: "values",
  more: [], // direction:nodeId, once for each click
  unfold: [], // the dashboards whose charts have cards of their own
  drawn: [], // picked from a list
  route: [], // nodeId:nodeId, from upstream to downstream
};
const CHOICES = {
  report: ["critical", "coverage", "unused", "flows"],
  direction: ["upstream", "both", "downstream"],
  depth: DEPTHS,
  mode: ["lineage", "impact", "why", "flow"],
  change: ["SCHEMA_CHANGE", "DELETION", "TYPE_CHANGE", "DATA_CHANGE"],
  tab: ["about", "upstream", "downstream", "changes", "runs"],
  reach: ["neighbours", "all"],
  follow: ["values", "rows"],
};

let hasJustAddedStep = false;

export function currentView() {
  // In a URL a plus is a space, but not in an MCON that someone pasted there.
  const query = new URLSearchParams(location.search.replace(/=MCON\+\+[^&]*/g, (pasted) => pasted.replaceAll("+", "%2B")));
  const read = ([name, fallback]) => {
    const value = Array.isArray(fallback) ? query.getAll(name) : (query.get(name) ?? fallback);
    if (["at", "since"].includes(name) && value) return [name, readTime(value) ?? value];
    return [name, CHOICES[name]?.includes(value) === false ? fallback : value];
  };
  return Object.fromEntries(Object.entries(DEFAULTS).map(read));
}

export const pageNumber = (view) => Math.max(1, Math.min(10_000, parseInt(view.page) || 1));

function urlOf(view) {
  const pairs = Object.entries(view).flatMap(([name, value]) => [value].flat().map((item) => [name, item]));
  const query = new URLSearchParams(pairs.filter(([name, value]) => value !== DEFAULTS[name]));
  return query.size ? `?${query}` : "./";
}

/** Keep in this step of the history how far each box is scrolled, for Back and for a reload. */
export const rememberScrolling = () => history.replaceState({ scrolled: scrolled() }, "");

/** Put something into the URL that is on the screen already. */
export const note = (changes) => history.replaceState(history.state, "", urlOf({ ...currentView(), ...changes }));

function visit(view, anchor, { replace = false } = {}) {
  hasJustAddedStep = !replace && urlOf(view) !== urlOf(currentView());
  rememberScrolling();
  history[hasJustAddedStep ? "pushState" : "replaceState"](null, "", urlOf(view));
  dispatchEvent(new CustomEvent("viewchange", { detail: { anchor } }));
}

/** Change part of the view. The anchor is the node that should stay where it is on the screen. */
export const change = (changes, anchor) => visit({ ...currentView(), ...changes }, anchor);

// These read the URL, not the view that was drawn, which lacks any click that is still loading.
export const append = (name, item, anchor) => change({ [name]: [...currentView()[name], item] }, anchor);

export function toggle(name, item, anchor) {
  const list = currentView()[name];
  change({ [name]: list.includes(item) ? list.filter((other) => other !== item) : [...list, item] }, anchor);
}

/** Make a fresh view. One of an asset keeps how far, and when, the user is looking. */
function fresh(changes) {
  const { direction, depth, at, since, mode } = currentView();
  const moments = changes.asset && mode !== "why" && { at, since };
  return { ...DEFAULTS, direction, depth, ...moments, ...changes };
}

export const open = (changes) => visit(fresh(changes));

/** Explore from an asset in place of what the last click did, so that a double-click is one step of Back. */
export const exploreInstead = (asset) => visit(fresh({ asset }), null, { replace: hasJustAddedStep });

/** Make a link to a fresh view, which also opens in a new tab. */
export function link(changes, attributes, ...children) {
  function onclick(event) {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    open(changes);
  }
  return html("a", { href: urlOf(fresh(changes)), onclick, ...attributes }, children);
}

export function splitAtColon(text) {
  const [first, ...rest] = text.split(":");
  return [first, rest.join(":")];
}
