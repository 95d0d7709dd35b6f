// The messages of a thread or a channel, kept current.
//
// Each refresh reads again all that is shown, and draws by id. So whatever happens to the
// connection, no message can be missed or shown twice, and no status goes stale.

import { get, me } from "../api.js";
import { action } from "../dialogs.js";
import { emptyState, fill, h, syncList } from "../dom.js";
import { follow } from "../refresh.js";
import { day } from "../time.js";
import { authorOf, drawMessage } from "./message.js";
import { reportReading } from "./reading.js";
import { statusOf } from "./status.js";

const PAGE = 50;
const LARGEST_PAGE = 200;

// The list grows by itself only this far, to keep a reader's place or to reach a linked message.
const MOST_SOUGHT = 1_000;

const NEAR_END_PX = 48;
const QUOTE_CHARS = 120;

/**
 * `query` names the thread or the channel, and `at` a message to scroll to.
 * `onChange(messages)` is called after each drawing, and `onError` if the relay refuses.
 */
export function messageList({ query, at, empty, signal, onChange, onReply, onError }) {
  const earlier = h(
    "button.button.small.earlier",
    { type: "button", hidden: true },
    "Show earlier",
  );
  const list = h("div.messages");
  const note = h("div");
  const log = h(
    "div.pane-body.log",
    { tabindex: 0, role: "region", "aria-label": "Messages" },
    h("div.column", earlier, list, note),
  );
  const jump = h(
    "button.button.primary.small.jump",
    { type: "button", hidden: true },
    "New messages ↓",
  );
  const announcer = h("p.visually-hidden", { role: "status" });
  const afterDrawing = reportReading(log, signal);

  let messages = null;
  let wanted = PAGE;
  let firstUnread = null;
  let followsEnd = true;

  const isAtEnd = () => log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PX;
  const elementOf = (id) => [...list.children].find((element) => element.dataset.id === id);

  function scrollToEnd() {
    log.scrollTop = log.scrollHeight;
    followsEnd = true;
    jump.hidden = true;
  }

  async function read() {
    const sought = messages ? !followsEnd && messages[0]?.message_id : at;
    let found = [];
    let more = true;
    const isStillSought = () =>
      sought && found.length < MOST_SOUGHT && !found.some((each) => each.message_id === sought);
    while (more && (found.length < wanted || isStillSought())) {
      const limit = found.length < wanted ? Math.min(wanted - found.length, LARGEST_PAGE) : PAGE;
      const before = found[0]?.message_id;
      const page = await get("/v1/conversations/messages", { ...query, limit, before });
      found = [...page.messages, ...found];
      more = page.more;
    }
    return { found, more };
  }

  async function load() {
    const { found, more } = await read();
    if (signal.aborted) return;
    const before = messages;
    messages = found;
    if (!before) firstUnread = found.find((message) => message.unread)?.message_id;
    keepingPlace(() => {
      earlier.hidden = !more;
      syncList(list, entriesOf(found, firstUnread), (entry) => entry.key, drawEntry);
      fill(note, found.length === 0 && empty);
      onChange(found);
    });
    if (before) announce(found.at(-1), before);
    else scrollToStart();
    afterDrawing(found);
  }

  function drawEntry(entry) {
    if (entry.divider) return h("div.divider", { class: entry.tone }, entry.divider);
    const element = drawMessage(entry, { onReply });
    if (entry.message_id === at) element.classList.add("sought");
    return element;
  }

  /** Not every browser anchors its scrolling, so this holds the first message in view still. */
  function keepingPlace(change) {
    const { top } = log.getBoundingClientRect();
    const anchor = [...list.querySelectorAll("[data-id]")].find(
      (element) => element.getBoundingClientRect().bottom > top,
    );
    const offset = anchor?.getBoundingClientRect().top;
    change();
    const moved = anchor && elementOf(anchor.dataset.id);
    if (followsEnd) scrollToEnd();
    else if (moved) log.scrollTop += moved.getBoundingClientRect().top - offset;
  }

  function scrollToStart() {
    const start = (at && elementOf(at)) ?? list.querySelector(".divider.accent");
    start?.scrollIntoView({ block: "start" });
    followsEnd = isAtEnd();
  }

  function announce(latest, before) {
    if (!latest || before.some((message) => message.message_id === latest.message_id)) return;
    jump.hidden = followsEnd;
    if (latest.from_member === me.member) return;
    announcer.textContent = `${authorOf(latest)}: ${startOf(latest)}`;
  }

  function fail(error) {
    fill(note, emptyState("warning", "This cannot be shown", error.message));
    onError(error);
  }

  const refresh = follow(load, { signal, onError: fail });

  log.addEventListener("scroll", () => {
    followsEnd = isAtEnd();
    if (followsEnd) jump.hidden = true;
  });
  // The list gets shorter as a draft grows, or as a phone's keyboard opens.
  const sizes = new ResizeObserver(() => followsEnd && scrollToEnd());
  sizes.observe(log);
  signal.addEventListener("abort", () => sizes.disconnect());
  jump.addEventListener("click", () => {
    scrollToEnd();
    log.focus();
  });
  earlier.addEventListener(
    "click",
    action(async () => {
      wanted = messages.length + PAGE;
      followsEnd = false;
      await refresh();
      if (earlier.hidden) log.focus();
    }),
  );

  return { element: h("div.log-frame", log, jump, announcer), refresh, scrollToEnd };
}

export function startOf({ summary, body }) {
  return (summary ?? body ?? "a hidden message").trim().slice(0, QUOTE_CHARS);
}

/** The messages, with a divider at each new day and before the first that was unread. */
function entriesOf(messages, firstUnread) {
  const byId = new Map(messages.map((message) => [message.message_id, message]));
  const answered = new Set(
    messages
      .filter((reply) => reply.from_session_id !== byId.get(reply.reply_to)?.from_session_id)
      .map((reply) => reply.reply_to),
  );
  const entries = [];
  let previous = null;
  for (const message of messages) {
    const id = message.message_id;
    if (!previous || day(previous.sent_at) !== day(message.sent_at)) {
      entries.push({ key: `day ${id}`, divider: day(message.sent_at) });
    }
    if (id === firstUnread) entries.push({ key: "new", divider: "New", tone: "accent" });
    // These change often, and are shown only through the progress.
    const { recipients, unread, awaits_reading, why_no_answer, ...lasting } = message;
    entries.push({
      ...lasting,
      key: id,
      progress: statusOf(message, { hasAnswer: answered.has(id) }),
      quote: quoteOf(message, previous, byId),
    });
    previous = message;
  }
  return entries;
}

/** What a message replies to, unless the one just above it makes that plain. */
function quoteOf({ reply_to: id, body }, previous, byId) {
  if (!id || body === null || [previous?.message_id, previous?.reply_to].includes(id)) return null;
  const parent = byId.get(id);
  const text = parent ? `${authorOf(parent)}: ${startOf(parent)}` : "an earlier message";
  return { id, text: `In reply to ${text}` };
}
