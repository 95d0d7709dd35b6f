// Sends a draft so that it goes once, however often the person has to try.

import { newKey, post } from "../api.js";

/**
 * Send `request`, and return the receipt. `intent` is the part of it that the person chose.
 *
 * If no answer comes, the relay may have stored the message all the same. So the request is kept in
 * `draft.attempt`, and a try with the same intent repeats it exactly, with the same key. That holds
 * after a reload, and even if newer mail has changed what a reply would answer.
 */
export async function sendOnce(draft, save, request, intent) {
  const wanted = JSON.stringify(intent);
  if (draft.attempt?.intent !== wanted) {
    draft.attempt = { intent: wanted, request: { ...request, idempotency_key: newKey() } };
  }
  save();
  const sent = await post("/v1/messages", draft.attempt.request).catch((error) => {
    // A refusal for what it says or names is final, so the next try starts afresh.
    if (["invalid_input", "not_found", "conflict"].includes(error.code)) draft.attempt = null;
    save();
    throw error;
  });
  draft.attempt = null;
  return sent;
}
