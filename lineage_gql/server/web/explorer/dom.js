// Elements are built, never parsed, so a name can only ever be text.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("aria-") ? value != null : value || value === 0) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);
export const fill = (element, ...children) => element.replaceChildren(...present(children));
export const classes = (...names) => names.filter(Boolean).join(" ");
export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);
export const caution = (...content) => html("p", { class: "caution" }, content);
export const quiet = (...content) => html("p", { class: "quiet" }, content);
export const section = (title, ...content) => html("section", {}, html("h3", {}, title), content);

const marked = (attribute, key) => document.querySelector(`[data-${attribute}="${CSS.escape(key)}"]`);

const scrolling = () => [...document.querySelectorAll("[data-scroll]")];
export const scrolled = () => scrolling().map((box) => [box.dataset.scroll, box.scrollTop]);

// After Back, lists fill one by one, so each redraw aims for the remembered places until the user takes over.
let returnedTo = null;
export const returnTo = (places) => (returnedTo = places);
for (const type of ["pointerdown", "wheel", "keydown"]) addEventListener(type, () => returnTo(null), { capture: true, passive: true });

/**
 * Run a redraw, and put back the scrolling of each `data-scroll` and the focus of a `data-focus`.
 * If the control that had the focus is gone, the element that `fallback` finds takes it.
 */
export function keepingPlace(redraw, fallback) {
  const focused = document.activeElement;
  const { selectionStart, selectionEnd } = focused;
  const places = returnedTo ?? scrolled();
  redraw();
  for (const box of scrolling()) box.scrollTop = new Map(places).get(box.dataset.scroll) ?? 0;
  if (focused === document.body || (focused === document.activeElement && focused.checkVisibility())) return;
  const heir = focused.dataset.focus && marked("focus", focused.dataset.focus);
  if (!heir?.checkVisibility()) return fallback()?.focus({ preventScroll: true });
  heir.focus({ preventScroll: true });
  if (selectionStart != null) heir.setSelectionRange(selectionStart, selectionEnd);
}

/** Link to a page of another tool. A producer gives the address, so only a web page's becomes a link. */
export const outside = (url, attributes, ...content) =>
  /^https?:\/\//i.test(url) && html("a", { ...attributes, href: url, target: "_blank", rel: "noreferrer" }, content);

/** A button that does something slow, and says for a moment how it went. */
export function actionButton(label, done, action) {
  async function onclick({ currentTarget: button }) {
    button.textContent = await action().then(() => done, (error) => `Failed: ${error.message}`);
    setTimeout(() => (button.textContent = label), 2500);
  }
  return html("button", { onclick, "aria-live": "polite", "data-focus": label }, label);
}

export async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Plain HTTP has no clipboard API.
  const focused = document.activeElement;
  const box = document.body.appendChild(html("textarea", {}, text));
  box.select();
  const isCopied = document.execCommand("copy");
  box.remove();
  focused.focus();
  if (!isCopied) throw new Error("the browser would not copy it");
}
