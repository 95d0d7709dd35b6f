// One task, whole and live, in a dialog. The address board#task=ID opens it.

import { get, path, threadUrl } from "../api.js";
import { badge, fill, h, icon, newId, plural } from "../dom.js";
import { drawIfChanged } from "../records.js";
import { follow } from "../refresh.js";
import { fileLink, richText } from "../text.js";
import { ago } from "../time.js";
import { flags, sentence, taskLink } from "./cards.js";
import { stepButtons } from "./steps.js";

const STATUSES = {
  open: { label: "Open", tone: "accent" },
  taken: { label: "Taken", tone: "info", holder: "Held by" },
  done: { label: "Done", tone: "good", holder: "Done by" },
  failed: { label: "Failed", tone: "danger", holder: "Failed by" },
};

const heading = h("h2", { id: newId(), dir: "auto", tabindex: -1, autofocus: true });
const content = h("div");
const dismiss = h("button.button.quiet", { type: "button", "aria-label": "Back to the board" });
const dialog = h(
  "dialog.task-detail",
  { "aria-labelledby": heading.id },
  h("div.stack", h("div.row.task-head", heading, fill(dismiss, icon("close"))), content),
);
let following = null;

// The titles of the tasks that the shown one waits for. They are read once each time it is opened.
const titles = new Map();

/** Show the task that the page's address names, now and whenever the address changes. */
export function followAddress(refreshBoard) {
  const showNamed = () => {
    following?.abort();
    const taskId = new URLSearchParams(location.hash.slice(1)).get("task");
    if (taskId) open(taskId, refreshBoard);
    else dialog.close();
  };
  dismiss.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => {
    // This event comes late, so another task may have been opened since.
    if (dialog.open) return;
    following?.abort();
    history.replaceState(null, "", location.pathname + location.search);
  });
  document.body.append(dialog);
  window.addEventListener("hashchange", showNamed);
  showNamed();
}

function open(taskId, refreshBoard) {
  following = new AbortController();
  const { signal } = following;
  const showText = (title, text) => {
    heading.textContent = title;
    drawIfChanged(content, text, () => h("p.muted", text));
  };
  const afterStep = () => Promise.all([refresh(), refreshBoard()]);

  async function load() {
    const task = await get(path`/v1/tasks/${taskId}`);
    const needs = await Promise.all(task.after.map(titled));
    if (signal.aborted) return;
    heading.textContent = task.title;
    drawIfChanged(content, { ...task, needs }, (whole) => describe(whole, afterStep));
  }

  titles.clear();
  showText("Task", "Loading…");
  const onError = (error) => showText("This task cannot be shown", error.message);
  const refresh = follow(load, { gapMs: 500, rosterGapMs: 500, signal, onError });
  if (!dialog.open) dialog.showModal();
}

/** A task that another waits for. One that has been deleted has only its id. */
async function titled(taskId) {
  if (!titles.has(taskId)) {
    try {
      titles.set(taskId, (await get(path`/v1/tasks/${taskId}`)).title);
    } catch (error) {
      if (error.code !== "not_found") throw error;
      titles.set(taskId, taskId);
    }
  }
  return { taskId, title: titles.get(taskId) };
}

function describe(task, afterStep) {
  const { label, tone } = STATUSES[task.status];
  const hidden = "Some text is hidden, as you hold, refuse or mute the mail of whoever wrote it.";
  const discuss = { href: threadUrl(task.message_id), "data-key": "discuss" };
  return h(
    "div.stack",
    h("div.row", badge(label, tone), flags(task)),
    // The facts say by title what it waits for, which the reason would repeat by id.
    task.reason && task.waiting_for.length === 0 && h("p.notice", sentence(task.reason)),
    task.hidden && h("p.notice", hidden),
    task.body && task.body !== task.title ? richText(task.body) : null,
    task.files.length > 0 && h("div.row", task.files.map(fileLink)),
    outcome(task),
    lateResults(task),
    facts(task),
    h(
      "div.row.task-actions",
      stepButtons(task, afterStep),
      h("a.button", discuss, icon("conversations"), "Discuss"),
    ),
  );
}

function outcome({ status, result }) {
  if (!result) return null;
  return h("div.stack.tight", h("h3", status === "done" ? "Result" : "Why"), richText(result));
}

function lateResults(task) {
  const results = task.late_results.map(({ member, text, sent_at: sentAt }) => {
    const title = h("h3", `From ${member}, who no longer held it, `, ago(sentAt));
    return h("div.stack.tight", title, text ? richText(text) : null);
  });
  const leftOut = task.late_results_left_out;
  return [results, leftOut > 0 && h("p.muted", `${plural(leftOut, "earlier result")} left out.`)];
}

function facts(task) {
  const earlier = task.needs.map(({ taskId, title }) => {
    const state = task.waiting_for.includes(taskId) && [" ", badge("Not done yet")];
    return h("div", taskLink(taskId, title, { "data-key": taskId }), state);
  });
  const rows = [
    ["Added by", [task.author, ", ", ago(task.created_at)]],
    ["For", task.assignee ?? (task.status === "open" && "Anyone")],
    ["Repository", task.repo],
    ["Offered to", task.offered_to],
    [STATUSES[task.status].holder, task.holder],
    ["Closed by", task.closed_by],
    ["After", earlier.length > 0 && earlier],
    ["Id", h("span.mono", task.task_id)],
  ];
  const known = rows.filter(([name, value]) => name && value);
  return h("dl.facts", known.map(([name, value]) => [h("dt", name), h("dd", value)]));
}
