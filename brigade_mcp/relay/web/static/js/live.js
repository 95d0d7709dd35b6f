// Tells the page when something may have changed, and whether the relay can be reached.
//
// A browser opens only six connections to one host, so all of its tabs share one. The tab that was
// last opened or looked at holds it, and passes on what it hears. Web Locks would need TLS.

import { access, me, newKey, root } from "./api.js";
import { followTicks } from "./ticks.js";

const WATCH_MS = 5_000;

/**
 * Fires "tick", whose `detail` is the relay's event, and "state", when `connection.state` changes.
 */
export const live = new EventTarget();

/** `state` is connecting, live, lost or signed-out. `overview` is the newest that the relay sent. */
export const connection = { state: "connecting", overview: null };

const tabs = new BroadcastChannel(`brigade:${root.pathname}:${me.token_id}`);
const tabId = newKey();
let newestClaim = { at: 0, tabId: "" };
let holding = null;
let heardAt = Date.now();
let silenceMs = 60_000;

/** Whether this tab holds the connection. What must happen once a browser happens there. */
export function isHolder() {
  return holding !== null;
}

/** Take the connection over, or begin it again without waiting for the next try. */
export function reconnect() {
  if (connection.state === "signed-out") return;
  release();
  newestClaim = { at: Math.max(Date.now(), newestClaim.at + 1), tabId };
  tabs.postMessage({ claim: newestClaim });
  holding = new AbortController();
  followTicks({
    signal: holding.signal,
    onEvent: (event) => share({ state: "live", event }),
    onFailure: () => share({ state: "lost" }),
  });
}

function release() {
  holding?.abort();
  holding = null;
}

function share(news) {
  tabs.postMessage(news);
  hear(news);
}

function hear({ state, event }) {
  if (connection.state === "signed-out") return;
  heardAt = Date.now();
  if (state === "signed-out") release();
  if (event?.overview) connection.overview = event.overview;
  if (event?.heartbeat_seconds) silenceMs = event.heartbeat_seconds * 2_000 + WATCH_MS;
  if (state !== connection.state) {
    connection.state = state;
    live.dispatchEvent(new Event("state"));
  }
  if (event) live.dispatchEvent(new CustomEvent("tick", { detail: event }));
}

function isNewer(claim) {
  return claim.at === newestClaim.at ? claim.tabId > newestClaim.tabId : claim.at > newestClaim.at;
}

tabs.onmessage = ({ data }) => {
  if (data.state) {
    hear(data);
  } else if (data.leaving) {
    if (!isHolder()) reconnect();
  } else if (isNewer(data.claim)) {
    newestClaim = data.claim;
    heardAt = Date.now();
    release();
  }
};

// A long silence means that the holder has crashed or is frozen, or that the computer has slept.
setInterval(() => {
  if (Date.now() - heardAt < silenceMs) return;
  heardAt = Date.now();
  reconnect();
}, WATCH_MS);

function handOver() {
  if (!isHolder()) return;
  release();
  tabs.postMessage({ leaving: true });
}

function wake() {
  if (!document.hidden && !(isHolder() && connection.state === "live")) reconnect();
}

access.addEventListener("signed-out", () => share({ state: "signed-out" }));
document.addEventListener("visibilitychange", wake);
document.addEventListener("freeze", handOver);
window.addEventListener("pagehide", handOver);
window.addEventListener("pageshow", (event) => event.persisted && reconnect());
window.addEventListener("online", () => isHolder() && reconnect());
window.addEventListener("offline", () => isHolder() && reconnect());

reconnect();
