// An impact as Markdown and as CSV, in the command line's columns. Names stay text in both.

import { html } from "../dom.js";
import { fullName, namer } from "../names.js";
import { pathNames, unknownColumnsSentence } from "../scene/impact.js";

const HEADER = ["severity", "asset", "type", "depth", "columns", "owners", "path", "reason", "file"];
const MARKUP = /[\\`*[\]<>|~&#!$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/)|(?<=www)\./gu;
const FORMULA = /^\s*[=+\-@＝＋－＠]/;
const CONTROL = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_ESCAPES = { "\t": "\\t", "\n": "\\n", "\r": "\\r" };

/** Spells out a control character as the command line does. */
function spelledOut(character) {
  const hex = character.charCodeAt(0).toString(16);
  return SHORT_ESCAPES[character] ?? (hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`);
}

function csvCell(text) {
  const shown = text.replace(CONTROL, spelledOut);
  return `"${(FORMULA.test(shown) ? `'${shown}` : shown).replaceAll('"', '""')}"`;
}

function rows(impact) {
  const nameOf = namer([...impact.nodes.values(), ...impact.tests.map((test) => test.node)], fullName);
  const assets = impact.assets.map((asset) => ({
    ...asset,
    asset: nameOf(asset.node),
    type: asset.node.objectType,
    path: pathNames(impact, asset, nameOf).join(" > "),
  }));
  const tests = impact.tests.map((test) => ({
    ...test,
    severity: "BREAKING",
    asset: test.name,
    type: `${test.kind.toLowerCase()} test`,
    path: `${nameOf(test.node)} > ${test.name}`,
  }));
  return [...assets, ...tests].map(cells);
}

const cells = (row) => HEADER.map((name) => [row[name] ?? ""].flat().join(", "));

function warningsOf(impact) {
  const notJudged = impact.notJudged.map((reason) => `Not judged: ${reason}`);
  const others = impact.warnings.filter((warning) => !impact.notJudged.includes(warning));
  return [impact.unknownColumns.length > 0 && unknownColumnsSentence(impact, fullName), ...notJudged, ...others].filter(Boolean);
}

export function asMarkdown(title, impact, url) {
  const escaped = (text) => text.replace(/\s+/g, " ").replace(MARKUP, "\\$&");
  const table = [HEADER, HEADER.map(() => "---"), ...rows(impact).map((row) => row.map(escaped))];
  return [
    `**${escaped(title)}**`,
    ...(table.length > 2 ? [table.map((line) => `| ${line.join(" | ")} |`).join("\n")] : []),
    ...warningsOf(impact).map((warning) => `> Warning: ${escaped(warning)}`),
    `[Open in the explorer](<${url}>)`,
  ].join("\n\n");
}

export function asCsv(impact) {
  const lines = [HEADER, ...rows(impact), ...warningsOf(impact).map((reason) => cells({ severity: "WARNING", reason }))];
  // The byte order mark makes Excel read it as UTF-8.
  return `\ufeff${lines.map((line) => `${line.map(csvCell).join(",")}\r\n`).join("")}`;
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
