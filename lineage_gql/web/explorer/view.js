// What is shown lives in the URL, so links, reload and Back all work.

import { html } from "./dom.js";

export const DEPTHS = ["1", "2", "3", "4", "6", "all"];

const DEFAULTS = {
  type: "", // on the start page
  asset: "",
  direction: "both",
  depth: "2",
  mode: "lineage",
  change: "SCHEMA_CHANGE",
  column: [], // those that change
  select: "",
  open: [],
  trace: "", // nodeId:column
  more: [], // direction:nodeId, once for each click
};
const CHOICES = {
  direction: ["upstream", "both", "downstream"],
  depth: DEPTHS,
  mode: ["lineage", "impact"],
  change: ["SCHEMA_CHANGE", "DELETION", "DATA_CHANGE"],
};

export function currentView() {
  const query = new URLSearchParams(location.search);
  const read = ([name, fallback]) => {
    const value = Array.isArray(fallback) ? query.getAll(name) : (query.get(name) ?? fallback);
    return [name, CHOICES[name]?.includes(value) === false ? fallback : value];
  };
  return Object.fromEntries(Object.entries(DEFAULTS).map(read));
}

function urlOf(view) {
  const pairs = Object.entries(view).flatMap(([name, value]) => [value].flat().map((item) => [name, item]));
  const query = new URLSearchParams(pairs.filter(([name, value]) => value !== DEFAULTS[name]));
  return query.size ? `?${query}` : "./";
}

function visit(view, anchor) {
  history.pushState(null, "", urlOf(view));
  dispatchEvent(new CustomEvent("viewchange", { detail: { anchor } }));
}

/** Change part of the view. The anchor is the node that should stay where it is on the screen. */
export const change = (changes, anchor) => visit({ ...currentView(), ...changes }, anchor);

function around(changes) {
  const { direction, depth } = currentView();
  return { ...DEFAULTS, direction, depth, ...changes };
}

export const explore = (asset) => visit(around({ asset }));

/** A link to a fresh view, which also opens in a new tab. */
export function link(changes, attributes, ...children) {
  function onclick(event) {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    visit(around(changes));
  }
  return html("a", { href: urlOf(around(changes)), onclick, ...attributes }, children);
}

export const toggled = (list, item) => (list.includes(item) ? list.filter((other) => other !== item) : [...list, item]);

export function splitAtColon(text) {
  const [first, ...rest] = text.split(":");
  return [first, rest.join(":")];
}
