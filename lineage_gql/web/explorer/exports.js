// An impact as Markdown and as CSV, in the command line's columns. Names stay text in both.

import { html } from "./dom.js";
import { fullName } from "./kinds.js";

const HEADER = ["severity", "asset", "type", "depth", "columns", "owners", "path"];
const CUT_SHORT = "The list is cut short at the server's largest page.";
const MARKUP = /[\\`*[\]<>|~&#!$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/)|(?<=www)\./gu;
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;

function rows(impact) {
  return impact.assets.map((asset) => [
    asset.severity,
    fullName(asset),
    asset.objectType,
    String(asset.depth),
    asset.columns.join(", "),
    asset.owners.join(", "),
    asset.pathNodes.map(fullName).join(" > "),
  ]);
}

export function asMarkdown(title, impact, url) {
  const escaped = (text) => text.replace(/\s+/g, " ").replace(MARKUP, "\\$&");
  const table = [HEADER, HEADER.map(() => "---"), ...rows(impact).map((row) => row.map(escaped))];
  const warnings = [...impact.warnings, ...(impact.truncated ? [CUT_SHORT] : [])];
  return [
    `**${escaped(title)}**`,
    ...(impact.assets.length ? [table.map((cells) => `| ${cells.join(" | ")} |`).join("\n")] : []),
    ...warnings.map((warning) => `> Warning: ${escaped(warning)}`),
    `[Open in the explorer](<${url}>)`,
  ].join("\n\n");
}

export function asCsv(impact) {
  const cell = (text) => `"${(FORMULA.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
  const lines = [HEADER, ...rows(impact), ...(impact.truncated ? [[CUT_SHORT]] : [])];
  // The byte order mark makes Excel read it as UTF-8.
  return `\ufeff${lines.map((line) => `${line.map(cell).join(",")}\r\n`).join("")}`;
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
