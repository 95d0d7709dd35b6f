// Tells the relay which messages the person has seen: those on the screen of a window in use.

import { ApiError, post } from "../api.js";

const IDS_A_REPORT = 1_000;

/** Returns a function to call with the messages, each time that they have been drawn in `log`. */
export function reportReading(log, signal) {
  let unseen = new Set();
  let reporting = false;

  function isOnScreen(element) {
    const box = element.getBoundingClientRect();
    const frame = log.getBoundingClientRect();
    return box.bottom > frame.top && box.top < frame.bottom;
  }

  async function report() {
    if (reporting || !unseen.size || signal.aborted) return;
    if (document.hidden || !document.hasFocus()) return;
    const shown = [...log.querySelectorAll("[data-id]")]
      .filter((element) => unseen.has(element.dataset.id) && isOnScreen(element))
      .map((element) => element.dataset.id)
      .slice(-IDS_A_REPORT);
    if (!shown.length) return;
    reporting = true;
    try {
      await post("/v1/conversations/read", { shown });
      for (const id of shown) unseen.delete(id);
    } catch (error) {
      // They stay unread, and the next drawing reports them again.
      if (error instanceof ApiError) return;
      throw error;
    } finally {
      reporting = false;
    }
    report();
  }

  log.addEventListener("scroll", report, { passive: true });
  window.addEventListener("focus", report, { signal });
  window.addEventListener("resize", report, { signal });
  document.addEventListener("visibilitychange", report, { signal });

  return (messages) => {
    const waiting = messages.filter((message) => message.unread || message.awaits_reading);
    unseen = new Set(waiting.map((message) => message.message_id));
    report();
  };
}
