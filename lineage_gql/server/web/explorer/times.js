// Times, as people read and write them.

import { html } from "./dom.js";

const DAY_MS = 86_400_000;
const UNITS = [["hour", 3600], ["minute", 60], ["second", 1]];
const AGE_SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]?\d\d:?\d\d)?)?$/i;
const IN_FULL = { year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" };

export const daysAgo = (days) => new Date(Date.now() - days * DAY_MS).toISOString();
export const justBefore = (time) => new Date(new Date(time) - 1).toISOString();
export const isPermanent = (time) => time.startsWith("9999");
export const expiresSoon = (time) => new Date(time) - Date.now() <= 7 * DAY_MS;
export const absolute = (time) => new Date(time).toLocaleString("en", IN_FULL);

/** Say how long ago, and when. Days are counted on the calendar, so that yesterday is yesterday at any hour. */
export function relative(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const days = Math.round((new Date(time).setHours(0, 0, 0, 0) - new Date().setHours(0, 0, 0, 0)) / DAY_MS);
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? UNITS.at(-1);
  const amount = Math.abs(seconds) * 1000 < DAY_MS ? [Math.trunc(seconds / size), unit] : [days, "day"];
  return html("time", { datetime: time }, `${new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(...amount)} (${absolute(time)})`);
}

/** Read a date, a time or an age such as 3d. With no offset it is UTC, as on the command line, unless it `isLocal`. */
export function readTime(text, { isLocal = false } = {}) {
  const age = text.trim().match(/^(\d{1,6}(?:\.\d+)?) ?([smhdw])$/);
  if (age) return daysAgo((age[1] * AGE_SECONDS[age[2]] * 1000) / DAY_MS);
  const [, date, time = "00:00", offset] = text.trim().match(TIME) ?? [];
  // In a URL, the plus of an offset arrives as a space.
  const written = `${date}T${time}${offset ? offset.toUpperCase().replace(/^(?=\d)/, "+") : isLocal ? "" : "Z"}`;
  if (isNaN(new Date(written)) || new Date(`${date}T00:00Z`).toISOString().slice(0, 10) !== date) return null;
  return isLocal ? new Date(written).toISOString() : written; // which keeps a link's microseconds
}

/** Write a time in the reader's zone, as `readTime` takes it. */
export function forInput(time) {
  const date = new Date(time);
  return isNaN(date) ? "" : new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

/** Put the server's refusal in a reader's words: with local times, and without the name of the API's argument. */
export function inPlainWords(message) {
  const plain = message.replace(/^(asOf|since|until|assets?|columns?|id)(\[\d+\])?: /, "").replace(/ \(LINEAGE_GQL_HISTORY_DAYS\)/, "");
  return plain.replace(/\d{4}-\d\d-\d\dT[\d:.]+\+00:00/g, absolute);
}
