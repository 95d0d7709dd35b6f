// What became of a message, as the relay tells it: each copy's status, and the reason for it.

import { me } from "../api.js";
import { badge, h, plural } from "../dom.js";

const TONES = {
  posted: "info",
  delivered: "good",
  answered: "good",
  held: "warning",
  refused: "danger",
  expired: "danger",
};
const MEANINGS = {
  accepted: "The relay has stored it, and has not handed it over yet.",
  posted: "It was given to a coding agent that cannot confirm it.",
  delivered: "It has reached the session's model, or the person's screen.",
  answered: "The recipient has replied to it.",
  held: "It is being kept back.",
  refused: "It will not be delivered.",
  expired: "It was not read in time.",
};
const PREPOSITIONS = { posted: "to", delivered: "to", answered: "by", refused: "by" };
const PROBLEMS = ["held", "refused", "expired"];
const COPIES_LISTED = 3;

// The messages whose list of copies the reader has opened. It stays open as they change.
const opened = new Set();

export function isPerson(sessionId) {
  return sessionId?.startsWith("cli_") ?? false;
}

function statusBadge(status) {
  const element = badge(status, TONES[status]);
  element.title = MEANINGS[status] ?? "";
  return element;
}

/** A badge for a status that the sender should look into. Null for any other. */
export function problemBadge(status) {
  return PROBLEMS.includes(status) ? statusBadge(status) : null;
}

function whoHas({ member, name, session_id: sessionId }) {
  const isSession = sessionId && !isPerson(sessionId);
  if (member === me.member) return isSession ? `your session ${name}` : "you";
  return isSession ? `${member}/${name}` : member;
}

/** What `drawStatus` needs. It leaves out all else, so that a message is seldom drawn again. */
export function statusOf(message, { hasAnswer }) {
  const isOwn = message.from_member === me.member && message.kind !== "notice";
  const isForAnyone = Boolean(message.channel || message.pin);
  // A post is there to be read, whatever became of the note that the reader's session was sent.
  const copies = isForAnyone && !isOwn ? [] : message.recipients;
  // The reader needs no reason for what they hold, or for what is delivered as they see it.
  const isPlain = message.awaits_reading || (message.body === null && message.status === "held");
  const isOpen =
    isOwn &&
    message.kind === "question" &&
    !hasAnswer &&
    copies.every((copy) => copy.status !== "answered") &&
    copies.some((copy) => !["refused", "expired"].includes(copy.status));
  return {
    id: message.message_id,
    copies: copies.map((copy) => ({
      who: whoHas(copy),
      status: copy.status,
      reason: copy.member === me.member && isPlain ? null : copy.reason,
    })),
    leftOut: isOwn ? message.recipients_left_out : 0,
    isFolded: isForAnyone || copies.length > COPIES_LISTED,
    waiting: isOpen ? waitingText(message) : null,
  };
}

function waitingText({ why_no_answer: why, recipients }) {
  if (why) return why;
  const isWorking = recipients.some((copy) => copy.status === "delivered" && copy.state === "busy");
  return isWorking ? "The session is working. Waiting for its answer…" : "Waiting for an answer…";
}

export function drawStatus(status) {
  const list = h("ul.plain.copies", status.copies.map(drawCopy));
  if (status.leftOut) list.append(h("li", `and ${status.leftOut} more`));
  return [
    status.copies.length > 0 && (status.isFolded ? folded(status, list) : list),
    status.waiting && h("p.waiting", h("span.dot.accent"), status.waiting),
  ];
}

function drawCopy({ who, status, reason }) {
  // The relay writes a command between backticks.
  const words = reason?.split("`").map((part, place) => (place % 2 ? h("code", part) : part));
  return h(
    "li",
    statusBadge(status),
    ` ${PREPOSITIONS[status] ?? "for"} ${who}`,
    words && [": ", words],
  );
}

function folded({ id, copies, leftOut }, list) {
  const counts = new Map();
  for (const { status } of copies) counts.set(status, (counts.get(status) ?? 0) + 1);
  const tally = [...counts].map(([status, count]) => `${count} ${status}`).join(", ");
  const total = plural(copies.length + leftOut, "recipient");
  const summary = leftOut
    ? `${total}. Of the first ${copies.length}: ${tally}`
    : `${total}: ${tally}`;
  const ontoggle = ({ target }) => (target.open ? opened.add(id) : opened.delete(id));
  return h("details.copies", { open: opened.has(id), ontoggle }, h("summary", summary), list);
}
