// Which message a reply answers, and to whom it can go. The relay works out the sessions.

import { me } from "../api.js";
import { authorOf } from "./message.js";
import { isPerson } from "./status.js";

function isOwn(message) {
  return message.from_member === me.member && isPerson(message.from_session_id);
}

export function isForGroup({ to }) {
  return /^@.+,@/.test(to);
}

function isForSeveral(message) {
  return Boolean(message.channel) || isForGroup(message);
}

/** The message that a reply answers unless the person picks another. */
export function usualParent(messages) {
  const open = messages.filter(({ kind, body }) => kind !== "notice" && body !== null);
  const latest = open.at(-1);
  const theirs =
    open.findLast((message) => message.from_member !== me.member) ??
    open.findLast((message) => !isOwn(message));
  if (!theirs) return latest;
  // After a private reply to a post or to a group, what follows stays private.
  const hasGonePrivate = isOwn(latest) && isForSeveral(theirs) && !isForSeveral(latest);
  return hasGonePrivate ? latest : theirs;
}

/** The destinations of a reply, the usual one first. Each has the `fields` of its send. */
export function destinationsOf(parent, messages) {
  const reply = (id, label, fields = {}) => ({
    id,
    label,
    fields: { reply_to: parent.message_id, ...fields },
  });
  const toAll = (label) => reply("all", label, { reply_all: true });
  if (parent.task?.event === "added") return [toAll("everyone with a part in the task")];

  let wide = [];
  if (parent.channel) wide = [{ ...toAll(`#${parent.channel}`), isChannel: true }];
  else if (messages.some(isForGroup)) wide = [toAll("everyone in this thread")];
  if (isOwn(parent) && isForSeveral(parent)) return wide;

  const { label, member, isSession } = counterpartIn(parent);
  const narrow = [reply("one", wide.length ? `only ${label}` : label)];
  // The session may have ended since.
  if (isSession) narrow.push(reply("member", `any session of ${member}`, { to: `@${member}` }));
  return isForSeveral(parent) ? [...wide, ...narrow] : [...narrow, ...wide];
}

/** Whom a plain reply reaches: a message's author, or the recipient of one's own. */
function counterpartIn(message) {
  if (!isOwn(message)) {
    const isSession = !isPerson(message.from_session_id);
    return { label: authorOf(message), member: message.from_member, isSession };
  }
  if (message.recipients.length !== 1) return { label: message.to };
  const [{ member, name, session_id: sessionId }] = message.recipients;
  const isSession = Boolean(sessionId) && !isPerson(sessionId);
  return { label: isSession ? `${member}/${name}` : member, member, isSession };
}
