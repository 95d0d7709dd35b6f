// One connection to the relay's changes, which is kept up until it is stopped.
// It is a stream where that works, and long polls behind a proxy that buffers.

import { ApiError, SAME_SITE, apiUrl, refusal, reported, request } from "./api.js";

const FIRST_EVENT_MS = 4_000;
const POLL_MS = 35_000;
const STREAM_AGAIN_MS = 10 * 60_000;
const PAUSES_MS = [100, 500, 1_000, 2_000, 3_000, 5_000];

// The next page of this tab need not find out again that streams do not get through.
const POLL_UNTIL = "brigade:poll-until";

/** Call `onEvent` at each tick, and `onFailure` when the connection breaks, until `signal` aborts. */
export async function followTicks({ onEvent, onFailure, signal }) {
  let failures = 0;
  const heard = (event) => {
    failures = 0;
    if (!signal.aborted) onEvent(event);
  };
  while (!signal.aborted) {
    try {
      if (Date.now() < Number(sessionStorage.getItem(POLL_UNTIL))) await poll(heard, signal);
      else await stream(heard, signal);
    } catch (error) {
      if (signal.aborted) return;
      // One break is routine: proxies end long requests, and nodes take turns.
      if (failures > 0) onFailure(error);
      const pause = PAUSES_MS[Math.min(failures, PAUSES_MS.length - 1)];
      failures += 1;
      await new Promise((resolve) => setTimeout(resolve, pause * (0.75 + Math.random() / 2)));
    }
  }
}

async function stream(onEvent, signal) {
  const silence = new AbortController();
  let timer = setTimeout(() => silence.abort(), FIRST_EVENT_MS);
  let patienceMs = null;
  try {
    const response = await fetch(apiUrl("/v1/changes"), {
      headers: SAME_SITE,
      signal: AbortSignal.any([signal, silence.signal]),
      cache: "no-store",
    });
    if (!response.ok) throw await refusal(response);
    for await (const event of events(response.body)) {
      if (event.error) throw reported(event.error);
      patienceMs ??= event.heartbeat_seconds * 1_500 + 2_000;
      clearTimeout(timer);
      timer = setTimeout(() => silence.abort(), patienceMs);
      onEvent(event);
    }
    throw new ApiError("unavailable", "The relay ended the connection.");
  } catch (error) {
    if (!silence.signal.aborted || patienceMs !== null) throw error;
    // If a poll is answered though the stream never began, something on the way holds streams back.
    await pollOnce(null, signal, FIRST_EVENT_MS);
    sessionStorage.setItem(POLL_UNTIL, Date.now() + STREAM_AGAIN_MS);
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
}

async function* events(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) {
      if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
    }
  }
}

async function poll(onEvent, signal) {
  let cursor = null;
  while (Date.now() < Number(sessionStorage.getItem(POLL_UNTIL))) {
    const polled = await pollOnce(cursor, signal, POLL_MS);
    cursor = polled.cursor;
    onEvent(polled.event);
  }
}

function pollOnce(cursor, signal, timeoutMs) {
  return request("POST", apiUrl("/v1/changes/poll"), { body: { cursor }, signal, timeoutMs });
}
