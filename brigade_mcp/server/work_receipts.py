"""The lines that tell a session's user what its model did on the board, and what it claimed."""

from brigade_mcp.wire.edits import Claimed
from brigade_mcp.wire.tasks import Task
from brigade_mcp.wire.text import one_line, shorten

_QUOTED_CHARS = 80
_NAMES_LISTED = 3
_VERBS = {
    "add": "Added",
    "assign": "Assigned",
    "take": "Took",
    "release": "Gave back",
    "done": "Finished",
    "fail": "Failed",
    "close": "Closed",
}


def about_task(action: str, task: Task) -> str:
    line = f'{_VERBS[action]} {task.task_id}, "{shorten(task.title, _QUOTED_CHARS)}"'
    if action not in ("add", "assign"):
        line += f", by {task.author}"
    elif task.reason:
        line += f": {task.reason}"
    return one_line(line)


def about_claim(claimed: Claimed) -> str:
    line = f"Claimed {_listed([claim.path for claim in claimed.claims])}"
    others = list(dict.fromkeys(conflict.member for conflict in claimed.conflicts))
    if others:
        line += f". It overlaps the work of {_listed(others)}"
    return one_line(line)


def about_release(count: int) -> str:
    return "Released 1 claim" if count == 1 else f"Released {count} claims"


def _listed(names: list[str]) -> str:
    text = ", ".join(shorten(name, _QUOTED_CHARS) for name in names[:_NAMES_LISTED])
    more = len(names) - _NAMES_LISTED
    return f"{text} and {more} more" if more > 0 else text
