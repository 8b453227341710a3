// The side panel for a change: what it is, and whose assets it hits.

import { segments } from "../controls.js";
import { actionButton, caution, copy, counted, html, number, quiet, section, sentence } from "../dom.js";
import { badge } from "../kinds.js";
import { columnNamer, fullName, namer, shortName } from "../names.js";
import { loadImpact, pathNames, pathOf, unknownColumnsSentence } from "../scene/impact.js";
import { absolute, inPlainWords } from "../times.js";
import { currentView, pageNumber, toggle } from "../view.js";
import { asCsv, asMarkdown, download } from "./exports.js";
import { goneNotice } from "../pages/failure.js";
import { cardButton, columnList, heading, listMore } from "./parts.js";

const CHANGES = { SCHEMA_CHANGE: "Schema change", DELETION: "Deletion", TYPE_CHANGE: "Type change", DATA_CHANGE: "Data change" };
const NAMES_IN_A_PATH = 8;
const REASONS_IN_SIGHT = 3;
const TESTS_IN_SIGHT = 5; // more would push the assets out of it

/** Return each severity with its count in words. Of a column that nothing names, a count of none would be a verdict. */
function countsOf(impact, view) {
  const severities = ["BREAKING", "AFFECTED", ...(view.column.length ? ["POSSIBLE"] : [])];
  const counts = [...severities, ...(view.column.length && impact.canClear ? ["UNAFFECTED"] : [])]
    .map((severity) => [severity, impact[`${severity.toLowerCase()}Count`]])
    .filter(([, count]) => count || impact.canClear);
  const worded = counts.map(([severity, count]) => [severity, `${number(count)} ${severity.toLowerCase()}`]);
  const { tests, collapsedSeverity: collapsed } = impact;
  return [
    ...(tests.length ? [["BREAKING", `${counted(tests.length, "test")} would fail`]] : []),
    ...worded,
    ...(collapsed ? [[collapsed, `${collapsed.toLowerCase()} in what a rule collapses`]] : []),
  ];
}

function columnChoices(root, view) {
  const choosing = (name) => ({
    onclick: () => toggle("column", name, root.mcon),
    "aria-pressed": view.column.includes(name),
    "data-focus": `column:${name}`,
  });
  const columns = columnList(root, "impact", choosing, view.column);
  const chosen = view.column.length ? `Chosen: ${view.column.join(", ")}` : "With none chosen, any may change.";
  return columns && section("Columns that change", columns, html("small", { class: "chosen" }, chosen));
}

function headline(impact, view) {
  const subject = fullName(impact.roots[0]) + (view.column.length ? ` (${view.column.join(", ")})` : "") + (view.at && ` as of ${absolute(view.at)}`);
  const verdict = [
    ...countsOf(impact, view).map(([, text]) => text),
    impact.unknownColumns.length > 0 && `no verdict on ${impact.unknownColumns.join(", ")}`,
    impact.notJudged.length > 0 && `${number(impact.notJudged.length)} not judged`,
  ];
  return `${CHANGES[view.change]} of ${subject}: ${verdict.filter(Boolean).join(", ")}`;
}

/** An export asks again, since the URL may hold a newer question than the one that is on the screen. */
function exportButtons() {
  async function copyMarkdown() {
    const [view, url] = [currentView(), location.href];
    const impact = await loadImpact(view);
    await copy(asMarkdown(headline(impact, view), impact, url));
  }
  return html(
    "div",
    { class: "actions" },
    actionButton("Copy Markdown", "Copied", copyMarkdown),
    actionButton("Download CSV", "Downloaded", async () => download("impact.csv", asCsv(await loadImpact(currentView())))),
  );
}

function ownerSections(scene, camera) {
  const { impact } = scene;
  const nameOf = namer(impact.nodes.values());
  function hit(asset) {
    const path = pathNames(impact, asset, nameOf);
    if (path.length > NAMES_IN_A_PATH) path.splice(2, path.length - NAMES_IN_A_PATH + 1, "…");
    const columns = asset.columns.map(columnNamer(asset.node, asset.columns)).join(", ");
    const parent = impact.nodes.get(pathOf(impact, asset).at(-2));
    const reason = parent && nameOf(parent) === shortName(parent) ? asset.reason.replace(fullName(parent), () => nameOf(parent)) : asset.reason;
    const lines = [sentence(reason), columns && `Columns: ${columns}`, path.join(" → ")].filter(Boolean);
    return cardButton(asset.node, nameOf(asset.node), scene, camera, badge(asset.severity), lines.map((line) => html("small", {}, line)));
  }
  const owned = impact.assets.flatMap((asset) => (asset.owners.length ? asset.owners : [null]).map((owner) => ({ owner, asset })));
  const listedOf = Map.groupBy(owned, ({ owner }) => owner);
  return impact.owners.map(({ owner, assetCount }) => {
    const listed = listedOf.get(owner) ?? [];
    const unlisted = assetCount > listed.length && quiet(`${counted(assetCount - listed.length, "asset")} not listed here.`);
    return section(`${owner ?? "No known owner"} (${number(assetCount)})`, listed.map(({ asset }) => hit(asset)), unlisted);
  });
}

function testSection(scene, camera) {
  const { tests } = scene.impact;
  const line = ({ node, name, reason, file }) =>
    cardButton(node, name, scene, camera, badge("BREAKING"), html("small", {}, sentence(reason)), file && html("small", {}, file));
  const title = html("summary", { "data-focus": "tests" }, `${counted(tests.length, "test")} would fail to run`);
  return tests.length > 0 && html("details", { class: "tests", open: tests.length <= TESTS_IN_SIGHT }, title, tests.map(line));
}

function notJudged({ notJudged: reasons }) {
  const more = reasons.length > REASONS_IN_SIGHT ? `; and ${number(reasons.length - REASONS_IN_SIGHT)} more, which the exports list` : "";
  return reasons.length > 0 && caution(`Not judged, so this may not be safe: ${reasons.slice(0, REASONS_IN_SIGHT).map(inPlainWords).join("; ")}${more}.`);
}

export function impactPanel(scene, view, camera) {
  const { root, impact } = scene;
  const counts = countsOf(impact, view);
  const isClear = impact.canClear && !impact.unjudged.length && !impact.assets.length && !impact.tests.length && !impact.collapsedSeverity;
  return [
    heading(root),
    segments("Change", "change", view, CHANGES),
    columnChoices(root, view),
    impact.goneSince && goneNotice(view.column.length ? "A chosen column" : shortName(root), impact.goneSince, view),
    !impact.goneSince && impact.unknownColumns.length > 0 && caution(unknownColumnsSentence(impact, shortName)),
    notJudged(impact),
    html("div", { class: "chips counts", role: "status" }, counts.map(([severity, text]) => badge(severity, text))),
    impact.hasNextPage && caution(`Only the worst ${counted(impact.assets.length, "asset")} are listed here. The counts and exports cover all.`),
    exportButtons(),
    isClear && html("p", {}, "Nothing that is recorded downstream is hit."),
    testSection(scene, camera),
    ownerSections(scene, camera),
    impact.hasNextPage && listMore(pageNumber(view), root),
  ];
}
