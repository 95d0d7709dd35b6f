// Which message a reply answers, and to whom it can go. The relay works out the sessions.

import { me } from "../api.js";
import { authorOf } from "./message.js";
import { isPerson } from "./status.js";

function isOwn(message) {
  return message.from_member === me.member && isPerson(message.from_session_id);
}

/** The message that a reply answers unless the person picks another: the latest of someone else's. */
export function usualParent(messages) {
  const open = messages.filter(({ kind, body }) => kind !== "notice" && body !== null);
  return (
    open.findLast((message) => message.from_member !== me.member) ??
    open.findLast((message) => !isOwn(message)) ??
    open.at(-1)
  );
}

/** The destinations of a reply, the usual one first. Each has the `fields` of its send. */
export function destinationsOf(parent, messages) {
  const reply = (id, label, fields = {}) => ({
    id,
    label,
    fields: { reply_to: parent.message_id, ...fields },
  });
  const choices = [];
  if (parent.channel) {
    choices.push({ ...reply("all", `#${parent.channel}`, { reply_all: true }), isChannel: true });
  } else if (parent.task?.event === "added") {
    return [reply("all", "everyone with a part in the task", { reply_all: true })];
  } else if (!parent.pin && messages.some((message) => message.to.includes(",@"))) {
    choices.push(reply("all", "everyone in this thread", { reply_all: true }));
  }
  if (isOwn(parent)) {
    if (choices.length) return choices;
    return [{ ...reply("same", recipientOf(parent)), isChannel: Boolean(parent.pin) }];
  }
  const only = choices.length ? "only " : "";
  choices.push(reply("author", only + authorOf(parent)));
  if (!isPerson(parent.from_session_id)) {
    const member = parent.from_member;
    choices.push(reply("member", `any session of ${member}`, { to: `@${member}` }));
  }
  return choices;
}

function recipientOf({ to, recipients }) {
  if (recipients.length !== 1) return to;
  const [{ member, name, session_id: sessionId }] = recipients;
  return sessionId && !isPerson(sessionId) ? `${member}/${name}` : member;
}
