// Times, as people read them.

import { html } from "./dom.js";

const DAY_MS = 86_400_000;
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60], ["second", 1]];

export const daysAgo = (days) => new Date(Date.now() - days * DAY_MS).toISOString();
export const isPermanent = (time) => time.startsWith("9999");
export const expiresSoon = (time) => new Date(time) - Date.now() <= 7 * DAY_MS;
export const absolute = (time) => new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

export function relative(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? UNITS.at(-1);
  const text = new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(Math.round(seconds / size), unit);
  return html("time", { datetime: time, title: absolute(time) }, text);
}

/** Write a time as an input of the type datetime-local takes it. */
export function forInput(time) {
  const date = new Date(time);
  return isNaN(date) ? "" : new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

export const fromInput = (value) => value && new Date(value).toISOString();
