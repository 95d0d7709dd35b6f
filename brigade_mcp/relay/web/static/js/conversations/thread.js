// The views of one thread and of one channel: their messages, and a place to write.

import { get, me, path, put } from "../api.js";
import { action } from "../dialogs.js";
import { emptyState, h, syncList } from "../dom.js";
import { setThreadInView } from "../notifications.js";
import { follow } from "../refresh.js";
import { refreshUnread, unread } from "../unread.js";
import { joinButton } from "./channels.js";
import { composer } from "./composer.js";
import { confirmMute } from "./held.js";
import { messageList, startOf } from "./message-list.js";
import { openPane } from "./pane.js";
import { destinationsOf, isForGroup, usualParent } from "./replies.js";
import { goTo } from "./route.js";
import { markCurrent } from "./sidebar.js";

const NAMES_SHOWN = 5;

// The relay announces a channel's posts only to those who have joined it.
const VISITOR_REFRESH_MS = 2_000;

export function openThread({ thread: messageId, at }, signal) {
  let messages = [];
  let muted = me.muted;
  // A link may name any message of the thread, but its draft must have one name.
  let writer = null;
  const place = h("div");

  const list = messageList({
    query: { message_id: messageId },
    at,
    signal,
    onChange,
    onReply: (id) => replyTo(writer, id, messages),
    onError: () => pane.retitle("No such thread"),
  });
  const pane = openPane("Thread", list.element, place);

  function onChange(found) {
    messages = found;
    if (!messages.length) return;
    const [first] = messages;
    const isFirstDrawing = writer === null;
    if (isFirstDrawing) {
      writer = composer({ name: `thread:${first.thread_id}`, onSent, signal });
      place.replaceWith(writer.element);
      markCurrent({ thread: first.thread_id });
      setThreadInView(first.thread_id);
    }
    const hasSubject = first.message_id === first.thread_id && first.body !== null && !first.task;
    pane.retitle(titleOf(messages), hasSubject ? startOf(first) : "");
    drawTools();
    const parent = usualParent(messages);
    writer.aim(parent ? destinationsOf(parent, messages) : []);
    if (isFirstDrawing) writer.offerFocus();
  }

  function onSent() {
    list.scrollToEnd();
    list.refresh();
  }

  function drawTools() {
    const others = othersIn(messages).filter((name) => !name.startsWith("repo:"));
    const rows =
      others.length === 1 ? [{ name: others[0], isMuted: muted.includes(others[0]) }] : [];
    syncList(
      pane.tools,
      rows,
      () => "mute",
      (row) => muteButton(row, refreshMutes),
    );
  }

  async function loadMutes() {
    ({ muted } = await get("/v1/me"));
    drawTools();
  }

  const refreshMutes = follow(loadMutes, { signal, gapMs: 2_000, rosterGapMs: Infinity });
  signal.addEventListener("abort", () => setThreadInView(null));
  return list.refresh();
}

function replyTo(writer, id, messages) {
  const parent = messages.find((message) => message.message_id === id);
  writer.replyTo(destinationsOf(parent, messages), startOf(parent));
}

function othersIn(messages) {
  const names = messages
    .filter((message) => message.kind !== "notice")
    .flatMap((message) => [
      message.from_member,
      ...message.recipients.map((copy) => copy.member),
      // A recipient is shown only their own copy, but a group's address names the others.
      ...(isForGroup(message) ? message.to.slice(1).split(",@") : []),
    ]);
  return [...new Set(names)].filter((name) => name !== me.member);
}

function titleOf(messages) {
  const [first] = messages;
  if (first.channel) return `Thread in #${first.channel}`;
  if (first.task) return `Task: ${first.task.title}`;
  const others = othersIn(messages);
  if (!others.length) return first.kind === "notice" ? "Brigade" : me.member;
  const leftOut = others.length - NAMES_SHOWN;
  return others.slice(0, NAMES_SHOWN).join(", ") + (leftOut > 0 ? ` and ${leftOut} more` : "");
}

function muteButton({ name, isMuted }, onDone) {
  const onclick = action(async () => {
    if (isMuted) await put(path`/v1/mutes/${name}`, { muted: false });
    else await confirmMute(name);
    await onDone();
  });
  const verb = isMuted ? "Unmute" : "Mute";
  return h(
    "button.button.small",
    { type: "button", "aria-label": `${verb} ${name}`, onclick },
    verb,
  );
}

export function openChannel({ channel: name, at }, signal) {
  let messages = [];
  const posting = { id: "post", label: `#${name}`, fields: { to: `#${name}` }, isChannel: true };
  const writer = composer({ name: `channel:${name}`, onSent, signal });
  const hasJoined = () => Object.hasOwn(unread.counts?.channels ?? {}, name);
  const explanation =
    "Every member can read a post. Subscribers' sessions get it as a note, which wakes none.";

  const list = messageList({
    query: { channel: name },
    at,
    signal,
    empty: emptyState("channel", `Nothing has been posted in #${name}`, explanation),
    onChange(found) {
      messages = found;
    },
    onReply: (id) => replyTo(writer, id, messages),
    onError: () => writer.aim([]),
  });
  const pane = openPane(`#${name}`, list.element, writer.element);

  function onSent(sent) {
    list.scrollToEnd();
    // A private reply is not shown in the channel.
    if (sent.channel) list.refresh();
    else goTo({ thread: sent.message_id });
  }

  function drawMembership() {
    if (!unread.counts) return;
    const isIn = hasJoined();
    pane.retitle(
      `#${name}`,
      isIn ? "Every member can read this channel" : "You have not joined this channel",
    );
    const rows = name === "general" ? [] : [{ name, subscribed: isIn }];
    syncList(
      pane.tools,
      rows,
      () => "join",
      (row) => joinButton(row, refreshUnread),
    );
  }

  const timer = setInterval(
    () => !hasJoined() && !document.hidden && list.refresh(),
    VISITOR_REFRESH_MS,
  );
  signal.addEventListener("abort", () => clearInterval(timer));
  unread.addEventListener("change", drawMembership, { signal });
  drawMembership();
  writer.aim([{ ...posting, canPin: name === "general" }]);
  writer.offerFocus();
  return list.refresh();
}
