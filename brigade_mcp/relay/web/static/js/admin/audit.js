// The Audit log tab: who did what and when.

import { get } from "../api.js";
import { byId, emptyState, h, plural } from "../dom.js";
import { recordTable } from "../records.js";
import { timeElement } from "../time.js";

const FIRST_ENTRIES = 500;
const MOST_ENTRIES = 100_000;

// An action that is not listed is shown by its own name.
const ACTIONS = {
  "alias.add": "Added an alias",
  "alias.remove": "Removed an alias",
  "browser.sign_in": "Signed a browser in",
  "browser.sign_out": "Signed a browser out",
  "invite.create": "Made an invite",
  "invite.device": "Invited a device",
  "invite.revoke": "Revoked an invite",
  "member.join": "Joined",
  "member.leave": "Left",
  "member.remove": "Removed a member",
  "member.role": "Changed a role",
  "pin.lift": "Lifted a pin",
  "task.close": "Closed a task",
  "team.create": "Created the team",
  "token.create": "Made a token",
  "token.revoke": "Revoked a token",
  "token.rotate": "Rotated a token",
};

const wordsFor = ({ action }) => ACTIONS[action] ?? action;

export function auditTab(refresh) {
  const show = recordTable(byId("audit-table"), {
    caption: "Audit log, the newest first",
    columns: [
      { title: "Action", cell: wordsFor },
      { title: "By", cell: (entry) => entry.actor },
      { title: "Subject", kind: "wide", cell: (entry) => h("bdi", entry.subject) },
      { title: "When", cell: (entry) => timeElement(entry.at) },
    ],
    keyOf: (entry) => JSON.stringify(entry),
    filter: byId("audit-filter"),
    textOf: (entry) => [entry.actor, entry.action, wordsFor(entry), entry.subject],
    empty: () => emptyState("clock", "The log is empty", "Each act of administration comes here."),
  });

  let limit = FIRST_ENTRIES;
  byId("audit-more").addEventListener("click", () => {
    limit = Math.min(limit * 4, MOST_ENTRIES);
    refresh();
  });

  return async () => {
    const asked = limit;
    const { entries } = await get("/v1/audit", { limit: asked });
    show(entries.reverse());
    byId("audit-older").hidden = entries.length < asked;
    byId("audit-more").hidden = asked === MOST_ENTRIES;
    const covered = plural(asked, "entry", "entries");
    byId("audit-note").textContent = `This covers the newest ${covered}.`;
  };
}
