// The page of an invite. It waits for a click, so that a preview which runs scripts uses nothing up.

import { byId } from "../dom.js";
import { approach, enter, explain, offer, secretInUrl as secret } from "./door.js";

function show({ team, member, invited_by: inviter }) {
  byId("heading").textContent = `Join ${team} on Brigade`;
  const opening = inviter ? `${inviter} has invited you, as ${member}.` : `You join as ${member}.`;
  explain(
    `${opening} The link works once, and this browser then stays signed in. ` +
      "So use the browser that you work in, and not a private window.",
  );
  offer(`Join as ${member}`, () => enter("join", secret));
}

if (secret) {
  approach({ preview: "preview-invite", route: "join", secret, show });
} else {
  explain("Paste the invite that you were sent.");
  byId("paste").hidden = false;
  byId("paste").onsubmit = (event) => {
    event.preventDefault();
    const pasted = byId("invite").value;
    // A pasted message has the invite at its end.
    location.hash = pasted.slice(Math.max(pasted.lastIndexOf("brigade1_"), 0)).replace(/\s/g, "");
  };
}
