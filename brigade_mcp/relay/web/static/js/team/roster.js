// The sessions that are online, by person or by repository, and the members who have none.

import { me, pageUrl, writeUrl } from "../api.js";
import { avatar, badge, byId, emptyState, h, icon, syncList } from "../dom.js";
import { loadDraft, saveDraft } from "../drafts.js";
import { Pager, byName, drawIfChanged, matcher, noMatch } from "../records.js";
import { ago } from "../time.js";

export const STATES = {
  busy: { label: "Busy", tone: "info" },
  idle: { label: "Idle", tone: "good" },
  blocked: { label: "Blocked", tone: "warning" },
};

// One repository can have hundreds of sessions, so a page is counted in sessions and not in cards.
const sessionPager = new Pager(30, draw);
const awayPager = new Pager(24, draw);
const filter = byId("filter");
let grouping = loadDraft("team-grouping") === "repo" ? "repo" : "person";
let team = null;

export function stateOf(session) {
  return session.blocked ? "blocked" : session.state;
}

export function showRoster(sessions, members) {
  team = { sessions, members };
  draw();
}

function draw() {
  for (const button of byId("grouping").children) button.ariaPressed = button.value === grouping;
  if (!team) return;
  const matches = matcher(filter);
  const online = team.sessions.filter((each) => {
    return matches(each.member, each.name, each.repo, each.branch, each.status, stateOf(each));
  });
  const hasSession = new Set(team.sessions.map((session) => session.member));
  const away = team.members.filter(({ member, role, aliases }) => {
    return !hasSession.has(member) && role !== "bot" && matches(member, aliases);
  });
  drawGroups(sessionPager.take(online.sort(inOrder)));
  drawAway(away);

  const isFiltered = filter.value.trim() !== "";
  byId("nobody").hidden = online.length > 0 || (isFiltered && away.length > 0);
  drawIfChanged(byId("nobody"), isFiltered, () => (isFiltered ? noMatch() : nobodyOnline()));
}

/** An address ignores the case of a repository's name, so the cards do too. */
function groupOf(session) {
  return grouping === "person" ? session.member : (session.repo ?? "").toLowerCase();
}

/** The order does not depend on what a session is doing, so that no row jumps while it is read. */
function inOrder(a, b) {
  const rank = (each) => (grouping === "person" ? each.member !== me.member : !each.repo);
  return (
    rank(a) - rank(b) ||
    byName(groupOf(a), groupOf(b)) ||
    byName(a.member, b.member) ||
    byName(a.repo ?? "", b.repo ?? "") ||
    byName(a.session_id, b.session_id)
  );
}

function drawGroups(sessions) {
  const groups = [...Map.groupBy(sessions, groupOf)];
  const heads = groups.map(([key, [first]]) => {
    if (grouping === "repo") return { key, repo: first.repo };
    const { role } = team.members.find((each) => each.member === key) ?? {};
    return { key, member: key, role };
  });
  const cards = byId("groups");
  syncList(cards, heads, (head) => head.key, groupCard);
  groups.forEach(([, rows], index) => {
    const list = cards.children[index].querySelector("ul");
    syncList(list, rows, (session) => session.session_id, sessionRow);
  });
  cards.hidden = groups.length === 0;
}

function groupCard(head) {
  const parts = head.member ? personHead(head) : repoHead(head);
  return h("article.card.group", h("header.row", parts), h("ul.plain.divided"));
}

function personHead({ member, role }) {
  const isMe = member === me.member;
  return [
    avatar(member),
    h("h3", member),
    isMe && badge("You", "accent"),
    role === "bot" && badge("Bot"),
    !isMe && messageLink(`@${member}`, member),
  ];
}

function repoHead({ repo }) {
  return [
    h("span.avatar.repo-mark", icon("repo")),
    h("h3", repo || "No repository shown"),
    repo ? messageLink(`repo:${repo}`, `a session in ${repo}`) : null,
  ];
}

function messageLink(to, whom) {
  const attributes = { href: writeUrl(to), "aria-label": `Message ${whom}`, "data-key": to };
  return h("a.button.small.message", attributes, "Message");
}

function sessionRow(session) {
  const { label, tone } = STATES[stateOf(session)] ?? { label: session.state };
  const title = `Write to ${session.member}'s session ${session.name}`;
  const link = { href: writeUrl(session.session_id), title, "aria-label": title };
  return h(
    "li.session",
    badge(label, tone),
    h(
      "div.stack",
      h("div.row", whereabouts(session)),
      session.status ? h("p.breakable", { dir: "auto" }, session.status) : null,
      session.blocked && h("p.small.blocked-why", `It is ${session.blocked}.`),
      session.hidden && h("p.small.muted", "Hidden, as you hold, refuse or mute their mail."),
    ),
    h("a.button.small.quiet", { ...link, "data-key": session.session_id }, icon("conversations")),
  );
}

function whereabouts({ member, name, repo, branch, hidden, takes_tasks: takesTasks }) {
  const title = grouping === "person" ? repo || name : member;
  // A session is named after its repository, unless its user has chosen a name.
  const isNamed = !hidden && ![title, repo, `${member}/${repo}`].includes(name);
  return [
    h("b", h("bdi", title)),
    branch ? h("span.with-icon.muted", icon("branch"), h("bdi.mono", branch)) : null,
    isNamed && h("bdi.muted.small", name),
    takesTasks && badge("Takes tasks"),
  ];
}

function drawAway(members) {
  const rows = awayPager.take(members).map((each) => {
    return { member: each.member, seen: each.last_used_at ?? each.joined_at };
  });
  syncList(byId("away-list"), rows, (row) => row.member, awayRow);
  byId("away").hidden = members.length === 0;
}

function awayRow({ member, seen }) {
  const detail = h("span.small.muted", member === me.member ? "You" : ["Seen ", ago(seen)]);
  const words = h("span.stack", h("b.truncate", member), detail);
  const to = `@${member}`;
  const link = { href: writeUrl(to), title: `Message ${member}`, "data-key": to };
  return h("li", h("a", link, avatar(member), words));
}

function nobodyOnline() {
  const text =
    "A session shows here as soon as someone who has joined starts Claude Code. " +
    "Mail that you send meanwhile waits for them.";
  const invite = h("a.button", { href: `${pageUrl("admin")}#invite` }, "Invite a teammate");
  const isAdmin = me.role === "admin";
  return h("div.card", emptyState("team", "No session is online", text, isAdmin && invite));
}

byId("online").append(sessionPager.button);
byId("away").append(awayPager.button);
filter.addEventListener("input", () => {
  sessionPager.reset();
  awayPager.reset();
  draw();
});
for (const button of byId("grouping").children) {
  button.addEventListener("click", () => {
    grouping = button.value;
    saveDraft("team-grouping", grouping);
    // A row says different things under a person and under a repository.
    if (team) syncList(byId("groups"), []);
    draw();
  });
}
draw();
