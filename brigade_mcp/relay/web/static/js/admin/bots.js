// Making and rotating a bot's token.

import { path, post } from "../api.js";
import { field, openDialog } from "../dialogs.js";
import { byId } from "../dom.js";
import { choice, openForm, select, wordInput } from "../forms.js";
import { DAY, HOUR } from "../time.js";
import { showSecret } from "./invites.js";

const LIFETIMES = [7, 30, 90, 365].map((days) => [days * DAY, `${days} days`]);
const GRACES = [
  [1, "At once"],
  [HOUR, "In 1 hour"],
  [DAY, "In 1 day"],
  [7 * DAY, "In 7 days"],
];

export async function addBot(refresh) {
  const hint = "Recipients see this name. An existing bot's name gives that bot another token.";
  const issued = await openForm({
    draft: "bot",
    title: "Make a bot's token",
    content: [
      field("Bot's name", wordInput("name", { required: true }), hint),
      field("The token lasts", select("seconds", LIFETIMES, 90 * DAY)),
      choice(
        { type: "checkbox", name: "sendOnly" },
        "Send only",
        "It can read nothing, not even the answer to a question.",
      ),
    ],
    submit: "Make the token",
    onSubmit({ name, seconds, sendOnly }) {
      const options = { send_only: Boolean(sendOnly), expires_seconds: Number(seconds) };
      return post("/v1/tokens", { name, ...options });
    },
  });
  if (issued) await showToken(issued, refresh);
}

export async function rotate(token, refresh) {
  const hint = "Until then both work, so that you can switch the job over.";
  const issued = await openDialog({
    title: `Rotate the token of ${token.member}`,
    content: field("The old token ends", select("seconds", GRACES, DAY), hint),
    submit: "Rotate",
    onSubmit({ seconds }) {
      return post(path`/v1/tokens/${token.token_id}/rotate`, { grace_seconds: Number(seconds) });
    },
  });
  if (issued) await showToken(issued, refresh);
}

function showToken(issued, refresh) {
  refresh();
  const address = issued.address ?? byId("tokens-panel").dataset.relay;
  return showSecret({
    title: `The token of ${issued.member}`,
    text: "Give the job these two variables, and keep the token as a secret.",
    label: "Environment",
    secret: `BRIGADE_URL=${address}\nBRIGADE_TOKEN=${issued.token}`,
  });
}
