// Times, in the reader's own zone. The relay gives Unix seconds.

import { h } from "./dom.js";

const MINUTE = 60;
export const HOUR = 3_600;
export const DAY = 86_400;

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const clock = (seconds) => CLOCK.format(seconds * 1_000);
export const date = (seconds) => DATE.format(seconds * 1_000);
export const fullTime = (seconds) => FULL.format(seconds * 1_000);

/** "Today", "Yesterday", or the date. */
export function day(seconds) {
  const now = new Date();
  const then = new Date(seconds * 1_000).toDateString();
  if (then === now.toDateString()) return "Today";
  now.setDate(now.getDate() - 1);
  return then === now.toDateString() ? "Yesterday" : date(seconds);
}

/** "just now", "5 min ago", "in 3 h" or "2 days ago". Beyond a month it is the date. */
export function relative(seconds) {
  const past = Date.now() / 1_000 - seconds;
  const span = Math.abs(past);
  if (span < MINUTE) return "just now";
  if (span > 31 * DAY) return date(seconds);
  return past > 0 ? `${duration(span)} ago` : `in ${duration(span)}`;
}

export function duration(seconds) {
  if (seconds < HOUR - MINUTE / 2) return `${Math.round(seconds / MINUTE)} min`;
  if (seconds < DAY - HOUR / 2) return `${Math.round(seconds / HOUR)} h`;
  const days = Math.round(seconds / DAY);
  return days === 1 ? "1 day" : `${days} days`;
}

/** A <time> with this text, which gives the exact time under the pointer. */
export function timeElement(seconds, text = fullTime(seconds)) {
  const datetime = new Date(seconds * 1_000).toISOString();
  return h("time", { datetime, title: fullTime(seconds) }, text);
}

/** A <time> that says how long ago, or how long from now, and keeps itself current. */
export function ago(seconds) {
  const element = timeElement(seconds, relative(seconds));
  element.dataset.relative = seconds;
  return element;
}

setInterval(() => {
  for (const element of document.querySelectorAll("time[data-relative]")) {
    element.textContent = relative(Number(element.dataset.relative));
  }
}, 30_000);
