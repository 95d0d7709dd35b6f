// Keeps part of a page current. A tick carries no data, so the part reads again what it shows.
// That is also why nothing is missed or doubled after a break: the first tick reads it all afresh.

import { ApiError } from "./api.js";
import { toast } from "./dialogs.js";
import { connection, live } from "./live.js";

const RETRY_MS = 2_000;

/**
 * Run `load` now and after each change, one run at a time. Returns a function that asks for a run
 * at once, as after a write, and resolves when that has ended.
 *
 * `gapMs` is the least time between two runs. `rosterGapMs` takes its place when only sessions,
 * edits or tasks have changed, as they do all day in a large team; Infinity ignores those ticks.
 * `delayMs` holds a run back after a tick, so that the relay answers the open conversation first.
 * A hidden tab waits until it is looked at, unless `whileHidden` is set.
 */
export function follow(load, options = {}) {
  const { gapMs = 50, rosterGapMs = 1_000, delayMs = 0 } = options;
  const { whileHidden = false, signal, onError } = options;
  let running = Promise.resolve();
  let queued = null;
  let timer = null;
  let dueAt = Infinity;
  let endedAt = -Infinity;
  let lastComplaint = null;

  function refresh() {
    queued ??= running.then(run);
    running = queued;
    return queued;
  }

  async function run() {
    queued = null;
    clearTimeout(timer);
    dueAt = Infinity;
    if (signal?.aborted || connection.state === "signed-out") return;
    try {
      await load();
      lastComplaint = null;
    } catch (error) {
      if (!signal?.aborted) fail(error);
    }
    endedAt = performance.now();
  }

  function fail(error) {
    if (!(error instanceof ApiError)) return reportError(error);
    if (error.code === "unauthenticated") return;
    // While the connection is lost, the sign says so, and its first tick will ask again.
    if (error.code === "unavailable") {
      if (connection.state !== "lost") schedule(performance.now() + RETRY_MS);
      return;
    }
    if (error.message !== lastComplaint) (onError ?? complain)(error);
    lastComplaint = error.message;
  }

  function schedule(at) {
    if (at >= dueAt) return;
    dueAt = at;
    clearTimeout(timer);
    // A hidden tab's timers may wait for a minute, so what is due does not go through one.
    if (document.hidden || at <= performance.now()) fire();
    else timer = setTimeout(fire, at - performance.now());
  }

  function fire() {
    if (whileHidden || !document.hidden) refresh();
  }

  function onTick({ detail }) {
    const afterGap = endedAt + (detail.only_roster ? rosterGapMs : gapMs);
    schedule(Math.max(afterGap, performance.now() + delayMs));
  }

  const onShown = () => dueAt < Infinity && fire();
  live.addEventListener("tick", onTick, { signal });
  document.addEventListener("visibilitychange", onShown, { signal });
  refresh();
  return refresh;
}

function complain(error) {
  toast(error.message, "danger");
}
