// The browser's notifications, for mail that is meant for the person and that no session will get.

import { me, threadUrl } from "./api.js";
import { action, toast } from "./dialogs.js";
import { byId } from "./dom.js";
import { isHolder } from "./live.js";
import { unread } from "./unread.js";

// A page cannot give a permission back, so the person's choice is kept apart from it.
const WANTED = `brigade:notify:${me.member_id}`;

const isPossible = "Notification" in window && window.isSecureContext;

let announcedUntil = null;
let threadInView = null;

/** Name the thread that the screen shows, or null. Its mail is not announced while it has focus. */
export function setThreadInView(threadId) {
  threadInView = threadId;
}

export function areNotificationsOn() {
  return isPossible && Notification.permission === "granted" && WANTED in localStorage;
}

/** Ask for the browser's permission. It throws, with the reason, if there can be none. */
export async function turnOnNotifications() {
  if (!window.isSecureContext) {
    throw new Error("Browsers allow notifications only over HTTPS, or through brigade web.");
  }
  if (!isPossible) throw new Error("This browser cannot show a page's notifications.");
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("The browser blocks notifications here. Allow them in its site settings.");
  }
  localStorage.setItem(WANTED, "yes");
  showChoice();
  toast("While a tab is open, you will be notified of mail that is meant for you.");
}

async function toggle() {
  if (!areNotificationsOn()) return turnOnNotifications();
  localStorage.removeItem(WANTED);
  showChoice();
}

function showChoice() {
  byId("notifications").textContent = `Turn ${areNotificationsOn() ? "off" : "on"} notifications`;
}

function announceNewMail() {
  const { newest } = unread.counts;
  // What was waiting when the page opened is not news.
  const news =
    announcedUntil === null ? [] : newest.filter((mail) => mail.sent_at > announcedUntil);
  announcedUntil = Math.max(announcedUntil ?? 0, ...newest.map((mail) => mail.sent_at));
  if (!news.length || !isHolder() || !areNotificationsOn()) return;
  for (const mail of news) {
    if (mail.thread_id !== threadInView || !document.hasFocus()) notify(mail);
  }
}

function titleOf({ kind, from_member: sender }) {
  if (kind === "notice") return `Notice in ${me.team}`;
  return `${kind === "question" ? "Question" : "Message"} from ${sender}`;
}

function notify(mail) {
  let notification;
  try {
    notification = new Notification(titleOf(mail), { body: mail.preview, tag: mail.message_id });
  } catch {
    // Chrome on Android gives the permission, but lets only a service worker use it.
    toast(`${titleOf(mail)}: ${mail.preview}`, "info");
    return;
  }
  notification.addEventListener("click", () => {
    window.focus();
    location.assign(threadUrl(mail.thread_id));
    notification.close();
  });
}

unread.addEventListener("change", announceNewMail);
byId("notifications").addEventListener("click", action(toggle));
window.addEventListener("storage", showChoice);
showChoice();
