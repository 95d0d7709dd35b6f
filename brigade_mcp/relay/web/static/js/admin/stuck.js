// The Stuck mail tab: what has waited too long, and why. It shows none of anyone's text.

import { get } from "../api.js";
import { badge, byId, emptyState, h, plural } from "../dom.js";
import { recordTable } from "../records.js";
import { richText } from "../text.js";
import { ago } from "../time.js";

export function stuckTab() {
  const show = recordTable(byId("stuck-table"), {
    caption: "Stuck mail, the oldest first",
    columns: [
      { title: "From and to", cell: parties },
      { title: "Sent", cell: (mail) => ago(mail.sent_at) },
      { title: "Status", cell: statusBadge },
      { title: "Why", kind: "wide", cell: (mail) => richText(mail.reason) },
    ],
    keyOf: (mail) => mail.key,
    empty() {
      const text = "Mail that has waited too long shows here, with the reason but not its text.";
      return emptyState("check", "No mail is stuck", text);
    },
  });

  return async () => {
    // The reply also counts each member's mail, which is least work for a short time.
    const { stuck, stuck_left_out: leftOut } = await get("/v1/activity", { since_seconds: 1 });
    show(withKeys(stuck));
    const note = byId("stuck-note");
    note.hidden = stuck.length === 0;
    note.textContent =
      `${plural(stuck.length + leftOut, "message is", "messages are")} waiting. ` +
      (leftOut ? `These are the oldest ${stuck.length}.` : "The oldest come first.");
  };
}

/** One message can wait at several sessions of one member. */
function withKeys(stuck) {
  const copies = Map.groupBy(stuck, (mail) => mail.message_id);
  return stuck.map((mail) => {
    return { ...mail, key: `${mail.message_id} ${copies.get(mail.message_id).indexOf(mail)}` };
  });
}

function statusBadge({ status }) {
  return badge(status, status === "held" ? "warning" : "info");
}

function parties(mail) {
  const id = h("span.detail", h("span.mono", mail.message_id));
  return [mail.from_member, h("span.muted", " to "), mail.to_member, id];
}
