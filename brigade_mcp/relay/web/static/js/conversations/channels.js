// The view of all the team's channels, where one is joined, left or made.

import { get, post } from "../api.js";
import { action, field, openDialog } from "../dialogs.js";
import { h, icon, plural, syncList } from "../dom.js";
import { follow } from "../refresh.js";
import { ago } from "../time.js";
import { refreshUnread } from "../unread.js";
import { openPane, paneBody } from "./pane.js";
import { goTo, linkTo } from "./route.js";

async function readChannels() {
  const channels = [];
  let page = { next: null };
  do {
    page = await get("/v1/channels", { after: page.next });
    channels.push(...page.channels);
  } while (page.next);
  return { channels, hidden: page.hidden };
}

export async function allChannels() {
  return (await readChannels()).channels;
}

export function openChannels(_, signal) {
  const list = h("ul.plain.divided");
  const note = h("p.muted.small");
  const pane = openPane("Channels", paneBody(list, note));
  pane.retitle("Channels", "Every member can read them. Join one to be given its posts.");
  pane.tools.append(
    h("button.button.small", { type: "button", onclick: makeChannel }, icon("plus"), "New channel"),
  );

  async function load() {
    const { channels, hidden } = await readChannels();
    syncList(list, channels, (channel) => channel.name, drawChannel);
    note.textContent = hidden
      ? `Not listed, as you hold, refuse or mute who named them: ${plural(hidden, "channel")}.`
      : "";
  }

  function drawChannel(channel) {
    const { name, subscribers, last_post_at: lastPostAt } = channel;
    return h(
      "li.line",
      h(
        "div.grow",
        h("a.prose", { href: linkTo({ channel: name }) }, h("b", `#${name}`)),
        h(
          "p.muted.small",
          plural(subscribers, "subscriber"),
          " · ",
          lastPostAt ? ["last post ", ago(lastPostAt)] : "no posts",
        ),
      ),
      name !== "general" && joinButton(channel, () => Promise.all([refresh(), refreshUnread()])),
    );
  }

  const refresh = follow(load, { signal, gapMs: 1_000, rosterGapMs: 10_000 });
  return refresh();
}

export function joinButton({ name, subscribed }, onDone) {
  const verb = subscribed ? "Leave" : "Join";
  const onclick = action(async () => {
    await post("/v1/subscriptions", { channel: name, subscribed: !subscribed });
    await onDone();
  });
  return h(
    "button.button.small",
    { type: "button", "aria-label": `${verb} #${name}`, onclick },
    verb,
  );
}

async function makeChannel() {
  const name = h("input", {
    name: "channel",
    required: true,
    autocomplete: "off",
    autocapitalize: "none",
  });
  const made = await openDialog({
    title: "New channel",
    content: field("Name", name, "Letters and digits, with . _ and -, as in release-2."),
    submit: "Make it",
    onSubmit: ({ channel }) => post("/v1/subscriptions", { channel }),
  });
  if (!made) return;
  await refreshUnread();
  goTo({ channel: made.name });
}
