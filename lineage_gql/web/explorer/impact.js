// The side panel for a change: what it is, and whose assets it hits.

import { query } from "./api.js";
import { heading, section } from "./details.js";
import { actionButton, copy, counted, html } from "./dom.js";
import { asCsv, asMarkdown, download } from "./exports.js";
import { badge, breakable, columnNames, fullName, nameParts, SEVERITIES } from "./kinds.js";
import { loadImpact } from "./scene.js";
import { segments } from "./toolbar.js";
import { change, toggled } from "./view.js";

const CHANGES = { SCHEMA_CHANGE: "Schema change", DELETION: "Deletion", DATA_CHANGE: "Data change" };
const CHIPS_IN_SIGHT = 8;
const NOBODY = "No known owner";

const countOf = (impact, severity) => impact[`${severity.toLowerCase()}Count`];

function byOwner(assets) {
  const groups = new Map();
  for (const asset of assets) {
    for (const owner of asset.owners.length ? asset.owners : [null]) groups.set(owner, [...(groups.get(owner) ?? []), asset]);
  }
  return [...groups].sort(([a], [b]) => (a === null) - (b === null));
}

function hit(asset, reveal) {
  const path = asset.pathNodes.map((node) => nameParts(node).name).join(" → ");
  return html(
    "button",
    { class: "hit", title: fullName(asset), onclick: () => reveal(asset.mcon) },
    html("span", { class: "name" }, breakable(nameParts(asset).name)),
    badge(asset.severity),
    asset.columns.length > 0 && html("small", {}, `Columns: ${asset.columns.join(", ")}`),
    html("small", {}, path),
  );
}

function columnChoices(root, view) {
  const choice = (name) => {
    const onclick = () => change({ column: toggled(view.column, name) }, root.mcon);
    return html("button", { class: "chip", onclick, "aria-pressed": view.column.includes(name), "data-focus": `column:${name}` }, name);
  };
  // A long list scrolls, so there the chosen ones come first.
  const all = columnNames(root);
  const names = [...new Set([...(all.length > CHIPS_IN_SIGHT ? view.column : []), ...all, ...view.column])];
  const hint = view.column.length ? "Columns that change" : "Columns: with none chosen, any may change";
  return names.length > 0 && section(hint, html("div", { class: "chips" }, names.map(choice)));
}

export function impactPanel({ root, impact }, view, reveal) {
  const severities = Object.keys(SEVERITIES).slice(0, view.column.length ? 4 : 2);
  const counts = severities.map((severity) => [severity, `${countOf(impact, severity).toLocaleString("en")} ${severity.toLowerCase()}`]);
  const subject = fullName(root) + (view.column.length ? ` (${view.column.join(", ")})` : "");
  const title = `${CHANGES[view.change]} of ${subject}: ${counts.map(([, text]) => text).join(", ")}`;

  async function whole() {
    if (!impact.truncated) return impact;
    return loadImpact(view, (await query("{ serverLimits { maxPageSize } }")).serverLimits.maxPageSize);
  }
  const cutShort = `Only the worst ${counted(impact.assets.length, "asset")} are listed here. The counts and exports cover more.`;
  return [
    heading(root),
    segments("Change", "change", view, CHANGES),
    columnChoices(root, view),
    html("div", { class: "chips counts", role: "status" }, counts.map(([severity, text]) => badge(severity, text))),
    [...impact.warnings, impact.truncated && cutShort].map((warning) => warning && html("p", { class: "caution" }, warning)),
    html(
      "div",
      { class: "actions" },
      actionButton("Copy Markdown", "Copied", async () => copy(asMarkdown(title, await whole(), location.href))),
      actionButton("Download CSV", "Downloaded", async () => download("impact.csv", asCsv(await whole()))),
    ),
    !impact.assets.length && html("p", {}, "Nothing that is recorded downstream is hit."),
    byOwner(impact.assets).map(([owner, assets]) => section(`${owner ?? NOBODY} (${assets.length})`, assets.map((a) => hit(a, reveal)))),
  ];
}
