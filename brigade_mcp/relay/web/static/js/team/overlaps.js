// Paths that several sessions have changed, and paths that someone has claimed.

import { writeUrl } from "../api.js";
import { byId, h, plural, syncList } from "../dom.js";
import { Pager } from "../records.js";
import { ago } from "../time.js";

/** Returns a function that shows items in a list, a few at a time. */
function shortList(id, keyOf, drawItem) {
  const pager = new Pager(6, () => show(shown));
  let shown = [];
  function show(items) {
    shown = items;
    syncList(byId(id), pager.take(items), keyOf, drawItem);
  }
  byId(id).after(pager.button);
  return show;
}

// Two repositories can have the same name.
const overlapKey = ({ path, editors }) => `${editors[0].session_id} ${path}`;
const listOverlaps = shortList("overlap-list", overlapKey, overlapItem);
const listClaims = shortList("claim-list", (claim) => claim.claim_id, claimItem);

export function showOverlaps({ overlaps, left_out: leftOut }) {
  listOverlaps(overlaps);
  const none = "None. When two sessions have unmerged changes to one file, it shows here.";
  const more = leftOut ? `${plural(leftOut, "older overlap")} cannot be listed.` : "";
  byId("overlaps-note").textContent = overlaps.length ? more : none;
}

export function showClaims({ claims, left }) {
  listClaims(claims);
  byId("claims").hidden = claims.length === 0;
  const more = `${plural(left, "more claim")} can be listed with the command brigade claims.`;
  byId("claims-note").textContent = left ? more : "";
}

function pathLine({ repo, path }) {
  const place = h("span.muted.small", " in ", h("bdi", repo));
  return h("p.breakable", h("bdi.mono", h("b", path)), place);
}

function overlapItem(overlap) {
  const editors = overlap.editors.map(({ member, session_id: sessionId, branch, since }) => {
    const link = {
      href: writeUrl(sessionId),
      title: "Write to this session",
      "data-key": `${sessionId} ${overlap.path}`,
    };
    const onBranch = branch ? [" on ", h("bdi.mono", branch)] : null;
    return h("li.breakable", h("a", link, member), onBranch, " · ", ago(since));
  });
  const others = overlap.editors_left_out > 0 && h("li", `and ${overlap.editors_left_out} more`);
  const list = h("ul.plain.small.muted.stack.tight", editors, others);
  return h("li.stack.tight", pathLine(overlap), list);
}

function claimItem(claim) {
  const reason = claim.reason ? [": ", h("bdi", claim.reason)] : null;
  const detail = [claim.member, reason, " · ends ", ago(claim.expires_at)];
  return h("li.stack.tight", pathLine(claim), h("p.small.muted.breakable", detail));
}
