// One message, as a thread, a channel and the review of held mail show it.

import { pageUrl } from "../api.js";
import { avatar, badge, h, icon } from "../dom.js";
import { fileLink, richText } from "../text.js";
import { clock, date, timeElement } from "../time.js";
import { linkTo } from "./route.js";
import { drawStatus, isPerson } from "./status.js";

export function dateAndClock(seconds) {
  return `${date(seconds)}, ${clock(seconds)}`;
}

/** Who wrote a message: "bob" for the person, and "bob/shop" for one of his sessions. */
export function authorOf(message) {
  if (message.kind === "notice") return "Brigade";
  if (message.author) return outsider(message.author);
  const session = sessionOf(message);
  return session ? `${message.from_member}/${session}` : message.from_member;
}

/** Someone outside the team, whose message a gateway passed on. */
function outsider({ service, name, is_bot: isBot }) {
  return `${service} ${isBot ? "bot" : "user"} ${name}`;
}

function sessionOf({ kind, author, from_session_id: sessionId, from_name: name }) {
  if (kind === "notice" || author || isPerson(sessionId)) return null;
  // A session's name is hidden with its text.
  return name;
}

/** The line above a message: who wrote it, when, and what sets it apart. */
export function byline(message, time, ...more) {
  const session = sessionOf(message);
  const { kind, pin } = message;
  return h(
    "div.byline",
    h("b", kind === "notice" ? "Brigade" : message.from_member),
    session && h("span.session.truncate", `session ${session}`),
    message.author && h("span.session.truncate", `for ${outsider(message.author)}`),
    time,
    kind !== "message" && badge(kind, kind === "question" ? "info" : null),
    message.for_person && badge("for the person", "accent"),
    pin && badge([icon("pin"), `${pin.scope}, until ${dateAndClock(pin.expires_at)}`], "warning"),
    more,
  );
}

export function avatarOf(message) {
  return avatar(message.kind === "notice" ? "Brigade" : message.from_member);
}

/** A message's text, under its task's title and its summary. */
export function textOf({ task, summary, body }) {
  const href = task && pageUrl("board", { task: task.task_id });
  return [
    task && h("p.prose", icon("board"), ` Task ${task.event}: `, h("a", { href }, task.title)),
    summary && summary !== task?.title && h("p.prose", h("b", summary)),
    richText(body),
  ];
}

function hiddenText({ status }) {
  const review = h(
    "a",
    { href: linkTo({ held: "" }) },
    status === "held" ? "Review it" : "Change that",
  );
  const why =
    status === "held"
      ? "This is held for your review."
      : "This is hidden, as you discarded it, or hold, refuse or mute its author's mail.";
  return h("p.muted", why, " ", review);
}

/** `entry` is a message with its `progress`, from `statusOf`, and any `quote` that it replies to. */
export function drawMessage(entry, { onReply }) {
  const { message_id: id, body, quote } = entry;
  const canReply = body !== null && entry.kind !== "notice";
  const reply = h(
    "button.button.quiet.small.reply",
    { type: "button", "aria-label": `Reply to ${authorOf(entry)}`, onclick: () => onReply(id) },
    icon("reply"),
    h("span", "Reply"),
  );
  return h(
    "article.message",
    { "data-id": id },
    avatarOf(entry),
    h(
      "div.stack.tight.grow",
      byline(entry, timeElement(entry.sent_at, clock(entry.sent_at)), canReply && reply),
      quote &&
        h("a.quote.truncate", { href: linkTo({ thread: quote.id, at: quote.id }) }, quote.text),
      body === null ? hiddenText(entry) : textOf(entry),
      entry.files.length > 0 && h("div.row", entry.files.map(fileLink)),
      drawStatus(entry.progress),
    ),
  );
}
