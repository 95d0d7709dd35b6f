// The view of what a search found, in all that the person may read.

import { me, post } from "../api.js";
import { action } from "../dialogs.js";
import { emptyState, fill, h } from "../dom.js";
import { timeElement } from "../time.js";
import { dateAndClock } from "./message.js";
import { openPane, paneBody } from "./pane.js";
import { linkTo } from "./route.js";

const WORDS = /([\p{L}\p{M}\p{N}]+)/u;
const HELP = 'Every word must appear, whole. Put "a phrase" in quotes.';

export function openSearch({ search: query }, signal) {
  const list = h("ul.plain.matches");
  const note = h("div", { role: "status" });
  const more = h("button.button.small.earlier", { type: "button", hidden: true });
  const pane = openPane("Search", paneBody(list, note, more));
  const wanted = new Set(
    query
      .toLowerCase()
      .split(WORDS)
      .filter((part) => WORDS.test(part)),
  );
  let cursor = null;

  async function load() {
    let page;
    try {
      page = await post("/v1/search", { query, cursor, unread_bodies: true });
    } catch (error) {
      fill(note, h("p.notice.danger", error.message));
      fill(more, "Try again").hidden = false;
      return;
    }
    if (signal.aborted) return;
    const rows = page.matches.map((match) => drawMatch(match, wanted));
    list.append(...rows);
    if (cursor) rows[0]?.firstChild.focus();
    cursor = page.next;
    fill(more, "Show more").hidden = !cursor;
    if (list.children.length) fill(note, page.note && h("p.notice.warning", page.note));
    else fill(note, emptyState("search", "Nothing was found", page.note ?? HELP));
  }

  pane.retitle(`Search: ${query}`, "Your mail, your sessions' and every channel");
  more.addEventListener("click", action(load));
  return load();
}

function drawMatch(match, wanted) {
  const { message_id: id, from_member: sender, to, sent_at: sentAt } = match;
  const excerpt = match.excerpt
    .split(WORDS)
    .map((part) => (wanted.has(part.toLowerCase()) ? h("mark", part) : part));
  const isSessionId = /^(ses|cli)_[0-9a-f]{16}$/.test(to);
  const place = isSessionId ? sender !== me.member && "to you" : `to ${to}`;
  return h(
    "li",
    h(
      "a.match",
      { href: linkTo({ thread: id, at: id }) },
      h(
        "div.byline",
        h("b", sender),
        place && h("span.truncate", place),
        timeElement(sentAt, dateAndClock(sentAt)),
      ),
      h("p.prose", { dir: "auto" }, excerpt),
    ),
  );
}
