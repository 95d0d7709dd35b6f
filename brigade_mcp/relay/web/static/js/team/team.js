// The Team screen: who is online and what they are doing, with the pins and overlapping edits.

import { get } from "../api.js";
import { byId, h, plural } from "../dom.js";
import { drawIfChanged, markReady } from "../records.js";
import { follow } from "../refresh.js";
import { showClaims, showOverlaps } from "./overlaps.js";
import { addPin, showPins } from "./pins.js";
import { STATES, showRoster, stateOf } from "./roster.js";

// Sessions come as differences, but members only as a whole list. So a large team's members are
// read less often: when one that is not in the list has a session, and otherwise after this long.
const LARGE_TEAM = 100;
const LARGE_TEAM_MEMBERS_MS = 20_000;

let roster = null;
let notices = null;
let membersReadAt = 0;
let cursor = null;
const sessionsById = new Map();

async function loadRoster() {
  const newestMembers = membersAreDue() ? loadMembers() : roster.members;
  let [sessions, members] = await Promise.all([loadSessions(), newestMembers]);
  const names = new Set(members.map((each) => each.member));
  if (sessions.some((session) => !names.has(session.member))) members = await loadMembers();
  roster = { sessions, members };
  showRoster(sessions, members);
  showSummary();
}

async function loadSessions() {
  const changes = await get("/v1/changes/roster", { cursor });
  if (changes.is_whole) sessionsById.clear();
  for (const id of changes.gone) sessionsById.delete(id);
  for (const session of changes.sessions) sessionsById.set(session.session_id, session);
  cursor = changes.cursor;
  return [...sessionsById.values()];
}

function membersAreDue() {
  if (!roster || roster.members.length <= LARGE_TEAM) return true;
  return performance.now() - membersReadAt > LARGE_TEAM_MEMBERS_MS;
}

async function loadMembers() {
  const { members } = await get("/v1/members");
  membersReadAt = performance.now();
  return members;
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
