"""How a task appears in a tool's result."""

from typing import NamedTuple

from brigade_mcp.pump import details
from brigade_mcp.server.admission import Admission
from brigade_mcp.server.tool import Result
from brigade_mcp.wire.tasks import Task

_ALWAYS_SHOWN = {"task_id", "status", "author", "holder"}
_SHOWN_IF_SET = (
    "assignee",
    "offered_to",
    "closed_by",
    "abandoned",
    "after",
    "waiting_for",
    "late_results_left_out",
    "hidden",
    "message_id",
)
_TEXT_FIELDS = ("title", "repo", "reason", "body", "files", "result", "late_results")


class _Text(NamedTuple):
    """Fields of a task that are shown or left out together."""

    author: str | None
    fields: Result


def facts(task: Task) -> Result:
    """What the relay says of a task, which is no teammate's text."""
    row = task.model_dump(include=_ALWAYS_SHOWN)
    return row | _set_fields(task, *_SHOWN_IF_SET)


def largest_row(task: Task) -> Result:
    """A row of a list that is at least as large as any that `rows` makes of this task."""
    return facts(task) | _heading(task).fields | {"omitted": _TEXT_FIELDS}


def rows(tasks: list[Task], admission: Admission, *, whole: bool) -> list[Result]:
    """Each task's facts, with as much of its text as may be shown. `omitted` names the rest."""
    found = [facts(task) | {"title": None} for task in tasks]
    for row in found:
        admission.reserve(row)
    for task, row in zip(tasks, found, strict=True):
        omitted: list[str] = []
        for text in _texts(task) if whole else [_heading(task)]:
            if admission.admit(text.fields, author=text.author):
                row |= text.fields
            else:
                omitted += text.fields
        if omitted:
            row["omitted"] = omitted
    return found


def _set_fields(task: Task, *names: str) -> Result:
    return {name: getattr(task, name) for name in names if getattr(task, name)}


def _heading(task: Task) -> _Text:
    # The relay's reason may name the repository, which the author chose.
    return _Text(task.author, {"title": task.title} | _set_fields(task, "repo", "reason"))


def _texts(task: Task) -> list[_Text]:
    """The most wanted come first, in case not all of them fit."""
    # A failed task may have been closed by someone other than its holder.
    result_author = task.holder if task.status == "done" else None
    texts = [
        _heading(task),
        _Text(result_author, _set_fields(task, "result")),
        _Text(task.author, _set_fields(task, "body")),
    ]
    if task.files:
        texts.append(_Text(task.author, {"files": details.describe_files(task.files)}))
    if task.late_results:
        late = [{"member": each.member, "text": each.text} for each in task.late_results]
        texts.append(_Text(None, {"late_results": late}))
    return [text for text in texts if text.fields]
