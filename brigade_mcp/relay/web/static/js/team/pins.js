// The pins in force: notices that every session in their scope is given.

import { del, path, post } from "../api.js";
import { confirmDialog, field, toast } from "../dialogs.js";
import { badge, byId, h, plural, syncList } from "../dom.js";
import { openForm, select } from "../forms.js";
import { Pager, byName, rowButton } from "../records.js";
import { richText } from "../text.js";
import { DAY, HOUR, ago } from "../time.js";

const EVERYONE = "#general";
const LIFETIMES = [
  [HOUR, "1 hour"],
  [4 * HOUR, "4 hours"],
  [DAY, "1 day"],
  [7 * DAY, "7 days"],
  [30 * DAY, "30 days"],
];

const pager = new Pager(5, () => redraw());
let redraw = null;
byId("pin-list").after(pager.button);

export function showPins(reply, refresh) {
  redraw = () => showPins(reply, refresh);
  const newest = pager.take(reply.pins.toReversed());
  syncList(byId("pin-list"), newest, (pin) => pin.message_id, (pin) => pinItem(pin, refresh));
  byId("pins-note").textContent = note(reply);
}

function note({ pins, left_out: leftOut }) {
  if (leftOut) return `${plural(leftOut, "more pin")} cannot be listed.`;
  if (pins.length) return "";
  return "None. A pin is a notice, such as a deploy freeze, that every session is given.";
}

function scopeName(scope) {
  return scope === EVERYONE ? "Everyone" : scope.replace(/^repo:/, "");
}

function pinItem(pin, refresh) {
  const hidden = h("p.muted", "Hidden, as you hold, refuse or mute their mail.");
  // The relay tells only those who may lift a pin who has had it.
  const mayLift = pin.seen_by !== null;
  const lift = rowButton("Lift", {
    label: `Lift ${pin.from_member}'s pin for ${scopeName(pin.scope)}`,
    key: pin.message_id,
    onclick: async () => (await liftPin(pin)) && refresh(),
  });
  return h(
    "li.stack.tight",
    h("div.row.spread", badge(scopeName(pin.scope), "accent"), mayLift && lift),
    pin.body === null ? hidden : richText(pin.body),
    h("p.small.muted", pin.from_member, " · ends ", ago(pin.expires_at), mayLift && reach(pin)),
  );
}

function reach({ seen_by: names }) {
  const text = `reached ${plural(names.length, "member")}`;
  return names.length > 0 && [" · ", h("span", { title: names.join(", ") }, text)];
}

function liftPin(pin) {
  return confirmDialog({
    title: "Lift this pin?",
    text: "The sessions that were given it are told that it no longer holds.",
    submit: "Lift",
    onSubmit: () => del(path`/v1/pins/${pin.message_id}`),
  });
}

export async function addPin(repos) {
  const scopes = [EVERYONE, ...repos.sort(byName).map((repo) => `repo:${repo}`)];
  const to = select("to", scopes.map((scope) => [scope, scopeName(scope)]));
  // A kept draft may be for a repository that is no longer listed. One must then choose again.
  to.required = true;
  const text = h("textarea", { name: "body", rows: 3, required: true });
  const sent = await openForm({
    draft: "pin",
    title: "Pin a notice",
    content: [
      field("Notice", text, "Each session is given it with its next turn. It wakes no model."),
      h("div.field-pair", field("For", to), field("Lasts", select("seconds", LIFETIMES, DAY))),
    ],
    submit: "Pin",
    onSubmit: ({ to, body, seconds }, key) => {
      return post("/v1/messages", { idempotency_key: key, to, body, pin_seconds: Number(seconds) });
    },
  });
  if (sent) toast("The notice is pinned.");
  return sent;
}
