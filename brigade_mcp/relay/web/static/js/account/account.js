// The account screen: one's own devices and aliases.

import { editAliases } from "../admin/aliases.js";
import { inviteTable, showSecret } from "../admin/invites.js";
import { ADDED, KIND, LAST_USED, deviceName, readTokens, revokeButton } from "../admin/tokens.js";
import { get, me, post } from "../api.js";
import { action } from "../dialogs.js";
import { byId, emptyState } from "../dom.js";
import { markReady, recordTable } from "../records.js";
import { follow } from "../refresh.js";
import { clock } from "../time.js";
import "./away-notices.js";

const NO_ALIAS = "You have none. An alias, such as your git email, is another address for you.";

let aliases = [];

const showInvites = inviteTable(byId("invite-table"), () => refresh());
const showDevices = recordTable(byId("device-table"), {
  caption: "Your devices",
  columns: [
    { title: "Device", cell: deviceName },
    KIND,
    ADDED,
    LAST_USED,
    { title: "Actions", kind: "actions", cell: (token) => revokeButton(token, refresh) },
  ],
  keyOf: (token) => token.token_id,
  empty: () => emptyState("team", "You have no devices", "Ask an admin for a new invite."),
});

async function load() {
  const [tokens, { invites }, { members }] = await Promise.all([
    readTokens(),
    get("/v1/invites"),
    get("/v1/members"),
  ]);
  // An admin is sent the whole team's.
  const isMine = (each) => each.member === me.member;
  const devices = tokens.filter(isMine);
  showDevices(devices);
  byId("only-device").hidden = devices.length > 1;
  showInvites(invites.filter(isMine));
  byId("invites").hidden = !invites.some(isMine);
  aliases = members.find(isMine)?.aliases ?? [];
  byId("aliases").textContent = aliases.join(", ") || NO_ALIAS;
  markReady();
}

async function addBrowser() {
  const link = await post("/link");
  await showSecret({
    title: "Sign in another browser",
    text: `Open this link there by ${clock(link.expires_at)}. Whoever opens it first becomes you.`,
    label: "Link",
    secret: link.url,
    notes: link.notes,
  });
}

async function addComputer() {
  const invitation = await post("/invite");
  refresh();
  await showSecret({
    title: "Add a computer",
    text: "Follow this on that computer. Whoever has it can join as you.",
    label: "Message",
    secret: invitation.message,
    notes: invitation.notes,
  });
}

const refresh = follow(load, { gapMs: 1_000 });
byId("add-browser").addEventListener("click", action(addBrowser));
byId("add-computer").addEventListener("click", action(addComputer));
byId("edit-aliases").addEventListener("click", () => {
  editAliases({ member: me.member, aliases }, refresh);
});
