// The Conversations screen: a list on one side, and a pane that shows what the address names.

import { action } from "../dialogs.js";
import { byId, emptyState, fill, h, icon } from "../dom.js";
import { areNotificationsOn, turnOnNotifications } from "../notifications.js";
import { setTitle } from "../unread.js";
import { openChannels } from "./channels.js";
import { openHeld } from "./held.js";
import { openNewMessage } from "./new-message.js";
import { currentRoute, linkTo } from "./route.js";
import { openSearch } from "./search.js";
import { focusSidebar, markCurrent, sidebarDrawn } from "./sidebar.js";
import { openChannel, openThread } from "./thread.js";

// Each takes the address's fields, and a signal that aborts when the pane moves on.
// It resolves when its first data is drawn.
const VIEWS = {
  thread: openThread,
  channel: openChannel,
  to: openNewMessage,
  search: openSearch,
  held: openHeld,
  channels: openChannels,
};

let leaving = new AbortController();

function currentView() {
  const route = currentRoute();
  return Object.keys(VIEWS).find((name) => name in route);
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const view = currentView();
  // A phone has room for only one of the list and the pane.
  byId("main").dataset.shows = view ? "pane" : "list";
  markCurrent(currentRoute());
  if (view) await VIEWS[view](currentRoute(), leaving.signal);
  else openStart();
}

function openStart() {
  setTitle("Conversations");
  const write = h("a.button.primary", { href: linkTo({ to: "" }) }, icon("plus"), "Write or ask");
  const notify = h("button.button", { type: "button" }, icon("bell"), "Notify me of mail");
  notify.hidden = areNotificationsOn();
  notify.addEventListener(
    "click",
    action(async () => {
      await turnOnNotifications();
      notify.hidden = true;
      write.focus();
    }),
  );
  const text =
    "Ask a teammate's coding session a question, and watch the answer arrive. " +
    "You can also write to a person, a repository, a group or a channel.";
  fill(
    byId("pane"),
    h("h2.visually-hidden", { id: "pane-title" }, "No conversation is open"),
    emptyState("conversations", "Talk to your team", text, h("div.row", write, notify)),
  );
}

window.addEventListener("hashchange", () => {
  show();
  if (!currentView()) focusSidebar();
});

byId("pane").addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented) focusSidebar();
});

await Promise.all([show(), sidebarDrawn]);
document.body.dataset.ready = "";
