// Dialogs, passing notices, and buttons that call the relay.

import { byId, h, icon, newId } from "./dom.js";

const TOAST_MS = 5_000;
const TOASTS_SHOWN = 4;

/** A notice in the corner. One whose tone is "danger" stays until it is dismissed. */
export function toast(content, tone = "good") {
  const tray = byId("toasts");
  const dismiss = h("button.button.quiet.small", { "aria-label": "Dismiss" }, icon("close"));
  const notice = h("div.toast", { class: tone }, h("span.grow", content), dismiss);
  dismiss.addEventListener("click", () => notice.remove());
  // Showing it anew puts it above a dialog that has opened since.
  tray.togglePopover(false);
  tray.togglePopover(true);
  tray.append(notice);
  if (tray.children.length > TOASTS_SHOWN) tray.firstChild.remove();
  if (tone !== "danger") setTimeout(() => notice.remove(), TOAST_MS);
}

/** A listener that runs `work`, ignores clicks until it ends, and shows its error as a toast. */
export function action(work) {
  return async (event) => {
    const control = event.currentTarget;
    // Unlike `disabled`, this leaves the keyboard's focus where it is.
    if (control.ariaDisabled === "true") return;
    control.ariaDisabled = "true";
    try {
      await work(event);
    } catch (error) {
      toast(error.message, "danger");
    } finally {
      control.ariaDisabled = null;
    }
  };
}

/**
 * Show a modal form. Resolves to what `onSubmit(values, form)` returned, or to null if cancelled.
 * If `onSubmit` throws, the dialog stays open with what was typed, and shows why.
 * With no `submit` label, it only has a Close button. `onOpen(form)` runs once it is shown.
 */
export function openDialog({ title, content, submit, danger = false, onSubmit, onOpen }) {
  const heading = h("h2", { id: newId() }, title);
  const problem = h("p.notice.danger", { role: "alert" });
  const cancel = h("button.button", { type: "button" }, submit ? "Cancel" : "Close");
  const accept = submit && h("button.button.primary", { class: danger && "danger" }, submit);
  const form = h("form.stack", heading, content, problem, h("div.row.end", cancel, accept));
  const dialog = h("dialog", { "aria-labelledby": heading.id }, form);
  let result = null;

  cancel.addEventListener("click", () => dialog.close());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!accept || accept.ariaDisabled === "true") return;
    accept.ariaDisabled = "true";
    problem.textContent = "";
    try {
      result = (await onSubmit?.(Object.fromEntries(new FormData(form)), form)) ?? true;
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    } finally {
      accept.ariaDisabled = null;
    }
  });

  document.body.append(dialog);
  dialog.showModal();
  onOpen?.(form);
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(result);
    });
  });
}

/** Ask before something that cannot be undone. Resolves to null if the answer is no. */
export function confirmDialog({ title, text, submit, onSubmit }) {
  return openDialog({ title, content: h("p", text), submit, danger: true, onSubmit });
}

/** A control with its label, and perhaps a hint. */
export function field(label, control, hint) {
  control.id ||= newId();
  const help = hint && h("span.hint", { id: newId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h("div.field", h("label", { for: control.id }, label), control, help);
}
