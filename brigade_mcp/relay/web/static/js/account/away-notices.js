// The account screen's switch for the notices that a notify gateway sends.

import { me, put } from "../api.js";
import { action } from "../dialogs.js";
import { byId } from "../dom.js";

const ON =
  "They are on. If your admin has given a gateway your address, " +
  "it tells you of mail that waits while you are away.";
const OFF = "They are off. Nothing tells you of mail that waits while you are away.";

const button = byId("switch-away-notices");
let enabled = me.away_notices;

function draw() {
  byId("away-notices").textContent = enabled ? ON : OFF;
  button.textContent = enabled ? "Turn off" : "Turn on";
}

async function toggle() {
  await put("/v1/away-notices", { enabled: !enabled });
  enabled = !enabled;
  draw();
}

draw();
button.addEventListener("click", action(toggle));
