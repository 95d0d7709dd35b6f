// Forms in dialogs, whose text outlasts a failed send, a slip of the Escape key and a reload.

import { newKey } from "./api.js";
import { openDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { keepForm, loadDraft, saveDraft } from "./drafts.js";

/**
 * Like `openDialog`, but what is typed is kept under the name `draft` until the relay accepts it.
 *
 * `onSubmit(values, key)` is given an idempotency key. It is the same for as long as the values
 * are, so that trying again after a lost reply does nothing twice.
 */
export function openForm({ draft, onSubmit, ...options }) {
  const attemptName = `${draft}:attempt`;
  let forgetText = null;
  return openDialog({
    ...options,
    onOpen(form) {
      forgetText = keepForm(form, draft);
    },
    async onSubmit(values) {
      const json = JSON.stringify(values);
      const last = loadDraft(attemptName);
      const key = last?.json === json ? last.key : newKey();
      saveDraft(attemptName, { json, key });
      const result = await onSubmit(values, key);
      forgetText();
      saveDraft(attemptName, null);
      return result;
    },
  });
}

/** A field for one name or word, which a phone should neither correct nor capitalise. */
export function wordInput(name, attributes = {}) {
  const asTyped = { autocomplete: "off", autocapitalize: "none", spellcheck: "false" };
  return h("input", { name, ...asTyped, ...attributes });
}

/** A drop-down list. `options` holds a [value, text] for each choice. */
export function select(name, options, chosen) {
  const choices = options.map(([value, text]) => {
    return h("option", { value: String(value), selected: value === chosen }, text);
  });
  return h("select", { name }, choices);
}

/** A radio button or a checkbox, with its label and an explanation. */
export function choice(attributes, label, explanation) {
  const words = h("span.stack.choice-words", label, h("span.hint", explanation));
  return h("label.choice.explained", h("input", attributes), words);
}
