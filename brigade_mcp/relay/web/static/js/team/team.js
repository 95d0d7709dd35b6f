// The Team screen: who is online and what they are doing, with the pins and overlapping edits.

import { get } from "../api.js";
import { byId, h, plural } from "../dom.js";
import { drawIfChanged, markReady } from "../records.js";
import { follow } from "../refresh.js";
import { showClaims, showOverlaps } from "./overlaps.js";
import { addPin, showPins } from "./pins.js";
import { STATES, showRoster, stateOf } from "./roster.js";

// Every open browser reads the roster after each change, so a large team's is read less often.
const LARGE_TEAM = 100;
const LARGE_TEAM_GAP_MS = 2_000;

let roster = null;
let notices = null;
let rosterReadAt = 0;

async function loadRoster() {
  if (roster?.members.length > LARGE_TEAM) {
    const pause = rosterReadAt + LARGE_TEAM_GAP_MS - performance.now();
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  const [{ sessions }, { members }] = await Promise.all([get("/v1/sessions"), get("/v1/members")]);
  roster = { sessions, members };
  rosterReadAt = performance.now();
  showRoster(sessions, members);
  showSummary();
}

async function loadNotices() {
  const [pins, overlaps, claims] = await Promise.all([
    get("/v1/pins"),
    get("/v1/overlaps"),
    get("/v1/claims"),
  ]);
  notices = {
    pins: pins.pins.length + pins.left_out,
    overlaps: overlaps.overlaps.length + overlaps.left_out,
  };
  showPins(pins, refreshNotices);
  showOverlaps(overlaps);
  showClaims(claims);
  showSummary();
}

function showSummary() {
  if (!roster || !notices) return;
  const bots = roster.members.filter((each) => each.role === "bot").map((each) => each.member);
  const online = new Set(roster.sessions.map((session) => session.member));
  const counts = { ...notices, people: [...online].filter((name) => !bots.includes(name)).length };
  for (const state of Object.keys(STATES)) {
    counts[state] = roster.sessions.filter((session) => stateOf(session) === state).length;
  }
  drawIfChanged(byId("summary"), counts, summary);
  markReady();
}

function summary(counts) {
  const states = Object.entries(STATES).map(([state, { tone }]) => {
    const dot = h("span.dot", { class: tone });
    return counts[state] > 0 && h("span.with-icon", dot, `${counts[state]} ${state}`);
  });
  // On a phone these two are below the roster, which may be long.
  const jump = (id, noun) => {
    return counts[id] > 0 && h("a", { href: `#${id}`, "data-key": id }, plural(counts[id], noun));
  };
  return h(
    "p.row",
    h("span", `${plural(counts.people, "person", "people")} online`),
    states,
    jump("pins", "pin"),
    jump("overlaps", "overlap"),
  );
}

follow(loadRoster, { gapMs: 250, rosterGapMs: 250 });
const refreshNotices = follow(loadNotices, { gapMs: 1_000 });

byId("add-pin").addEventListener("click", async () => {
  const repos = (roster?.sessions ?? []).map((session) => session.repo).filter(Boolean);
  if (await addPin([...new Set(repos)])) await refreshNotices();
});
