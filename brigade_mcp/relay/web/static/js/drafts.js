// What a person has typed and not yet sent. It is kept in this browser until they sign out.

import { me } from "./api.js";

// The path is no part of this, as each run of the loopback proxy has a new one.
const PREFIX = `brigade:${me.member_id}:`;

// Where storage is full or forbidden, a draft still lasts as long as the page.
const unsaved = new Map();

export function loadDraft(name) {
  if (unsaved.has(name)) return unsaved.get(name);
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

/** Keep any value that JSON can hold. Null removes the draft. */
export function saveDraft(name, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + name);
    else localStorage.setItem(PREFIX + name, JSON.stringify(value));
    unsaved.delete(name);
  } catch {
    unsaved.set(name, value);
  }
}

export function forgetDrafts() {
  unsaved.clear();
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(PREFIX)) localStorage.removeItem(key);
  }
}

/** Restore a form's named fields, and save them as they change. Returns what forgets the draft. */
export function keepForm(form, name) {
  const fields = [...form.elements].filter((each) => each.name && each.type !== "file");
  const saved = loadDraft(name) ?? {};
  const isChoice = (each) => each.type === "checkbox" || each.type === "radio";
  const keyOf = (each) => (isChoice(each) ? `${each.name}=${each.value}` : each.name);
  const stateOf = (each) => (isChoice(each) ? "checked" : "value");
  for (const each of fields) {
    if (Object.hasOwn(saved, keyOf(each))) each[stateOf(each)] = saved[keyOf(each)];
  }
  form.addEventListener("input", () => {
    saveDraft(name, Object.fromEntries(fields.map((each) => [keyOf(each), each[stateOf(each)]])));
  });
  return () => saveDraft(name, null);
}

window.addEventListener("beforeunload", (event) => {
  if ([...unsaved.values()].some((value) => value !== null)) event.preventDefault();
});
