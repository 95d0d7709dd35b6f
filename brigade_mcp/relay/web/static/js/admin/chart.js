// Messages over time as stacked bars, with the same numbers in a table.

import { emptyState, fill, h, plural } from "../dom.js";
import { drawIfChanged } from "../records.js";
import { DAY, date } from "../time.js";

const SERIES = { messages: "Messages", questions: "Questions", posts: "Posts" };
const KINDS = Object.keys(SERIES);
const MOST_LABELS = 8;

const HOUR_NAME = new Intl.DateTimeFormat(undefined, { hour: "numeric" });
const DAY_NAME = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

const number = (count) => count.toLocaleString("en");
const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const totalOf = (period) => sum(KINDS.map((kind) => period[kind]));

/** Returns a function that draws a timeline, whose periods last `seconds`, in `parent`. */
export function chart(parent) {
  const picture = h("div");
  const table = h("div");
  const gap = h("p.hint");
  // This is made once, so that a live update does not close it.
  const numbers = h("details", h("summary.small", "Show the numbers"), table);

  return ({ periods, complete_since: completeSince }, seconds) => {
    const named = periods.map((period) => ({ ...period, name: nameOf(period.start, seconds) }));
    drawIfChanged(picture, named, drawPicture);
    drawIfChanged(table, named, drawTable);
    gap.hidden = periods[0].start >= completeSince;
    gap.textContent = `Direct mail from before ${date(completeSince)} may have been deleted.`;
    if (!picture.parentNode) fill(parent, picture, gap, numbers);
  };
}

function nameOf(start, seconds) {
  if (seconds < DAY) return HOUR_NAME.format(start * 1_000);
  // After a change to or from summer time a day starts an hour off, so it is named by its middle.
  return DAY_NAME.format((start + DAY / 2) * 1_000);
}

function drawPicture(periods) {
  const totals = periods.map(totalOf);
  if (sum(totals) === 0) {
    return emptyState("clock", "Nothing was sent in this time", "Each message is counted here.");
  }
  const top = roundUp(Math.max(...totals));
  const scale = [top, top / 2, 0].map((count) => h("span", number(count)));
  return h(
    "figure",
    h("figcaption.row.legend.small", KINDS.map((kind) => legendEntry(kind, periods))),
    h(
      "div.chart",
      { role: "img", "aria-label": describe(periods, totals) },
      h("div.scale", scale),
      h("div.bars", periods.map((period) => bar(period, top))),
      h("div.dates", labels(periods)),
    ),
  );
}

/** The top of the scale: a round number, whose half is a whole one. */
function roundUp(highest) {
  const magnitude = 10 ** Math.floor(Math.log10(highest));
  const steps = magnitude === 1 ? [2, 4, 6, 8, 10] : [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10];
  return steps.map((step) => Math.round(step * magnitude)).find((top) => top >= highest);
}

function legendEntry(kind, periods) {
  const total = h("b", number(sum(periods.map((period) => period[kind]))));
  return h("span.with-icon", h("span.swatch", { class: kind }), `${SERIES[kind]} `, total);
}

function describe(periods, totals) {
  const highest = Math.max(...totals);
  const busiest = periods[totals.indexOf(highest)].name;
  return `${plural(sum(totals), "message")} in all. The peak is ${number(highest)}, ${busiest}.`;
}

function bar(period, top) {
  const parts = KINDS.filter((kind) => period[kind] > 0).map((kind) => {
    const part = h("div", { class: kind });
    part.style.setProperty("--share", `${(100 * period[kind]) / top}%`);
    return part;
  });
  const counts = KINDS.map((kind) => `${SERIES[kind]}: ${number(period[kind])}`);
  return h("div.bar", { title: [period.name, ...counts].join("\n") }, parts);
}

/** Only some bars are named, counted back from the last. A phone drops every other name. */
function labels(periods) {
  const step = Math.ceil(periods.length / MOST_LABELS);
  return periods.map(({ name }, index) => {
    const back = periods.length - 1 - index;
    return h("span", { class: back % (2 * step) !== 0 && "minor" }, back % step === 0 && name);
  });
}

function drawTable(periods) {
  const titles = KINDS.map((kind) => h("th.number", { scope: "col" }, SERIES[kind]));
  const rows = periods.toReversed().map((period) => {
    const cells = KINDS.map((kind) => h("td.number", number(period[kind])));
    return h("tr", h("th", { scope: "row" }, period.name), cells);
  });
  const head = h("tr", h("th", { scope: "col" }, "When"), titles);
  return h("table", h("thead", head), h("tbody", rows));
}
