// The page of a sign-in link.

import { byId } from "../dom.js";
import { approach, enter, explain, offer, secretInUrl as secret } from "./door.js";

function show({ team, member, signed_in_as: other }) {
  const who = `${member} in ${team}`;
  if (other) {
    explain(`This browser is signed in as ${other}. This link would make it ${who} instead.`);
    offer(`Switch to ${member}`, () => enter("sign-in", secret, { switch: true }));
    byId("home").hidden = false;
  } else if (location.search === "?ask") {
    explain(`This link signs this browser in as ${who}. It works once.`);
    offer(`Sign in as ${member}`, () => enter("sign-in", secret));
  } else {
    enter("sign-in", secret);
  }
}

if (secret) {
  approach({ preview: "preview-link", route: "sign-in", secret, show });
} else {
  explain("Run brigade web in a terminal, or make a link under Your devices in another browser.");
  byId("home").hidden = false;
}
