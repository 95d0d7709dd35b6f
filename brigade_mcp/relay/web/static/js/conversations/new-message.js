// The view that starts a thread, or posts to a channel.

import { toast } from "../dialogs.js";
import { h } from "../dom.js";
import { loadDraft, saveDraft } from "../drafts.js";
import { follow } from "../refresh.js";
import { addressField, loadAddresses } from "./addresses.js";
import { composer } from "./composer.js";
import { openPane, paneBody } from "./pane.js";
import { goTo } from "./route.js";

export function openNewMessage({ to }, signal) {
  // Each link has a draft of its own, so that words for one person never turn up addressed to another.
  const name = `new:${to}`;
  const addressName = `${name}:address`;
  const writer = composer({ name, onSent, signal, asksFirst: true });
  const field = addressField({
    value: loadDraft(addressName) ?? to,
    onChange,
    onDone: writer.focus,
  });

  function onChange(address, label) {
    saveDraft(addressName, address && address !== to ? address : null);
    const isChannel = address.startsWith("#");
    const canPin = address === "#general";
    writer.aim([
      { id: "typed", label: label ?? address, fields: { to: address }, isChannel, canPin },
    ]);
  }

  function onSent(sent) {
    saveDraft(addressName, null);
    if (sent.not_reached.length) {
      toast(
        `It did not reach those with no session online: ${sent.not_reached.join(", ")}.`,
        "warning",
      );
    }
    goTo(sent.channel ? { channel: sent.channel } : { thread: sent.message_id });
  }

  const help = h(
    "p.muted.small",
    h("b", "Ask"),
    " tells the other side that you are waiting for an answer. It will come to this screen, " +
      "even if you close the tab meanwhile. ",
    h("b", "Send"),
    " expects none.",
  );
  openPane("New message", paneBody(field.element, writer.element, help));
  if (to) writer.focus();
  else field.focus();

  // The suggestions are read once, and again only if that fails.
  let isLoaded = false;
  async function load() {
    if (isLoaded) return;
    const addresses = await loadAddresses();
    isLoaded = true;
    if (!signal.aborted) field.offer(addresses);
  }
  return follow(load, { signal })();
}
