"""How tasks read on a terminal."""

import shlex

from brigade_mcp.cli.mail_view import file_lines, quoted
from brigade_mcp.cli.output import counted, table, when
from brigade_mcp.wire.tasks import Task, Tasks
from brigade_mcp.wire.text import one_line

HIDDEN = "Where you hold, refuse or mute a member's mail, their text is hidden."


def _status(task: Task) -> str:
    """The status as people say it. To the relay, an abandoned or a waiting task is open."""
    if task.status != "open":
        return task.status
    if task.abandoned:
        return "abandoned"
    return "waiting" if task.waiting_for else "open"


def _audience(task: Task) -> str:
    """Whom it is for, as an address that `--to` takes."""
    if task.assignee:
        return f"@{task.assignee}/{task.repo}" if task.repo else f"@{task.assignee}"
    return f"repo:{task.repo}" if task.repo else "anyone"


def board_text(page: Tasks, *, empty: str) -> str:
    rows = [
        [task.task_id, _status(task), task.author, _audience(task), task.holder, task.title]
        for task in page.tasks
    ]
    lines = [table(["task", "status", "author", "for", "holder", "title"], rows, empty=empty)]
    if page.next:
        more = counted(page.left, "more task")
        lines.append(f"({more}: add `--cursor {shlex.quote(page.next)}`.)")
    if any(task.hidden for task in page.tasks):
        lines.append(HIDDEN)
    return "\n".join(lines)


def standing(task: Task) -> str:
    """One sentence on where a task stands, and what holds it up."""
    why = f": {task.reason.rstrip('.')}" if task.reason else ""
    return one_line(f"{task.task_id} {_state(task)}{why}.")


def _state(task: Task) -> str:
    if task.closed_by:
        return f"was closed by {task.closed_by}"
    if task.status == "taken":
        return f"is taken by {task.holder}"
    if task.status == "done":
        return f"was done by {task.holder}"
    if task.status == "failed":
        return f"has failed, as {task.holder} could not do it" if task.holder else "has failed"
    state = "was abandoned, and is open again" if task.abandoned else "is open"
    return f"{state} for {_audience(task)}"


def task_text(task: Task) -> str:
    lines = [
        standing(task),
        f"Title: {one_line(task.title)}",
        f"Added by {one_line(task.author)} at {when(task.created_at)}",
    ]
    if task.after:
        lines.append(f"After: {', '.join(task.after)}")
    lines += quoted(None, task.body or "")
    lines += file_lines(task.files)
    if task.result:
        label = "Result" if task.status == "done" else "Reason"
        lines += [f"{label}, at {when(task.updated_at)}:", *quoted(None, task.result)]
    if task.late_results_left_out:
        lines.append(
            f"(Its thread has {counted(task.late_results_left_out, 'older late result')}.)"
        )
    for late in task.late_results:
        lines.append(f"Too late, from {one_line(late.member)} at {when(late.sent_at)}:")
        lines += quoted(None, late.text or "")
    if task.hidden:
        lines.append(HIDDEN)
    lines.append(f"Its thread: brigade history {task.message_id}")
    return "\n".join(lines)
