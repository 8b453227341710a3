// Controls that several parts of the page use.

import { fill, html, keepingPlace, number, quiet } from "./dom.js";
import { change, currentView, note } from "./view.js";

const TYPING_PAUSE_MS = 150;

// By key, so that a redraw finds each control as the user left it.
const typed = new Map();
const lists = new Map(); // the last of each kind

/** Return what a list is filtered by. The filter that was typed last is in the URL. */
function typedInto(key) {
  const { filter } = currentView();
  return filter.startsWith(`${key} `) ? filter.slice(key.length + 1) : (typed.get(key) ?? "");
}

export function segments(label, name, view, choices, alsoChanged = () => ({})) {
  const button = ([value, text]) => {
    const onclick = () => change({ [name]: value, ...alsoChanged(value) });
    return html("button", { onclick, "aria-pressed": view[name] === value, "data-focus": `${name}:${value}` }, text);
  };
  return html("span", { class: "segments", role: "group", "aria-label": label }, Object.entries(choices).map(button));
}

function filterBox(key, label, onchange) {
  function oninput({ target }) {
    typed.set(key, target.value);
    note({ filter: target.value && `${key} ${target.value}` });
    onchange();
  }
  const attributes = { type: "search", class: "filter", placeholder: label, "aria-label": label, "data-focus": `filter:${key}` };
  return html("input", { ...attributes, value: typedInto(key), oninput });
}

/** Make a list that scrolls by itself, with a filter if it is long. Each item is its text and its element. */
export function filteredList(key, label, items, longFrom) {
  const none = quiet("Nothing matches.");
  function apply() {
    const words = typedInto(key).toLowerCase().split(/\s+/);
    for (const [text, element] of items) element.hidden = !words.every((word) => text.toLowerCase().includes(word));
    none.hidden = items.some(([, element]) => !element.hidden);
  }
  const isLong = items.length >= longFrom;
  if (isLong) apply();
  const list = html("ul", { class: "scrolling", "data-scroll": key }, items.map(([, element]) => element));
  return isLong ? [filterBox(key, label, apply), list, none] : list;
}

/** Say which items a page shows. `step` makes the control that goes a page back or on, given -1 or 1. */
export function pager({ offset, shown, total, hasNextPage }, step) {
  if (!offset && !hasNextPage) return null;
  const range = shown ? `${number(offset + 1)}–${number(offset + shown)}` : "None";
  return html(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    offset > 0 && step(-1, "Previous"),
    html("span", { role: "status" }, total == null ? range : `${range} of ${number(total)}`),
    hasNextPage && step(1, "Next"),
  );
}

/** A list that loads its own pages. Until a page comes it shows the last, so a redraw does not move it. */
class LoadedList {
  #offset = 0;
  #latest = null;
  #timer = null;
  #content = html("div", { tabindex: -1 }, quiet("Loading…"));

  constructor(key, filterLabel) {
    this.key = key;
    this.element = html("div", {}, filterLabel && filterBox(key, filterLabel, () => this.#refilter()), this.#content);
  }

  #refilter() {
    this.#offset = 0;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.show(this.source), TYPING_PAUSE_MS);
  }

  async show(source) {
    this.source = source;
    const page = { limit: source.pageSize, offset: this.#offset };
    const mine = (this.#latest = source.load(page, typedInto(this.key).trim()));
    const content = await mine.then(
      (found) => this.#page(found, page),
      (error) => html("p", { class: "alarm", role: "alert" }, error.message),
    );
    if (mine === this.#latest) keepingPlace(() => fill(this.#content, content), () => this.#content);
  }

  #page({ rows, notes, ...paging }, { limit, offset }) {
    const step = (pages, label) => {
      const onclick = () => {
        this.#offset = Math.max(0, offset + pages * limit);
        this.show(this.source);
      };
      return html("button", { onclick, "data-focus": `page:${label}` }, label);
    };
    return [notes, pager({ ...paging, offset, shown: rows.length }, step), rows.length ? rows : quiet(this.source.whenEmpty)];
  }
}

/** Show the list that a source loads. Its `load(page, text)` gives `rows`, `notes`, `total` and `hasNextPage`. */
export function loadedList(key, source) {
  const [kind] = key.split(":");
  if (lists.get(kind)?.key !== key) lists.set(kind, new LoadedList(key, source.filterLabel));
  lists.get(kind).show(source);
  return lists.get(kind).element;
}
