// The steps that a sign-in link and an invite share: look at the secret, offer it, and use it.

import { newKey, pageUrl, request, root } from "../api.js";
import { byId } from "../dom.js";

// A new link that differs only after the # would not load the page again.
addEventListener("hashchange", () => location.reload());

export const secretInUrl = location.hash.slice(1);

export function explain(text) {
  byId("explanation").textContent = text;
  byId("explanation").hidden = !text;
}

/** Show the one button. It is off while `act` runs. */
export function offer(label, act) {
  const button = byId("enter");
  button.textContent = label;
  button.hidden = false;
  button.disabled = false;
  button.onclick = () => {
    button.disabled = true;
    byId("failure").textContent = "";
    act();
  };
  button.focus();
}

function fail(error, retry) {
  explain("");
  byId("failure").textContent = error.message;
  if (error.code === "unavailable" || error.code === "rate_limited") {
    offer("Try again", retry);
  } else {
    byId("enter").hidden = true;
    byId("home").hidden = false;
  }
}

/** The secret leaves the address first, so that the next page has no trace of it. */
function goIn() {
  history.replaceState(null, "", location.pathname);
  location.replace(root);
}

// An attempt that got no answer is kept for this tab, as it alone can repeat the request.
const attemptName = (secret) => `attempt:${secret.slice(-12)}`;

/** Use the secret up, and go into the app. */
export async function enter(route, secret, more = {}) {
  const attempt = sessionStorage.getItem(attemptName(secret)) ?? newKey();
  sessionStorage.setItem(attemptName(secret), attempt);
  try {
    await request("POST", pageUrl(route), { body: { secret, attempt, ...more } });
  } catch (error) {
    if (error.code !== "unavailable") sessionStorage.removeItem(attemptName(secret));
    fail(error, () => enter(route, secret, more));
    return;
  }
  sessionStorage.removeItem(attemptName(secret));
  goIn();
}

/** Find out whom the secret is for, and pass that to `show`. This uses nothing up. */
export async function approach({ preview, route, secret, show }) {
  if (sessionStorage.getItem(attemptName(secret))) {
    await enter(route, secret);
    return;
  }
  let destination;
  try {
    destination = await request("POST", pageUrl(preview), { body: { secret } });
  } catch (error) {
    fail(error, () => approach({ preview, route, secret, show }));
    return;
  }
  if (destination.is_in) goIn();
  else show(destination);
}
