// The Admin screen. Its address names a tab after the #, and only that tab is kept live.

import { toast } from "../dialogs.js";
import { byId, emptyState, fill } from "../dom.js";
import { markReady } from "../records.js";
import { follow } from "../refresh.js";
import { activityTab } from "./activity.js";
import { auditTab } from "./audit.js";
import { inviteSomeone } from "./invites.js";
import { membersTab } from "./members.js";
import { stuckTab } from "./stuck.js";
import { tokensTab } from "./tokens.js";

let refreshTab = null;
const refresh = () => refreshTab();

// Each has a `load`, and the least time between two loads. Counting mail is the relay's most work.
const TABS = new Map([
  ["members", { load: membersTab(refresh), gapMs: 1_000 }],
  ["tokens", { load: tokensTab(refresh), gapMs: 1_000 }],
  ["activity", { load: activityTab(refresh), gapMs: 60_000 }],
  ["stuck", { load: stuckTab(), gapMs: 10_000 }],
  ["audit", { load: auditTab(refresh), gapMs: 1_000 }],
]);

let following = null;

function show(name) {
  following?.abort();
  following = new AbortController();
  for (const each of TABS.keys()) byId(`${each}-panel`).hidden = each !== name;
  for (const link of byId("tabs").children) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  const { load, gapMs } = TABS.get(name);
  const options = { gapMs, rosterGapMs: gapMs, signal: following.signal, onError };
  refreshTab = follow(() => load().then(markReady), options);
}

function onError(error) {
  if (error.code !== "unauthorized") return toast(error.message, "danger");
  // Someone who is no longer an admin should not go on seeing what only admins may.
  following.abort();
  window.removeEventListener("hashchange", followAddress);
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  fill(byId("main"), emptyState("admin", "This page is for admins", error.message));
}

function followAddress() {
  const name = location.hash.slice(1);
  if (TABS.has(name)) show(name);
  else if (!following) show("members");
  if (name === "invite") {
    history.replaceState(null, "", "#members");
    inviteSomeone(refresh);
  }
}

byId("invite-button").addEventListener("click", () => inviteSomeone(refresh));
window.addEventListener("hashchange", followAddress);
if (!location.hash) history.replaceState(null, "", "#members");
followAddress();
