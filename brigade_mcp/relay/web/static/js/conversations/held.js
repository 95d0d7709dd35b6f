// The view of what a person lets in: their held mail, what happens to new mail, and whom they mute.

import { get, me, path, post, put } from "../api.js";
import { action, confirmDialog, field, openDialog, toast } from "../dialogs.js";
import { byId, emptyState, h, icon, plural, syncList } from "../dom.js";
import { follow } from "../refresh.js";
import { fileSize } from "../text.js";
import { timeElement } from "../time.js";
import { authorOf, avatarOf, byline, dateAndClock, textOf } from "./message.js";
import { openPane, paneBody } from "./pane.js";

const SHOWN = 50;

const POLICIES = {
  accept: ["Accept", "It goes straight to you and your sessions. What is held stays held."],
  hold: ["Hold", "It waits here, and no session sees it until you release it."],
  refuse: [
    "Refuse",
    "It is turned away, with all that is waiting or held, and its senders are told.",
  ],
};

const MUTE_WARNING =
  "Their mail to you and to your sessions will be refused, including what is waiting or held now. " +
  "They will be told that it was not delivered.";

export function openHeld(_, signal) {
  let shown = [];
  const list = h("div.messages");
  const nothing = emptyState(
    "hold",
    "No mail is held",
    "Choose Hold above to read each message before your sessions do.",
  );
  const rest = h("p.muted.small");
  const forAll = h(
    "div.row",
    { hidden: true },
    button("Release all shown", () => release(shown)),
    button("Discard all shown", () => discard(shown), ".danger"),
  );
  const policies = h(
    "fieldset.stack.tight",
    h("legend", h("h3", "New mail")),
    Object.keys(POLICIES).map(drawPolicy),
  );
  const mutes = h("ul.plain.row");
  const noMutes = h("p.muted", "You have muted nobody.");
  nothing.hidden = true;
  noMutes.hidden = true;

  openPane(
    "Held mail and muting",
    paneBody(
      policies,
      h(
        "section.stack",
        h("div.row.spread", h("h3", "Muted"), button("Mute someone", muteSomeone)),
        mutes,
        noMutes,
      ),
      h(
        "section.stack",
        h("div.row.spread", h("h3", "Held for your review"), forAll),
        list,
        nothing,
        rest,
      ),
    ),
  );

  async function load() {
    const [held, controls] = await Promise.all([get("/v1/held"), get("/v1/me")]);
    shown = held.messages.slice(0, SHOWN);
    const left = held.left + held.messages.length - shown.length;
    syncList(list, shown, (mail) => mail.message_id, drawHeld);
    nothing.hidden = shown.length > 0;
    forAll.hidden = shown.length < 2;
    rest.textContent = left
      ? `${plural(left, "newer message")} will be shown as you deal with these.`
      : "";
    for (const radio of policies.elements) radio.checked = radio.value === controls.inbound;
    syncList(mutes, controls.muted, String, drawMute);
    noMutes.hidden = controls.muted.length > 0;
  }

  const refresh = follow(load, { signal, gapMs: 200, rosterGapMs: 10_000 });

  function button(label, work, classes = "", name = null) {
    const onclick = action(async () => {
      await work();
      await refresh();
      // The button may have gone with what it was about.
      if (document.activeElement === document.body) byId("pane-title").focus();
    });
    return h(
      `button.button.small${classes}`,
      { type: "button", "aria-label": name, onclick },
      label,
    );
  }

  function drawPolicy(policy) {
    const [label, explanation] = POLICIES[policy];
    const onchange = async () => {
      await setPolicy(policy).catch((error) => toast(error.message, "danger"));
      await refresh();
    };
    const radio = h("input", { type: "radio", name: "policy", value: policy, onchange });
    return h(
      "label.choice",
      radio,
      h("span", h("b", `${label}.`), " ", h("span.muted", explanation)),
    );
  }

  function drawMute(name) {
    const unmute = () => put(path`/v1/mutes/${name}`, { muted: false });
    return h(
      "li.attachment",
      h("span.truncate", name),
      button("Unmute", unmute, ".quiet", `Unmute ${name}`),
    );
  }

  function drawHeld(mail) {
    const author = authorOf(mail);
    const place = mail.channel
      ? `in #${mail.channel}`
      : mail.group.length > 0 && `with ${mail.group.join(", ")}`;
    const files = mail.files.map(({ name, bytes }) =>
      h("p.muted.small", icon("file"), ` ${name}, ${fileSize(bytes)}`),
    );
    return h(
      "article.message.held",
      avatarOf(mail),
      h(
        "div.stack.tight.grow",
        byline(
          mail,
          timeElement(mail.sent_at, dateAndClock(mail.sent_at)),
          place && h("span.truncate", place),
        ),
        textOf(mail),
        files,
        h(
          "div.row",
          button(
            "Release",
            () => release([mail]),
            ".primary",
            `Release the message from ${author}`,
          ),
          button("Discard", () => discard([mail]), ".danger", `Discard the message from ${author}`),
          button(`Mute ${mail.from_member}`, () => confirmMute(mail.from_member), ".quiet"),
        ),
      ),
    );
  }

  return refresh();
}

/** Only what the person was shown is named, so that mail which came since is not let in unseen. */
function decide(mail, isDiscarded) {
  const ids = mail.map((each) => each.message_id);
  return post("/v1/held/release", { message_ids: ids, discard: isDiscarded });
}

async function release(mail) {
  const { count } = await decide(mail, false);
  toast(`Released ${plural(count, "message")}.`);
}

function discard(mail) {
  return confirmDialog({
    title: `Discard ${plural(mail.length, "message")}?`,
    text: "Discarded mail cannot be brought back, and its sender sees that it was refused.",
    submit: "Discard",
    onSubmit: () => decide(mail, true),
  });
}

function setPolicy(policy) {
  const onSubmit = () => put("/v1/inbound", { policy });
  if (policy !== "refuse") return onSubmit();
  return confirmDialog({
    title: "Refuse all mail?",
    text: POLICIES.refuse[1],
    submit: "Refuse",
    onSubmit,
  });
}

function mute(name) {
  return put(path`/v1/mutes/${name}`, { muted: true });
}

export function confirmMute(name) {
  return confirmDialog({
    title: `Mute ${name}?`,
    text: MUTE_WARNING,
    submit: "Mute",
    onSubmit: () => mute(name),
  });
}

async function muteSomeone() {
  const { members } = await get("/v1/members");
  const others = members.map(({ member }) => member).filter((name) => name !== me.member);
  const names = h(
    "select",
    { name: "member", required: true },
    h("option", { value: "" }, "Choose…"),
    others.map((name) => h("option", { value: name }, name)),
  );
  await openDialog({
    title: "Mute someone",
    content: field("Member", names, MUTE_WARNING),
    submit: "Mute",
    danger: true,
    onSubmit: ({ member }) => mute(member),
  });
}
