// What the person has not read. Every screen shows the total, in the navigation and the tab's title.

import { get, me } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { follow } from "./refresh.js";

/** `counts` is the relay's latest answer, or null before the first. Fires "change" at each. */
export const unread = Object.assign(new EventTarget(), { counts: null });

let title = document.title;

/** Name what the screen now shows, in the tab's title. */
export function setTitle(text) {
  title = `${text} · Brigade`;
  showTitle();
}

function showTitle() {
  const total = unread.counts?.total;
  document.title = total ? `(${capped(total)}) ${title}` : title;
}

function capped(count) {
  return count > 99 ? "99+" : String(count);
}

/** Make an element show a count, or hide it if that is 0. `what` is for a screen reader. */
export function showCount(element, count, what = "unread") {
  fill(element, capped(count), h("span.visually-hidden", ` ${what}`)).hidden = !count;
  return element;
}

/** Let the requests for what the person is reading go first, as the relay may answer in turn. */
export async function giveWay() {
  // A hidden tab's timers may wait for a minute.
  if (!document.hidden) await new Promise((resolve) => setTimeout(resolve));
}

async function load() {
  await giveWay();
  const counts = await get("/v1/unread");
  if (counts.token_id !== me.token_id) {
    // Another tab has signed this browser in anew, perhaps as someone else.
    location.reload();
    return;
  }
  unread.counts = counts;
  showTitle();
  showCount(byId("unread-total"), counts.total);
  unread.dispatchEvent(new Event("change"));
}

export const refreshUnread = follow(load, {
  gapMs: 200,
  rosterGapMs: 10_000,
  delayMs: 80,
  whileHidden: true,
});
