// What every signed-in screen does: the sign for a lost connection, unread counts, and signing out.

import { root } from "./api.js";
import { byId, fill, h, icon } from "./dom.js";
import { connection, live, reconnect } from "./live.js";
import "./notifications.js";
import { signOut } from "./sign-out.js";
import "./unread.js";

const TONES = { connecting: "", live: "good", lost: "warning", "signed-out": "danger" };

function sign(state) {
  if (state === "lost") {
    const retry = h("button.button.small", { onclick: reconnect }, "Try now");
    const text = "The connection is lost, so this page may be out of date. Reconnecting…";
    return h("div.row", h("span", icon("warning"), " ", text), retry);
  }
  if (state === "signed-out") {
    const text = "This browser is signed out, or its access was revoked.";
    const help = h("a.button.small", { href: root.href }, "Sign in again");
    return h("div.row", h("span", icon("warning"), " ", text), help);
  }
  return null;
}

function showConnection() {
  const { state } = connection;
  document.body.dataset.connection = state;
  byId("connection-dot").className = `dot ${TONES[state]}`;
  fill(byId("connection"), sign(state)).className = `connection ${TONES[state]}`;
  if (state === "signed-out") clearScreen();
}

/** A revoked device should not go on showing the team's mail. */
function clearScreen() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const explanation = "The start page says why, and how to get back in.";
  const heading = h("h1", "You are signed out");
  const main = byId("main");
  for (const child of main.children) child.hidden = true;
  main.className = "page";
  main.append(h("div.empty", icon("warning"), heading, h("p", explanation)));
  byId("unread-total").hidden = true;
  document.title = "Signed out · Brigade";
}

/** A screen may keep its place after the #, which following the link would replace. */
function skipToContent(event) {
  event.preventDefault();
  byId("main").focus();
}

byId("skip").addEventListener("click", skipToContent);
live.addEventListener("state", showConnection);
byId("sign-out").addEventListener("click", signOut);
showConnection();
