// A check's answer as it was published: its changes, and beside them what they break.

import { ask } from "../api.js";
import { caution, counted, html, outside, quiet, section, sentence } from "../dom.js";
import { badge } from "../kinds.js";
import { breakable } from "../names.js";
import { relative } from "../times.js";
import { change, link } from "../view.js";
import { title } from "./parts.js";

const MOST_UNFOLDED = 100; // entries of a section

const keyOf = ({ name, kind, column, detail }) => [name, kind, column, detail].filter(Boolean).join(" ");
const accepted = (found) => found.accepted && html("span", { class: "badge changing" }, "Accepted");
const small = (...parts) => parts.some(Boolean) && html("small", {}, parts.filter(Boolean).join(" · "));
const ownedBy = ({ owners }) => `Owners: ${owners.join(", ") || "nobody"}`;

function changeButton(one, view) {
  const isChosen = view.cause === keyOf(one);
  const attributes = { class: "hit", onclick: () => change({ cause: isChosen ? "" : keyOf(one) }), "aria-pressed": isChosen, "data-focus": keyOf(one) };
  return html("button", attributes, html("span", { class: "name" }, breakable(one.name)), accepted(one), small(sentence(one.summary)), small(one.file));
}

function finding(name, mark, found, ...more) {
  const head = html("header", {}, html("b", {}, name), mark, accepted(found));
  return html("article", { class: "entry" }, head, found.reason && html("p", {}, sentence(found.reason)), more);
}

function assetEntry(asset, charts) {
  const name = asset.mcon ? link({ asset: asset.mcon }, {}, breakable(asset.name)) : breakable(asset.name);
  const page = outside(asset.url, {}, "Open its page");
  const folded = charts.length > 0 && html("details", {}, html("summary", {}, counted(charts.length, "chart")), charts.map((chart) => assetEntry(chart, [])));
  return finding(name, badge(asset.severity), asset, small(asset.objectType, ownedBy(asset), asset.file), page, folded);
}

/** List assets, each chart under those of its dashboards that are among them. */
function assetEntries(assets) {
  const keys = new Set(assets.map((asset) => asset.mcon ?? asset.objectId));
  const pairs = assets.flatMap((chart) => chart.dashboards.filter((key) => keys.has(key)).map((key) => ({ key, chart })));
  const [chartsOf, folded] = [Map.groupBy(pairs, ({ key }) => key), new Set(pairs.map(({ chart }) => chart))];
  const own = (asset) => (chartsOf.get(asset.mcon ?? asset.objectId) ?? []).map(({ chart }) => chart);
  return assets.filter((asset) => !folded.has(asset)).map((asset) => assetEntry(asset, own(asset)));
}

function part(heading, entries) {
  const more = entries.slice(MOST_UNFOLDED);
  return entries.length > 0 && section(heading, entries.slice(0, MOST_UNFOLDED), more.length > 0 && html("details", {}, html("summary", {}, `${more.length} more`), more));
}

function effects(answer, cause) {
  // What does not list all its causes may be this change's too.
  const isCaused = ({ changes, changeCount }) => !cause || !changes?.length || changeCount > changes.length || changes.some((one) => keyOf(one) === cause);
  const [assets, tests, unjudged, refusals, flows] = ["assets", "tests", "unjudged", "refusals", "flows"].map((name) => answer[name].filter(isCaused));
  const [breaking, others] = [true, false].map((breaks) => assets.filter((asset) => (asset.severity === "BREAKING") === breaks));
  const obstacle = (mark, text) => (one) => finding(sentence(one.reason), badge(mark, text), { accepted: one.accepted }, small(one.file));
  const parts = [
    part("Would be refused", refusals.map(obstacle("BREAKING", "Refused"))),
    part("Not judged, so it may break something", unjudged.map(obstacle("POSSIBLE", "Not judged"))),
    part(`${counted(breaking.length, "asset")} would break`, assetEntries(breaking)),
    part(`${counted(tests.length, "test")} would fail to run`, tests.map((test) => finding(test.name, badge("BREAKING"), test, small(ownedBy(test), test.file)))),
    part("Where tagged data newly goes", flows.map((flow) => finding(flow.summary, html("span", { class: "tag" }, flow.tag), flow, small(ownedBy(flow), flow.file)))),
    part(`${counted(others.length, "asset")} affected, or possibly affected`, assetEntries(others)),
  ];
  return parts.some(Boolean) ? parts : quiet(`Nothing that is recorded is hit${cause && " by this change"}.`);
}

export async function checkPage(view) {
  const check = await ask("publishedCheck", { id: view.check }, "createdAt author answer");
  const answer = JSON.parse(check.answer);
  const cause = answer.changes.some((one) => keyOf(one) === view.cause) ? view.cause : "";
  const obstacles = [...answer.unjudged, ...answer.refusals];
  const warnings = answer.warnings.filter((warning) => !obstacles.some(({ reason }) => warning.endsWith(reason)));
  return [
    title(answer.headline.replace(/^\S+ |`/g, "")), // without the comment's emoji and marks of code
    quiet("Checked ", relative(check.createdAt), check.author && ` by ${check.author}`, ". The graph may have changed since."),
    warnings.map((warning) => caution(warning)),
    html(
      "div",
      { class: "check" },
      html(
        "div",
        {},
        html("h2", {}, counted(answer.changes.length, "change")),
        answer.changes.length > 1 && quiet("Choose one to see only what it hits."),
        answer.changes.map((one) => changeButton(one, view)),
        answer.toAccept.length > 0 && section("If this is meant, add to the pull request's description", html("pre", {}, answer.toAccept.map((name) => `lineage-accept: ${name} because ...\n`))),
        answer.rebuildCommand && section("To rebuild", html("pre", {}, answer.rebuildCommand)),
      ),
      html("div", {}, html("h2", {}, cause || answer.changes.length === 1 ? "What this change hits" : "What they hit"), effects(answer, cause)),
    ),
  ];
}
