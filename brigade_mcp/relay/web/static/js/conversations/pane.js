// The frame that every view of the pane shares.

import { byId, fill, h, icon } from "../dom.js";
import { setTitle } from "../unread.js";

/** Whether the person types on a screen, whose keyboard would cover what they came to read. */
export const isTouch = matchMedia("(pointer: coarse)").matches;

/** Fill the pane under a heading. Returns the heading's parts, for the view to fill in later. */
export function openPane(title, ...content) {
  const heading = h("h2.truncate", { id: "pane-title", tabindex: -1 });
  const subtitle = h("p.muted.small.truncate");
  const tools = h("div.row.end.tight");
  const back = h(
    "a.button.quiet.back",
    { href: "#", "aria-label": "Back to the list" },
    icon("back"),
  );
  fill(byId("pane"), h("div.pane-head", back, h("div.grow", heading, subtitle), tools), content);

  function retitle(text, more = "") {
    // Writing the same text again would end the reader's selection.
    if (heading.textContent !== text) heading.textContent = text;
    if (subtitle.textContent !== more) subtitle.textContent = more;
    setTitle(text);
  }

  retitle(title);
  if (document.activeElement.type !== "search" || isTouch) heading.focus({ preventScroll: true });
  return { retitle, tools };
}

/** The part of a pane that scrolls. */
export function paneBody(...content) {
  return h("div.pane-body", h("div.column.stack.loose", content));
}
