// Search as you type.

import { ask, PATIENT } from "./api.js";
import { byId, fill, html, number } from "./dom.js";
import { NAMED, qualifiers, summary } from "./names.js";
import { open } from "./view.js";

const PAUSE_MS = 120;
const SHOWN = 12;
const MATCHED = { ALIAS: "dbt id", COLUMN: "column", OWNER: "owner", FILE: "file", TAG: "tag", DESCRIPTION: "says" };

export const FOUND = `assets { matchedBy matches node { ${NAMED} } } hasNextPage`;

/** Describe each asset that a search found, with what matched if that was not its name. */
export function foundSummaries(assets) {
  const qualifierOf = qualifiers(assets.map(({ node }) => node));
  return assets.map(({ node, matchedBy, matches }) => [
    summary(node, qualifierOf.get(node.mcon)),
    html("span", { class: "resource" }, MATCHED[matchedBy] ? `${MATCHED[matchedBy]} ${matches.join(", ")}` : node.resourceName),
  ]);
}

export function startSearch() {
  const [input, list] = [byId("search"), byId("matches")];
  const NOTHING = { text: "", options: [] };
  let [shown, active, timer, latest] = [NOTHING, 0, null, null];

  function show() {
    const option = ({ target, content }, index) => {
      const attributes = { id: `match-${index}`, class: "summary", role: "option", "aria-selected": index === active };
      return html("li", { ...attributes, onmousedown: (event) => choose(target, event) }, content);
    };
    fill(list, shown.options.map(option), shown.message && html("li", { class: "quiet", role: "status" }, shown.message));
    list.hidden = !list.children.length;
    input.setAttribute("aria-expanded", !list.hidden);
    input.setAttribute("aria-activedescendant", shown.options.length ? `match-${active}` : "");
    byId(`match-${active}`)?.scrollIntoView({ block: "nearest" });
  }

  function close() {
    clearTimeout(timer);
    [shown, latest] = [NOTHING, null];
    show();
  }

  function choose(target, event) {
    event.preventDefault();
    input.value = "";
    close();
    // Out of the box, so that the arrow keys are free. A redraw that hides this part hands the focus on.
    [...document.querySelectorAll("#viewport, h1")].find((element) => element.checkVisibility())?.focus();
    open(target);
  }

  async function look() {
    clearTimeout(timer);
    const text = input.value.trim();
    if (!text) return close();
    const mine = (latest = ask("findAssets", { query: text, limit: SHOWN }, FOUND));
    const { assets = [], hasNextPage, error } = await mine.catch((error) => ({ error }));
    if (latest !== mine) return; // a later key has overtaken it
    const options = foundSummaries(assets).map((content, index) => ({ target: { asset: assets[index].node.nodeId }, content }));
    [shown, active] = [{ text, options, message: error?.message ?? (assets.length ? "" : "Nothing matches.") }, 0];
    if (hasNextPage) options.push({ target: { find: text }, content: seeAll(text) });
    show();
  }

  /** Make the way to all matches. Counting them can be slow, so the count comes later. */
  function seeAll(text) {
    const label = html("span", { class: "all" }, "See all matches");
    const withTotal = ({ total }) => (label.textContent = `${SHOWN} of ${number(total)} matches. See all`);
    ask("findAssets", { query: text, limit: 0 }, "total", PATIENT).then(withTotal, () => {});
    return label;
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(look, PAUSE_MS);
  });
  input.addEventListener("blur", close);
  input.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && shown.options.length) {
      event.preventDefault();
      active = (active + step + shown.options.length) % shown.options.length;
      show();
    } else if (event.key === "Escape") close();
    else if (event.key === "Enter") {
      const text = input.value.trim();
      if (shown.text !== text) await look();
      if (shown.text === text && shown.options[active]) choose(shown.options[active].target, event);
    }
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.closest("input, select")) return;
    event.preventDefault();
    input.focus();
  });
}
