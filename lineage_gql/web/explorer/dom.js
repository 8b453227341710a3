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
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Run a redraw, and give the focus back to the control that had it. */
export function keepingFocus(redraw) {
  const key = document.activeElement?.dataset.focus;
  redraw();
  if (key) document.querySelector(`[data-focus="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** A button that does something slow, and says for a moment how it went. */
export function actionButton(label, done, action) {
  async function onclick({ currentTarget: button }) {
    button.textContent = await action().then(() => done, (error) => `Failed: ${error.message}`);
    setTimeout(() => (button.textContent = label), 2500);
  }
  return html("button", { onclick, "aria-live": "polite" }, label);
}

export async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Plain HTTP has no clipboard API.
  const box = document.body.appendChild(html("textarea", {}, text));
  box.select();
  document.execCommand("copy");
  box.remove();
}
