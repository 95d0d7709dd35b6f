// The place to write. What is typed there is kept in the browser until the relay has stored it.

import { ApiError } from "../api.js";
import { fill, h, icon, syncList } from "../dom.js";
import { loadDraft, saveDraft } from "../drafts.js";
import { attachments } from "./attachments.js";
import { sendOnce } from "./outbox.js";
import { isTouch } from "./pane.js";

const DAY = 86_400;

// The ways in which a message can arrive. The first of each list is the usual one.
const MAIL_MODES = [
  { id: "mail", label: "Deliver now", fields: {} },
  { id: "note", label: "Leave as a note", fields: { wake: false } },
  { id: "person", label: "For the person only", fields: { for_person: true } },
];
const POST_MODES = [{ id: "post", label: "As a post", fields: {} }];
const PIN_MODES = [
  ...POST_MODES,
  { id: "day", label: "Pinned for a day", fields: { pin_seconds: DAY } },
  { id: "week", label: "Pinned for a week", fields: { pin_seconds: 7 * DAY } },
];

const MODES_HELP =
  "Delivering now wakes an idle session. A note waits for its next turn. " +
  "Mail for the person notifies them, and no model reads it.";
const IN_DOUBT =
  "The relay did not answer. Your draft is kept: send it again, and it will arrive only once.";

/**
 * A form that sends a message. `name` is its draft's, and `onSent` is given each receipt.
 * It is hidden until `aim` gives it somewhere to send to.
 */
