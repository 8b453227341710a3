// Search as you type.

import { query } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { summary } from "./kinds.js";
import { explore } from "./view.js";

const PAUSE_MS = 120;
const SHOWN = 12;

export const RESULT = "lineageNodeId objectId objectType displayName warehouseDisplayName";

export function startSearch() {
  const [input, list] = [byId("search"), byId("matches")];
  let [results, active, timer, pending] = [[], 0, null, null];

  function show(message = "") {
    const option = (result, index) =>
      html(
        "li",
        { id: `match-${index}`, class: "summary", role: "option", "aria-selected": index === active, onmousedown: () => choose(result) },
        summary(result),
        html("span", { class: "resource" }, result.warehouseDisplayName),
      );
    fill(list, results.map(option), message && html("li", { class: "quiet", role: "status" }, message));
    list.hidden = !list.children.length;
    input.setAttribute("aria-expanded", !list.hidden);
    input.setAttribute("aria-activedescendant", results.length ? `match-${active}` : "");
    byId(`match-${active}`)?.scrollIntoView({ block: "nearest" });
  }

  function close() {
    clearTimeout(timer);
    [results, pending] = [[], null];
    show();
  }

  function choose(result) {
    input.value = "";
    input.blur();
    explore(result.lineageNodeId);
  }

  async function look() {
    clearTimeout(timer);
    timer = null;
    const text = input.value.trim();
    if (!text) return close();
    const document = `query ($text: String) { search(query: $text, limit: ${SHOWN}) { results { ${RESULT} } } }`;
    const mine = (pending = query(document, { text }));
    const answer = await mine.catch((error) => ({ error }));
    if (pending !== mine) return; // a later key has overtaken it
    [results, active] = [answer.search?.results ?? [], 0];
    show(answer.error?.message ?? (results.length ? "" : "Nothing matches."));
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(look, PAUSE_MS);
  });
  input.addEventListener("blur", close);
  input.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && results.length) {
      event.preventDefault();
      active = (active + step + results.length) % results.length;
      show();
    } else if (event.key === "Escape") close();
    else if (event.key === "Enter") {
      if (timer || !results.length) await look();
      if (results[active]) choose(results[active]);
    }
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.closest("input, select")) return;
    event.preventDefault();
    input.focus();
  });
}
