// Devices, browsers and bots, each of which has a token that can be revoked.

import { del, get, me, path } from "../api.js";
import { confirmDialog, toast } from "../dialogs.js";
import { badge, byId, emptyState, h } from "../dom.js";
import { recordTable, rowButton } from "../records.js";
import { signOut } from "../sign-out.js";
import { ago } from "../time.js";
import { addBot, rotate } from "./bots.js";

const EFFECTS = {
  device: "Its sessions go offline at once, and the browsers that it signed in are signed out.",
  browser: "That browser is signed out at once.",
  bot: "Whatever uses this token stops working at once.",
};

export const KIND = {
  title: "Kind",
  cell: ({ kind }) => (kind === "browser" ? "Browser" : "Computer"),
};
export const ADDED = { title: "Added", cell: (token) => ago(token.created_at) };
export const LAST_USED = {
  title: "Last used",
  cell: ({ last_used_at: at }) => (at ? ago(at) : "never"),
};

export function tokensTab(refresh) {
  const showBots = recordTable(byId("bot-table"), {
    caption: "Bots' tokens",
    columns: [
      { title: "Bot", cell: (token) => [token.member, idLine(token)] },
      { title: "Can", cell: (token) => (token.send_only ? "only send" : "send and read") },
      LAST_USED,
      { title: "Expires", cell: ({ expires_at: at }) => (at ? ago(at) : "never") },
      { title: "Actions", kind: "actions", cell: (token) => botButtons(token, refresh) },
    ],
    keyOf: (token) => token.token_id,
    empty() {
      const text = "A token lets a CI job or a script send mail under a name of its own.";
      return emptyState("admin", "No bot has a token", text);
    },
  });
  const showDevices = recordTable(byId("device-table"), {
    caption: "People's devices",
    columns: [
      { title: "Member", cell: (token) => token.member },
      { title: "Device", kind: "wide", cell: deviceName },
      KIND,
      ADDED,
      LAST_USED,
      { title: "Actions", kind: "actions", cell: (token) => revokeButton(token, refresh) },
    ],
    keyOf: (token) => token.token_id,
    filter: byId("device-filter"),
    textOf: (token) => [token.member, token.name, KIND.cell(token), token.token_id],
    empty: () => emptyState("team", "There are no devices", "Each one that joins is listed here."),
  });
  byId("add-bot").addEventListener("click", () => addBot(refresh));

  return async () => {
    const tokens = await readTokens();
    showBots(tokens.filter((token) => token.kind === "bot"));
    showDevices(tokens.filter((token) => token.kind !== "bot"));
  };
}

/** The audit log names a token by its id. */
function idLine(token) {
  return h("span.detail", h("span.mono", token.token_id));
}

export function deviceName(token) {
  const isThis = token.token_id === me.token_id;
  return [h("bdi", token.name), isThis && [" ", badge("This browser", "accent")], idLine(token)];
}

function botButtons(token, refresh) {
  const rotateButton = rowButton("Rotate", {
    label: `Rotate ${nameOf(token)}`,
    key: `rotate ${token.token_id}`,
    onclick: () => rotate(token, refresh),
  });
  return [rotateButton, revokeButton(token, refresh)];
}

function nameOf({ kind, member, name }) {
  return kind === "bot" ? `the token of ${member}` : `${member}'s ${name}`;
}

export function revokeButton(token, refresh) {
  if (token.token_id === me.token_id) {
    return rowButton("Sign out", { label: "Sign out of this browser", onclick: signOut });
  }
  return rowButton("Revoke", {
    label: `Revoke ${nameOf(token)}`,
    key: token.token_id,
    danger: true,
    onclick: async () => (await revoke(token)) && refresh(),
  });
}

async function revoke(token) {
  const isOwn = token.kind === "device" && token.member === me.member;
  const revoked = await confirmDialog({
    title: `Revoke ${nameOf(token)}?`,
    text: [EFFECTS[token.kind], isOwn && " That may include this one.", lockOutWarning(token)],
    submit: "Revoke",
    onSubmit: () => del(path`/v1/tokens/${token.token_id}`),
  });
  if (revoked) toast("It is revoked.");
  return revoked;
}

/** An admin cannot make a device for someone else, so losing the last one is hard to mend. */
function lockOutWarning({ kind, member, otherKinds }) {
  // A computer's browsers may all end with it.
  const hasSpare = kind === "browser" ? otherKinds.length > 0 : otherKinds.includes("device");
  if (kind === "bot" || hasSpare) return null;
  const outlook = otherKinds.length ? "may be left with no device" : "has no other device";
  return h("b", ` ${member} ${outlook}. Only the relay's operator can then let them back in.`);
}

/** The tokens that the caller may see. Each also lists the kinds of its member's other tokens. */
export async function readTokens() {
  const { tokens } = await get("/v1/tokens");
  const byMember = Map.groupBy(tokens, (token) => token.member);
  return tokens.map((token) => {
    const others = byMember.get(token.member).filter((each) => each !== token);
    return { ...token, otherKinds: others.map((each) => each.kind) };
  });
}