export function composer({ name, onSent, signal, asksFirst = false }) {
  const draft = { body: "", files: [], attempt: null, reply: null, choices: {} };
  Object.assign(draft, loadDraft(name));
  const save = () => saveDraft(name, draft.body || draft.files.length ? draft : null);
  const files = attachments(draft, save);
  let usual = [];
  let isSending = false;

  const body = h("textarea", {
    name: "body",
    rows: isTouch ? 1 : 2,
    dir: "auto",
    "aria-label": "Message",
    value: draft.body,
  });
  const destination = h("select", { name: "destination", "aria-label": "Reply to" });
  const mode = h("select", { name: "mode", "aria-label": "How it arrives" });
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const attach = h(
    "button.button.quiet",
    {
      type: "button",
      "aria-label": "Attach files",
      title: "Attach files",
      onclick: () => picker.click(),
    },
    icon("attach"),
  );
  const ask = h(
    "button.button",
    { value: "question", title: "Send it as a question, which expects an answer" },
    "Ask",
  );
  const send = h("button.button", { value: "message" }, "Send");
  const quote = h("div.quoting", { hidden: true });
  const problem = h("p.notice.danger", { role: "alert" }, draft.attempt && IN_DOUBT);
  const keys = h("span.hint.keys");
  const form = h(
    "form.composer.column",
    problem,
    h(
      "div.composer-box",
      quote,
      body,
      files.element,
      h("div.composer-tools", attach, picker, h("div.choices", destination, mode), ask, send),
    ),
    !isTouch && keys,
  );
  const element = h("div.composer-frame", { hidden: true }, form);

  const destinations = () => draft.reply?.destinations ?? usual;
  const chosenDestination = () => destinations().find((each) => each.id === destination.value);
  const usualButton = () => (asksFirst && !ask.hidden ? ask : send);

  function modesNow() {
    const { isChannel, canPin } = chosenDestination();
    if (canPin) return PIN_MODES;
    return isChannel ? POST_MODES : MAIL_MODES;
  }

  function drawChoices() {
    const option = ({ id, label }) => h("option", { value: id }, label);
    const offer = (select, choices) => {
      syncList(
        select,
        choices.map(({ id, label }) => ({ id, label })),
        (each) => each.id,
        option,
      );
      const chosen = choices.find((each) => each.id === draft.choices[select.name]) ?? choices[0];
      if (select.value !== chosen.id) select.value = chosen.id;
      select.hidden = choices.length === 1;
    };
    offer(
      destination,
      destinations().map((each) => ({ ...each, label: `To ${each.label}` })),
    );
    offer(mode, modesNow());
    mode.title = modesNow() === MAIL_MODES ? MODES_HELP : "";
    const { label, isChannel } = chosenDestination();
    body.placeholder = label ? `Write to ${label}` : "Write your question or message";
    ask.hidden = Boolean(isChannel);
    for (const button of [ask, send]) button.classList.toggle("primary", button === usualButton());
    const verb = usualButton() === ask ? "asks" : "sends";
    keys.textContent = `Enter ${verb}. Shift+Enter starts a new line. Put code between lines of \`\`\`.`;
  }

  function draw() {
    const quoted = draft.reply?.quoted;
    element.hidden = !destinations().length;
    if (!element.hidden) drawChoices();
    quote.hidden = !quoted;
    syncList(quote, quoted ? [quoted] : [], String, drawQuote);
  }

  /** Say where a message can go, unless the person picks one to reply to. */
  function aim(offered) {
    usual = offered;
    draw();
  }

  /** Answer the message that the person has picked, which starts with the `quoted` text. */
  function replyTo(offered, quoted) {
    draft.reply = { destinations: offered, quoted };
    save();
    draw();
    body.focus();
  }

  /** Once a reply is begun, neither new mail nor a reload may change whom it is for. */
  function holdAim() {
    const isBegun = Boolean(draft.body) && Boolean(usual[0]?.fields.reply_to);
    if (isBegun) draft.reply ??= { destinations: usual };
    else if (!draft.reply?.quoted) draft.reply = null;
  }

  function drawQuote(text) {
    const onclick = () => {
      draft.reply = null;
      changed();
      body.focus();
    };
    const cancel = h(
      "button.button.quiet.small",
      { type: "button", "aria-label": "Do not reply to this", onclick },
      icon("close"),
    );
    return h("div.line", icon("reply"), h("span.grow.truncate", text), cancel);
  }

  async function submit(kind) {
    const text = body.value;
    const { fields } = chosenDestination();
    const way = modesNow().find((each) => each.id === mode.value).fields;
    if (fields.to === "") throw new Error("Say whom it is for.");
    await files.finish();
    if (!text.trim() && !draft.files.length) return;
    const sentFiles = [...draft.files];
    const content = {
      // A message must have a body.
      body: text.trim() ? text : sentFiles.map((file) => file.name).join(", "),
      file_ids: sentFiles.map((file) => file.file_id),
      ...way,
    };
    const intent = { ...content, choices: draft.choices, to: fields.reply_to ? null : fields.to };
    const sent = await sendOnce(draft, save, { ...fields, ...content, kind }, intent);

    // The person may have typed on while it was on its way.
    if (body.value.startsWith(text)) body.value = body.value.slice(text.length);
    draft.files = draft.files.filter((file) => !sentFiles.includes(file));
    if (!body.value) draft.reply = null;
    // A pin is made once. The other choices last, so that a private exchange stays private.
    if (way.pin_seconds) delete draft.choices.mode;
    changed();
    files.draw();
    if (!signal.aborted) onSent(sent);
  }

  function changed() {
    draft.body = body.value;
    holdAim();
    save();
    draw();
    resize();
  }

  function resize() {
    body.style.height = "auto";
    body.style.height = `${body.scrollHeight}px`;
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isSending) return;
    const button = event.submitter ?? usualButton();
    isSending = true;
    button.ariaDisabled = "true";
    fill(problem);
    try {
      await submit(button.value);
    } catch (error) {
      const isUnanswered = error instanceof ApiError && error.code === "unavailable";
      fill(problem, isUnanswered ? IN_DOUBT : `Not sent. ${error.message}`);
    } finally {
      isSending = false;
      button.ariaDisabled = null;
    }
  });

  body.addEventListener("input", changed);

  body.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    const isInCode = body.value.slice(0, body.selectionStart).split("```").length % 2 === 0;
    if ((isTouch || isInCode) && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    form.requestSubmit(usualButton());
  });

  for (const select of [destination, mode]) {
    select.addEventListener("change", () => {
      draft.choices[select.name] = select.value;
      save();
      drawChoices();
    });
  }

  picker.addEventListener("change", () => {
    files.add([...picker.files]);
    picker.value = "";
  });

  body.addEventListener("paste", ({ clipboardData }) => {
    // A spreadsheet also puts a picture of its cells on the clipboard.
    if (!clipboardData.types.includes("text/plain")) files.add([...clipboardData.files]);
  });

  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault(), {
    signal,
  });
  document.addEventListener(
    "drop",
    (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      if (!element.hidden) files.add([...event.dataTransfer.files]);
    },
    { signal },
  );

  requestAnimationFrame(resize);
  return {
    element,
    aim,
    replyTo,
    focus: () => body.focus(),
    /** Take the focus on opening, unless the person has moved it or would get a keyboard. */
    offerFocus() {
      if (!isTouch && document.activeElement.id === "pane-title") body.focus();
    },
  };
}
