// Starts a turn with a teammate's message, and shows Brigade's notices. Copilot runs one copy for
// each conversation, and ends it with the terminal. Hooks do all the rest, so this asks for no
// tools, hooks or permissions.

import { joinSession } from "@github/copilot-sdk/extension";

import { Channel } from "../channel/client.mjs";

const session = await joinSession({});

async function onPush({ post, notice }) {
  if (notice) await session.log(notice);
  // With no attachments and no mode, the text loads no file and leaves the mode as it is.
  if (post) await session.send({ prompt: post, mode: "enqueue" });
}

const channel = new Channel({
  host: "copilot",
  key: session.sessionId,
  onPush,
  onConnect: () => channel.send({ event: "joined" }),
});

// A turn can end with no hook, as when another hook drops its prompt.
session.on("session.idle", () => channel.send({ event: "idle" }));
