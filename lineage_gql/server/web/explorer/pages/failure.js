// Why a view cannot be shown, and where to go instead.

import { askEach } from "../api.js";
import { html } from "../dom.js";
import { fullName, NAMED, qualifiers, summary } from "../names.js";
import { lastLoss } from "../scene/history.js";
import { absolute, inPlainWords, justBefore, readTime } from "../times.js";
import { link, splitAtColon } from "../view.js";
import { title } from "./parts.js";

const MCONS_TO_CHOOSE_FROM = /; use one of MCON\+\+.*?(?= \(it is in |$)/s; // the links say it better

async function assetLinks(names, view) {
  const found = await askEach("lineageNode", names.map((asset) => ({ asset, asOf: view.at })), NAMED, { orNull: true }).catch(() => []);
  const qualifierOf = qualifiers(found.filter(Boolean));
  return names.map((asset, index) => {
    const node = found[index];
    // A near name that is itself ambiguous leads to the choice among its meanings.
    if (!node) return link({ ...view, asset }, {}, asset);
    return link({ ...view, asset: node.nodeId }, { class: "summary", title: fullName(node) }, summary(node, qualifierOf.get(node.mcon)));
  });
}

function columnLink(name, error, view) {
  const isOfTrace = view.trace && error.message.startsWith("column:");
  const wrong = view.column.find((column) => error.message.includes(`'${column}'`) && !error.columns.includes(column));
  const changes = isOfTrace
    ? { trace: `${splitAtColon(view.trace)[0]}:${name}` }
    : { column: [...new Set(view.column.map((column) => (column === wrong ? name : column)))] };
  return link({ ...view, ...changes }, {}, name);
}

/** Say since when something is gone, with a link to the same view from just before. */
export function goneNotice(what, since, view) {
  const then = { ...view, at: justBefore(since), since: "", ...(view.mode === "why" && { mode: "lineage" }) };
  return html("p", { class: "alarm" }, `${what} is gone, since ${absolute(since)}. `, link(then, {}, "Show it as it was"));
}

/** Find out from history whether the view's asset or column was there once. */
async function whatIsGone(error, view) {
  if (error.code !== "NOT_FOUND" || !view.asset) return null;
  const [traced, column] = splitAtColon(view.trace);
  const isOfColumn = error.message.startsWith("column");
  const [asset, columns] = !isOfColumn ? [view.asset, []] : view.mode === "lineage" ? [traced, [column]] : [view.asset, view.column];
  const loss = await lastLoss(asset, columns, view.at);
  return loss && goneNotice(loss.column ? `The column ${loss.column} of ${fullName(loss.node)}` : fullName(loss.node), loss.at, view);
}

function inWords(error, view) {
  const unread = [view.at, view.since].find((time) => time && !readTime(time));
  if (unread) return `“${unread}” is not a date, a time or an age, such as 2030-01-31, 2030-01-31T12:00Z or 3d.`;
  return inPlainWords(error.message.replace(MCONS_TO_CHOOSE_FROM, ""));
}

export async function failurePage(error, view, retry) {
  const { asset, at, since } = view;
  const gone = await whatIsGone(error, view);
  const suggestions = [await assetLinks(error.assets ?? [], view), (error.columns ?? []).map((name) => columnLink(name, error, view))].flat();
  const hasExtras = asset && (view.trace || view.select || view.column.length > 0 || view.mode !== "lineage");
  return [
    title(gone ? "It is gone" : "This cannot be shown"),
    gone ?? html("p", { class: "alarm" }, inWords(error, view)),
    suggestions.length > 0 && [html("h2", {}, "Did you mean"), html("div", { class: "tiles" }, suggestions)],
    html(
      "div",
      { class: "actions" },
      html("button", { onclick: retry, "data-focus": "retry" }, "Try again"),
      (at || since) && link({ ...view, at: "", since: "" }, { class: "button" }, "Show it as it is now"),
      hasExtras && link({ asset }, { class: "button" }, "Show only the asset"),
      link({}, { class: "button" }, "Start page"),
    ),
  ];
}
