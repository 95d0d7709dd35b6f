// The list of channels and threads, with what is unread in each.

import { get, me, post } from "../api.js";
import { action } from "../dialogs.js";
import { avatar, byId, h, icon, syncList } from "../dom.js";
import { connection, live } from "../live.js";
import { follow } from "../refresh.js";
import { clock, day, timeElement } from "../time.js";
import { giveWay, refreshUnread, showCount, unread } from "../unread.js";
import { goTo, linkTo } from "./route.js";
import { problemBadge } from "./status.js";

const WHY_EMPTY = {
  all: "No threads yet. What you and your sessions send or receive will be listed here.",
  personal: "Nothing here yet. This lists what you wrote yourself, and what was sent to you.",
  unread: "You have read everything.",
};

let filter = "all";
let pagesWanted = 1;
let threads = [];
let current = {};
let lastOpened = null;

/** Highlight the entry for what the pane shows, which is given as a route. */
export function markCurrent(route) {
  current = route;
  if ("search" in route) byId("search").elements.search.value = route.search;
  byId("held-link").ariaCurrent = "held" in route ? "true" : null;
  draw();
}

export function focusSidebar() {
  const links = [...byId("sidebar").querySelectorAll("a")];
  (links.find((link) => link.hash === lastOpened) ?? links[0]).focus();
}

async function loadThreads() {
  await giveWay();
  const only = filter;
  const found = new Map();
  let before = null;
  for (let count = 0; count < pagesWanted; count += 1) {
    const page = await get("/v1/conversations", { only, before });
    for (const thread of page.threads) {
      if (!found.has(thread.thread_id)) found.set(thread.thread_id, thread);
    }
    before = page.next;
    if (before === null) break;
  }
  if (only !== filter) return;
  threads = [...found.values()];
  byId("more-threads").hidden = before === null;
  byId("no-threads").textContent = WHY_EMPTY[only];
  byId("no-threads").hidden = threads.length > 0 || before !== null;
  draw();
}

function draw() {
  const counts = unread.counts ?? { total: 0, threads: {}, channels: { general: 0 } };
  const channelRows = Object.entries(counts.channels).map(([name, count]) => ({
    name,
    count,
    isCurrent: name === current.channel,
  }));
  const threadRows = threads.map((thread) => ({
    ...thread,
    when: day(thread.sent_at) === "Today" ? clock(thread.sent_at) : day(thread.sent_at),
    count: counts.threads[thread.thread_id] ?? 0,
    isCurrent: thread.thread_id === current.thread,
  }));
  syncList(byId("channels"), channelRows, (row) => row.name, channelRow);
  syncList(byId("threads"), threadRows, (row) => row.thread_id, threadRow);
  byId("read-all").hidden = !counts.total;
  // A new thread can be open before its row is in the list.
  lastOpened = byId("sidebar").querySelector("a[aria-current]")?.hash ?? lastOpened;
}

function entry(selector, route, { count, isCurrent }, ...content) {
  const state = { href: linkTo(route), class: count ? "unread" : null };
  return h("li", h(selector, { ...state, "aria-current": isCurrent && "true" }, content));
}

function channelRow(row) {
  const name = h("span.grow.truncate", row.name);
  const count = showCount(h("span.count"), row.count);
  return entry("a.place", { channel: row.name }, row, icon("channel"), name, count);
}

function threadRow(row) {
  const names = namesIn(row);
  const isOwn = row.from_member === me.member && row.kind !== "notice";
  const latest = `${isOwn ? "You: " : ""}${row.preview ?? "Its text is hidden."}`;
  const hasSubject = row.subject && row.message_id !== row.thread_id;
  return entry(
    "a.thread-row",
    { thread: row.thread_id },
    row,
    avatar(names),
    h(
      "div.grow",
      h("div.line", h("b.grow.truncate", names), timeElement(row.sent_at, row.when)),
      hasSubject && h("div.subject.truncate", row.subject),
      h(
        "div.line",
        h("span.preview.grow.truncate", latest),
        isOwn && problemBadge(row.status),
        showCount(h("span.count"), row.count),
      ),
    ),
  );
}

function namesIn({ kind, members, members_left_out: leftOut }) {
  if (kind === "notice") return "Brigade";
  if (!members.length) return me.member;
  return members.join(", ") + (leftOut ? ` and ${leftOut} more` : "");
}

function showFilter() {
  for (const button of byId("filters").children) button.ariaPressed = button.value === filter;
}

function showHeldCount() {
  showCount(byId("held-count"), connection.overview?.held ?? 0, "held");
}

const refreshThreads = follow(loadThreads, { gapMs: 100, rosterGapMs: 10_000, delayMs: 20 });

const counted = unread.counts ?? new Promise((done) => unread.addEventListener("change", done));
export const sidebarDrawn = Promise.all([counted, refreshThreads()]);

for (const button of byId("filters").children) {
  button.addEventListener("click", () => {
    filter = button.value;
    pagesWanted = 1;
    showFilter();
    refreshThreads();
  });
}

byId("more-threads").addEventListener(
  "click",
  action(() => {
    pagesWanted += 1;
    return refreshThreads();
  }),
);

byId("read-all").addEventListener(
  "click",
  action(async () => {
    await post("/v1/conversations/read", { everything: true });
    byId("filters").querySelector("[aria-pressed=true]").focus();
    await refreshUnread();
  }),
);

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  goTo({ search: event.target.elements.search.value });
});

unread.addEventListener("change", draw);
live.addEventListener("tick", showHeldCount);
showFilter();
showHeldCount();
