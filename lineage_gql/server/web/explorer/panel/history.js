// Changes and runs in the side panel: a node's own, a comparison's, and the suspects of why.

import { ask } from "../api.js";
import { loadedList } from "../controls.js";
import { byId, caution, counted, fill, html, number, outside, quiet, section, sentence } from "../dom.js";
import { badge } from "../kinds.js";
import { namer } from "../names.js";
import { CHANGE, RUN } from "../scene/history.js";
import { absolute, daysAgo, relative } from "../times.js";
import { change, currentView, pageNumber } from "../view.js";
import { cardButton, columnList, heading, listMore } from "./parts.js";

const PAGE_SIZE = 20;
const DIFF_STYLES = { "+": "added", "-": "removed", "@": "place" };
const RUN_KINDS = { RUN: "Run", TEST: "Test", FRESHNESS: "Freshness", UNKNOWN: "Results overwritten" };
const DAYS_OFFERED = [1, 3, 7, 30];

const entry = (...content) => html("article", { class: "entry" }, content);

/** Show a difference, with a way to give it the window's width, since SQL's lines are longer than the panel's. */
function diff(text) {
  const lines = () => html("pre", { class: "diff", tabindex: 0 }, text.trimEnd().split("\n").map((line) => html("span", { class: DIFF_STYLES[line[0]] }, `${line}\n`)));
  function enlarge() {
    fill(byId("enlarged"), lines());
    byId("difference").showModal();
  }
  return [lines(), html("button", { class: "chip", onclick: enlarge }, "Enlarge")];
}

function changeFacts({ at, producer, key, label, author, diff: text }) {
  const writer = [label, producer, author ? `by ${author}` : key && `key ${key}`].filter(Boolean);
  return [html("small", {}, relative(at), writer.map((part) => ` · ${part}`)), text && diff(text)];
}

function runFacts({ startedAt, endedAt, error, url }) {
  const seconds = startedAt && endedAt && Math.round((new Date(endedAt) - new Date(startedAt)) / 1000);
  const took = seconds > 0 && ` · took ${seconds < 120 ? `${seconds} s` : `${number(Math.round(seconds / 60))} min`}`;
  const log = outside(url, {}, "Open");
  const time = endedAt ?? startedAt;
  return [html("small", {}, time && relative(time), took, log && [" · ", log]), error && html("pre", { class: "error" }, error)];
}

export function changeList(node, _scene, view) {
  async function load(page) {
    const call = { asset: node.mcon, until: view.at, ...page };
    const found = await ask("lineageChanges", call, `changes { ${CHANGE} } totalChanges hasNextPage warnings`);
    const nameOf = namer(found.changes.map((one) => one.node));
    // A change to an edge out of it is told of the reader.
    const words = (one) => (one.node.mcon === node.mcon ? sentence(one.summary) : `${nameOf(one.node)} ${one.summary}`);
    return {
      rows: found.changes.map((one) => entry(html("b", {}, words(one)), changeFacts(one))),
      notes: found.warnings.map((warning) => caution(warning)),
      total: found.totalChanges,
      hasNextPage: found.hasNextPage,
    };
  }
  return loadedList(`changes:${view.at}:${node.mcon}`, { load, pageSize: PAGE_SIZE, whenEmpty: "No change is recorded." });
}

export function runList(node) {
  async function load({ limit, offset }) {
    const selection = `runs(limit: ${limit}, offset: ${offset}) { runs { ${RUN} } hasNextPage }`;
    const { runs, hasNextPage } = (await ask("lineageNode", { asset: node.mcon, asOf: node.asOf }, selection))?.runs ?? { runs: [] };
    const title = (run) => [RUN_KINDS[run.kind], run.kind === "TEST" && run.name].filter(Boolean).join(" ");
    return { rows: runs.map((run) => entry(html("b", {}, title(run), " ", badge(run.state)), runFacts(run))), hasNextPage };
  }
  return loadedList(`runs:${node.asOf}:${node.mcon}`, { load, pageSize: PAGE_SIZE, whenEmpty: "No run is recorded." });
}

export function comparisonPanel(scene, view, camera) {
  const { changes } = scene.comparison;
  const nameOf = namer(changes.map((one) => one.node));
  const item = (one) => entry(cardButton(one.node, nameOf(one.node), scene, camera), html("p", {}, sentence(one.summary)), changeFacts(one));
  const span = `since ${absolute(view.since)}${view.at && `, until ${absolute(view.at)}`}`;
  return [heading(scene.root), section(`${counted(changes.length, "change")} ${span}, at any depth`, changes.map(item))];
}

export function whyPanel(scene, view, camera) {
  const { root, why } = scene;
  const nameOf = namer(why.suspects.flatMap((suspect) => [suspect.node, ...suspect.pathNodes]));
  const item = (suspect, index) =>
    entry(
      cardButton(suspect.node, nameOf(suspect.node), scene, camera, badge("SUSPECT", `Suspect ${index + 1}`)),
      html("p", {}, sentence(suspect.summary)),
      suspect.change && changeFacts(suspect.change),
      suspect.run && runFacts(suspect.run),
      suspect.lateSource?.isFailing && html("pre", { class: "error" }, suspect.lateSource.lastError),
      html("small", {}, suspect.pathNodes.map(nameOf).join(" → ")),
      html("small", {}, `Owners: ${suspect.owners.join(", ") || "nobody"}`),
      suspect.untracedNode && html("small", {}, `Column lineage runs out at ${nameOf(suspect.untracedNode)}.`),
    );
  const lookBack = (days) => {
    const onclick = () => change({ since: daysAgo(days) });
    return html("button", { class: "chip", onclick, "data-focus": `days:${days}` }, `${counted(days, "day")} ago`);
  };
  const choosing = (name) => ({
    onclick: () => change({ column: currentView().column[0] === name ? [] : [name] }),
    "aria-pressed": view.column[0] === name,
    "data-focus": `column:${name}`,
  });
  const columns = columnList(root, "why", choosing, view.column.slice(0, 1));
  const columnsTitle = view.column.length ? `The column that is wrong: ${view.column[0]}` : "Is one column wrong?";
  return [
    heading(root),
    section(`Last right on ${absolute(why.since)}`, html("div", { class: "chips" }, DAYS_OFFERED.map(lookBack))),
    columns && html("details", { open: view.column.length > 0 }, html("summary", { "data-focus": "why-columns" }, columnsTitle), columns),
    section(`${counted(why.totalSuspects, "suspect")}, the likeliest first`, why.suspects.map(item)),
    !why.totalSuspects && quiet("No change or failed run is recorded upstream since then. The cause may lie in the data itself."),
    why.totalSuspects > why.suspects.length && listMore(pageNumber(view), root),
  ];
}
