// A task in brief, as its column shows it.

import { avatar, badge, h, icon, plural } from "../dom.js";
import { ago } from "../time.js";

export function taskLink(taskId, text, attributes = {}) {
  return h("a", { href: `#task=${taskId}`, ...attributes }, text);
}

/** The relay words a reason as a clause. */
export function sentence(clause) {
  return `${clause[0].toUpperCase()}${clause.slice(1)}.`;
}

export function taskCard(task) {
  const title = { dir: "auto", class: "breakable", "data-key": task.task_id };
  const repo = task.repo && h("span.with-icon.muted", icon("repo"), h("bdi.truncate", task.repo));
  const tags = [repo, ...flags(task)].filter(Boolean);
  return h(
    "li.card.task.stack.tight",
    taskLink(task.task_id, task.title, title),
    tags.length > 0 && h("div.row.small", tags),
    h("div.row.spread.small.muted", person(task), ago(task.updated_at)),
  );
}

/** What sets a task apart from others with its status. */
export function flags(task) {
  const waits = task.waiting_for.length;
  return [
    task.abandoned && badge("Abandoned", "warning"),
    waits > 0 && badge(`Waits for ${plural(waits, "task")}`),
    task.offered_to && badge("Offered", "info"),
    task.status === "taken" && task.reason && badge("Holder offline", "warning"),
    task.closed_by && badge("Closed"),
  ];
}

function person({ holder, assignee, author, closed_by: closedBy }) {
  const withFace = (name, text) => h("span.with-icon", avatar(name), h("span.truncate", text));
  if (closedBy) return withFace(closedBy, `by ${closedBy}`);
  if (holder) return withFace(holder, holder);
  if (assignee) return withFace(assignee, `for ${assignee}`);
  return h("span.truncate", `from ${author}`);
}
