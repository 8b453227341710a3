// What the pages of lists show alike.

import { pager } from "../controls.js";
import { html } from "../dom.js";
import { link, pageNumber } from "../view.js";

export const title = (...content) => html("h1", { tabindex: -1 }, content);

/** Return the arguments that ask for the view's page. */
export const pageOf = (view, limit) => ({ limit, offset: (pageNumber(view) - 1) * limit });

export function pageLinks(view, { offset }, shown, { total, hasNextPage }) {
  const step = (pages, label) => link({ ...view, page: String(pageNumber(view) + pages) }, { class: "button", "data-focus": `page:${label}` }, label);
  return pager({ offset, shown, total, hasNextPage }, step);
}
