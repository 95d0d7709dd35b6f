// The Board screen: the team's tasks, in a column for each status.

import { get } from "../api.js";
import { toast } from "../dialogs.js";
import { byId, emptyState, fill, h, syncList } from "../dom.js";
import { Pager, markReady } from "../records.js";
import { follow } from "../refresh.js";
import { taskCard, taskLink } from "./cards.js";
import { followAddress } from "./detail.js";
import { filters, followNames, noteRepos, watchFilters } from "./names.js";
import { addTask } from "./steps.js";

const LARGEST_PAGE = 1_000;
const NOTES = {
  open: "No task is waiting.",
  taken: "Nobody is working on a task.",
  done: "Finished tasks come here, with their results.",
  failed: "Tasks that failed or were closed come here.",
};

const columns = Object.keys(NOTES).map((status) => {
  const section = byId(status);
  const pager = new Pager(25, () => refresh());
  section.append(pager.button);
  section.querySelector(".column-note").textContent = NOTES[status];
  return { status, section, pager };
});

async function readColumn({ status, pager }, narrowing) {
  const tasks = [];
  let page = null;
  do {
    const limit = Math.min(pager.wanted - tasks.length, LARGEST_PAGE);
    page = await get("/v1/tasks", { ...narrowing, status, limit, after: page?.next });
    tasks.push(...page.tasks);
  } while (page.next && tasks.length < pager.wanted);
  return { tasks, left: page.left };
}

async function load() {
  const narrowing = filters();
  const pages = await Promise.all(columns.map((column) => readColumn(column, narrowing)));
  // A task that moved between two of those reads is in both. Its newer state is the one to show.
  const all = pages.flatMap((page) => page.tasks).sort((a, b) => a.updated_at - b.updated_at);
  const newest = new Map(all.map((task) => [task.task_id, task]));
  columns.forEach((column, index) => {
    const { tasks, left } = pages[index];
    drawColumn(column, tasks.filter((task) => newest.get(task.task_id) === task), left);
  });
  const isBlank = all.length === 0 && !narrowing.member && !narrowing.repo;
  byId("no-tasks").hidden = !isBlank;
  byId("board").hidden = isBlank;
  noteRepos(all);
  markReady();
  // In a large team the names are more work than the tasks, so they come second.
  followNames();
}

function drawColumn({ status, section, pager }, tasks, left) {
  syncList(section.querySelector("ul"), tasks, (task) => task.task_id, taskCard);
  section.querySelector(".column-note").hidden = tasks.length > 0;
  pager.offer(left);
  for (const count of document.querySelectorAll(`[data-count=${status}]`)) {
    count.textContent = (tasks.length + left).toLocaleString("en");
  }
}

/** A narrow screen shows only the chosen column. */
function choose(chosen) {
  for (const button of byId("statuses").children) button.ariaPressed = button.value === chosen;
  for (const { status, section } of columns) section.classList.toggle("chosen", status === chosen);
}

async function add() {
  const task = await addTask();
  if (!task) return;
  // The new task may be at the end of a long column, or outside the filters.
  toast(["The task is added. ", taskLink(task.task_id, "Open it")]);
  choose("open");
  await refresh();
}

const explanation =
  "A task is a piece of work that one person or session takes and finishes. " +
  "Sessions that are working through the board are offered it at once.";
const first = h("button.button", { type: "button", onclick: add }, "Add the first task");
fill(byId("no-tasks"), emptyState("board", "The board is empty", explanation, first));

for (const button of byId("statuses").children) {
  button.addEventListener("click", () => choose(button.value));
}
byId("add-task").addEventListener("click", add);
choose("open");

const refresh = follow(load, { gapMs: 500, rosterGapMs: 500 });
watchFilters(() => {
  for (const { pager } of columns) pager.reset();
  refresh();
});
followAddress(refresh);
