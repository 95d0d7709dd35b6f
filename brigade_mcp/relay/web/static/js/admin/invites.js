// Making an invite, showing its message, and listing and revoking those that are open.

import { del, path, post } from "../api.js";
import { confirmDialog, field, openDialog } from "../dialogs.js";
import { emptyState, h } from "../dom.js";
import { choice, openForm, select, wordInput } from "../forms.js";
import { recordTable, rowButton } from "../records.js";
import { codeBlock, richText } from "../text.js";
import { DAY, HOUR, ago } from "../time.js";

const ROLES = [
  ["member", "Member"],
  ["admin", "Admin"],
];
const LIFETIMES = [
  ["", "The relay's usual time"],
  [HOUR, "1 hour"],
  [DAY, "1 day"],
  [7 * DAY, "7 days"],
  [30 * DAY, "30 days"],
];

export async function inviteSomeone(refresh) {
  const way = (value) => ({ type: "radio", name: "way", value, checked: value === "terminal" });
  const name = wordInput("member", { required: true });
  const invitation = await openForm({
    draft: "invite",
    title: "Invite someone",
    content: [
      field("Name", name, "What teammates call them. It replaces any open invite for this name."),
      h(
        "fieldset",
        h("legend", "They will use"),
        choice(way("terminal"), "Claude Code", "They run one line to install Brigade and join."),
        choice(way("web"), "Only a browser", "They open a link, and install nothing."),
      ),
      h(
        "div.field-pair",
        field("Role", select("role", ROLES)),
        field("The invite lasts", select("seconds", LIFETIMES)),
      ),
    ],
    submit: "Make the invite",
    onSubmit({ member, role, way, seconds }) {
      const lifetime = Number(seconds) || null;
      return post("/invite", { member, role, web: way === "web", expires_seconds: lifetime });
    },
  });
  if (!invitation) return;
  refresh();
  await showSecret({
    title: `Forward this to ${invitation.member}`,
    text: `Send it privately: whoever has it can join as ${invitation.member}.`,
    label: "Message",
    secret: invitation.message,
    notes: invitation.notes,
  });
}

/** Show something that the relay gives out once, ready to be copied. */
export function showSecret({ title, text, label, secret, notes = [] }) {
  return openDialog({
    title,
    content: [
      h("p", text, " It is shown only this once."),
      codeBlock(secret, { label, wrapped: true }),
      notes.map((note) => h("div.notice.warning.small", richText(note))),
    ],
  });
}

export function inviteTable(parent, refresh) {
  const revokeButton = (invite) => {
    const onclick = async () => (await revoke(invite)) && refresh();
    const label = `Revoke the invite for ${invite.member}`;
    return rowButton("Revoke", { label, danger: true, onclick });
  };
  return recordTable(parent, {
    caption: "Open invites",
    columns: [
      { title: "For", cell: (invite) => invite.member },
      { title: "As", cell: (invite) => (invite.new_device ? "another device" : invite.role) },
      { title: "Made by", cell: (invite) => invite.created_by },
      { title: "Expires", cell: (invite) => ago(invite.expires_at) },
      { title: "Actions", kind: "actions", cell: revokeButton },
    ],
    keyOf: (invite) => invite.invite_id,
    empty: () => emptyState("team", "No invite is open", "One is listed until it is used."),
  });
}

function revoke(invite) {
  return confirmDialog({
    title: `Revoke the invite for ${invite.member}?`,
    text: "It stops working at once. You can make another.",
    submit: "Revoke",
    onSubmit: () => del(path`/v1/invites/${invite.invite_id}`),
  });
}
