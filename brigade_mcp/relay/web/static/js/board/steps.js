// Adding a task, and each step that a person can take with one.

import { me, newKey, path, post } from "../api.js";
import { action, field } from "../dialogs.js";
import { h } from "../dom.js";
import { openForm, wordInput } from "../forms.js";

export function addTask() {
  const details = h("textarea", { name: "body", rows: 5 });
  return openForm({
    draft: "task",
    title: "Add a task",
    content: [
      field("Title", h("input", { name: "title", required: true, autocomplete: "off" })),
      field("Details", details, "Whoever takes it has only this to go on, so be exact."),
      audienceFields({}),
    ],
    submit: "Add",
    onSubmit({ title, body, ...audience }, key) {
      return post("/v1/tasks", { idempotency_key: key, title, body, to: address(audience) });
    },
  });
}

function audienceFields({ assignee: who, repo }) {
  const person = wordInput("member", { list: "member-names", placeholder: "Anyone", value: who });
  const place = wordInput("repo", { list: "repo-names", placeholder: "Any", value: repo });
  return h("div.field-pair", field("Person", person), field("Repository", place));
}

function address(audience) {
  const member = audience.member.trim().replace(/^@/, "");
  const repo = audience.repo.trim().replace(/^repo:/, "");
  if (member) return repo ? `@${member}/${repo}` : `@${member}`;
  return repo ? `repo:${repo}` : null;
}

function send(task, step, key, fields = {}) {
  return post(path`/v1/tasks/${task.task_id}/${step}`, { idempotency_key: key, ...fields });
}

function assign(task) {
  return openForm({
    draft: `${task.task_id}:assign`,
    title: "Assign this task",
    content: [audienceFields(task), h("p.hint", "Leave both empty to let anyone take it.")],
    submit: "Assign",
    onSubmit: (audience, key) => send(task, "assign", key, { to: address(audience) }),
  });
}

/** Makes a function that asks for a text, and then takes a step with it. */
function withText(step, { label, hint, required = false, ...dialog }) {
  return (task) => {
    return openForm({
      ...dialog,
      draft: `${task.task_id}:${step}`,
      content: field(label, h("textarea", { name: "text", rows: 4, required }), hint),
      onSubmit: ({ text }, key) => send(task, step, key, { text }),
    });
  };
}

const finish = withText("done", {
  title: "Finish this task",
  label: "Result",
  hint: "Its author is sent this.",
  submit: "Finish",
});
const fail = withText("fail", {
  title: "Report that this task failed",
  label: "Why it failed",
  hint: "Tasks that wait for it fail too.",
  required: true,
  submit: "Report",
  danger: true,
});
const release = withText("release", {
  title: "Give this task back",
  label: "Note for its author",
  hint: "Optional. Anyone can then take the task.",
  submit: "Give back",
});
const close = withText("close", {
  title: "Close this task?",
  label: "Reason",
  hint: "Optional. A closed task counts as failed, and so do the tasks that wait for it.",
  submit: "Close task",
  danger: true,
});

/** The relay decides what is allowed. This only leaves out the buttons that would be of no use. */
export function stepButtons(task, afterStep) {
  const isOpen = task.status === "open";
  const isTaken = task.status === "taken";
  const isOwner = me.role === "admin" || task.author === me.member;
  const isForMe = task.assignee === me.member;
  const isHeld = isTaken && task.holder === me.member;
  const isFree = isOpen && task.waiting_for.length === 0 && (!task.assignee || isForMe);

  const takeKey = newKey();
  const take = () => send(task, "take", takeKey);
  const button = (text, run, style) => {
    const onclick = action(async () => (await run(task)) && afterStep());
    return h("button.button", { type: "button", class: style, "data-key": text, onclick }, text);
  };
  return [
    isFree && button("Take", take, "primary"),
    isHeld && button("Finish", finish, "primary"),
    isOpen && (isOwner || isForMe) && button("Assign", assign),
    (isHeld || (isOpen && isForMe)) && button("Give back", release),
    isHeld && button("Report failure", fail),
    (isOpen || isTaken) && isOwner && button("Close task", close, "danger"),
  ];
}
