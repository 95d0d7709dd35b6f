// The count of unread messages, in the navigation and the tab's title.

import { byId, fill, h } from "./dom.js";

let title = document.title;
let count = 0;

/** Name what the screen now shows, in the tab's title. */
export function setTitle(text) {
  title = `${text} · Brigade`;
  showUnread(count);
}

export function showUnread(total) {
  count = total;
  const shown = total > 99 ? "99+" : String(total);
  document.title = total ? `(${shown}) ${title}` : title;
  fill(byId("unread-total"), shown, h("span.visually-hidden", " unread")).hidden = !total;
}
