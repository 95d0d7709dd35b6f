// Long lists: they are filtered as one types, and drawn a page at a time.

import { emptyState, fill, h, syncList } from "./dom.js";
import "./focus.js";

const ROWS_A_PAGE = 50;

/** Say that the screen has drawn its first data. */
export function markReady() {
  document.body.dataset.ready = "";
}

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** A test of whether some texts hold every word that is typed in a search field. */
export function matcher(input) {
  const words = (input?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return (...texts) => {
    const text = texts.flat().join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

export function noMatch() {
  return emptyState("search", "Nothing matches", "Try fewer words, or clear the filter.");
}

/** Draw `content(data)` in an element, but only if the JSON of `data` has changed. */
export function drawIfChanged(element, data, content) {
  syncList(element, [data], JSON.stringify, content);
}

/** A "Show more" button that knows how many items to show. */
export class Pager {
  constructor(pageSize, onMore) {
    this.pageSize = pageSize;
    this.wanted = pageSize;
    this.button = h("button.button.small.more", { type: "button", hidden: true });
    this.button.addEventListener("click", () => {
      this.wanted += pageSize;
      onMore();
    });
  }

  reset() {
    this.wanted = this.pageSize;
  }

  /** The first of these items. The button then offers the rest. */
  take(items) {
    this.offer(items.length - this.wanted);
    return items.slice(0, this.wanted);
  }

  offer(left) {
    this.button.hidden = left <= 0;
    this.button.textContent = `Show more (${left.toLocaleString("en")} left)`;
  }
}

/**
 * Put a table in `parent`, and return a function that shows these items in it.
 *
 * A column is { title, cell(item), kind }, where `kind` is a class: number, actions or wide. The
 * first column names the row. `filter` is a search field, which looks in `textOf(item)`.
 */
export function recordTable(parent, { caption, columns, keyOf, empty, filter, textOf }) {
  const body = h("tbody");
  const table = h(
    "table.records",
    h("caption.visually-hidden", caption),
    h("thead", h("tr", columns.map(heading))),
    body,
  );
  const nothing = h("div");
  const pager = new Pager(ROWS_A_PAGE, draw);
  let items = null;

  function draw() {
    if (items === null) return;
    const matches = matcher(filter);
    const found = filter ? items.filter((item) => matches(textOf(item))) : items;
    syncList(body, pager.take(found), keyOf, (item) => row(columns, item));
    table.hidden = found.length === 0;
    nothing.hidden = !table.hidden;
    drawIfChanged(nothing, items.length > 0, (hasItems) => (hasItems ? noMatch() : empty()));
    if (!table.parentNode) fill(parent, table, nothing, pager.button);
  }

  filter?.addEventListener("input", () => {
    pager.reset();
    draw();
  });
  return (newItems) => {
    items = newItems;
    draw();
  };
}

function heading({ title, kind }) {
  const text = kind === "actions" ? h("span.visually-hidden", title) : title;
  return h("th", { scope: "col", class: kind }, text);
}

function row([first, ...rest], item) {
  const cells = rest.map(({ title, cell, kind }) => {
    return h("td", { class: kind, "data-title": title }, cell(item));
  });
  return h("tr", h("th", { scope: "row" }, first.cell(item)), cells);
}

/** A row's button. `label` says what it acts on, and `key` tells apart equal labels. */
export function rowButton(text, { label, key = label, danger = false, onclick }) {
  const attributes = { type: "button", "aria-label": label, "data-key": key, onclick };
  return h("button.button.small", { ...attributes, class: danger && "danger" }, text);
}
