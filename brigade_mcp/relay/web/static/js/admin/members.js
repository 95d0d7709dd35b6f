// The Members tab: each member's role and aliases, their removal, and the open invites.

import { del, get, me, pageUrl, path, put } from "../api.js";
import { openDialog, toast } from "../dialogs.js";
import { avatar, badge, byId, emptyState, h, plural } from "../dom.js";
import { choice } from "../forms.js";
import { recordTable, rowButton } from "../records.js";
import { ago } from "../time.js";
import { editAliases } from "./aliases.js";
import { inviteTable } from "./invites.js";

const ROLES = { admin: ["Admin", "accent"], member: ["Member"], bot: ["Bot", "info"] };

export function membersTab(refresh) {
  const showInvites = inviteTable(byId("invite-table"), refresh);
  const showMembers = recordTable(byId("member-table"), {
    caption: "Members",
    columns: [
      { title: "Member", cell: nameCell },
      { title: "Role", cell: ({ role }) => badge(...ROLES[role]) },
      { title: "Devices", cell: ({ devices }) => devices.length || badge("None", "warning") },
      { title: "Last seen", cell: lastSeen },
      { title: "Actions", kind: "actions", cell: (member) => buttons(member, refresh) },
    ],
    keyOf: ({ member }) => member,
    filter: byId("member-filter"),
    textOf: ({ member, role, aliases }) => [member, role, ...aliases],
    empty: () => emptyState("team", "There are no members", "Invite someone."),
  });

  return async () => {
    const [{ members }, { invites }] = await Promise.all([get("/v1/members"), get("/v1/invites")]);
    showMembers(members);
    showInvites(invites);
    byId("member-count").textContent = members.length.toLocaleString("en");
    byId("invites").hidden = invites.length === 0;
  };
}

function nameCell({ member, aliases }) {
  const others = aliases.length > 0 && h("span.detail", aliases.join(", "));
  const you = member === me.member && [" ", badge("You")];
  return h("span.who", avatar(member), h("span", member, you, others));
}

export function lastSeen({ sessions_online: online, last_used_at: lastUsedAt }) {
  if (online) return badge(`${plural(online, "session")} online`, "good");
  return lastUsedAt ? ago(lastUsedAt) : "never";
}

function buttons(info, refresh) {
  const { member, role } = info;
  const button = (text, label, run, danger) => {
    const onclick = async () => (await run(info)) && refresh();
    return rowButton(text, { label, danger, onclick });
  };
  return [
    role !== "bot" && button("Role", `Role of ${member}`, changeRole),
    button("Aliases", `Aliases of ${member}`, () => editAliases(info, refresh)),
    button("Remove", `Remove ${member}`, remove, true),
  ];
}

function changeRole({ member, role }) {
  const option = (value) => ({ type: "radio", name: "role", value, checked: value === role });
  const stepDown =
    "If an admin becomes a member, the invites that they made are revoked. " +
    "Bots' tokens that they were shown go on working until you rotate them.";
  return openDialog({
    title: `Role of ${member}`,
    content: [
      h(
        "fieldset",
        h("legend.visually-hidden", "Role"),
        choice(option("member"), "Member", "Sends and reads mail, and uses the board."),
        choice(option("admin"), "Admin", "Also invites and removes people, and manages tokens."),
      ),
      role === "admin" && h("p.hint", stepDown),
    ],
    submit: "Save",
    async onSubmit(values) {
      await put(path`/v1/members/${member}/role`, values);
      if (member === me.member && values.role !== "admin") location.assign(pageUrl("team"));
    },
  });
}

async function remove({ member, role }) {
  const effects =
    "Their devices and sessions are signed out at once, and their unread mail is refused. " +
    "Teammates keep their history with them. This cannot be undone.";
  const keepBots = choice(
    { type: "checkbox", name: "keep_bots", value: "true" },
    "Keep the bots' tokens that they were shown",
    "Those jobs then go on working, and so does any copy of a token that this person has.",
  );
  const removed = await openDialog({
    title: `Remove ${member} from ${me.team}?`,
    content: [
      member === me.member && h("p.notice.warning", "This is you."),
      h("p", effects),
      // A member may have been an admin once, and was then shown tokens too.
      role !== "bot" && keepBots,
    ],
    submit: "Remove",
    danger: true,
    onSubmit: (values) => del(path`/v1/members/${member}`, values),
  });
  if (!removed) return false;
  const bots = removed.revoked_tokens.map((token) => token.member).join(", ");
  // A job has just stopped working, so that notice stays until it is dismissed.
  if (bots) toast(`${member} is removed. These bots' tokens are revoked too: ${bots}.`, "danger");
  else toast(`${member} is removed.`);
  return true;
}
