// Signing out, which ends this browser's token.

import { access, pageUrl, request, root } from "./api.js";
import { confirmDialog } from "./dialogs.js";
import { forgetDrafts } from "./drafts.js";

export function signOut() {
  const wayBack =
    "onlyDevice" in document.body.dataset
      ? "This is your only device, so only whoever runs the relay can let you back in."
      : "To get back in, run brigade web, or make a link on another of your devices.";
  return confirmDialog({
    title: "Sign out of this browser?",
    text: `Unsent drafts are deleted. ${wayBack}`,
    submit: "Sign out",
    async onSubmit() {
      await request("POST", pageUrl("sign-out"), { body: {} });
      forgetDrafts();
      access.dispatchEvent(new Event("signed-out"));
      location.assign(root);
    },
  });
}
