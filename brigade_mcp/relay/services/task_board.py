"""Finding a task, saving it, and the tasks that it waits for."""

from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import topics
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.names import quoted
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import MEMBERS
from brigade_mcp.relay.store.task_tables import TASKS, TaskRow
from brigade_mcp.wire.errors import NotFound
from brigade_mcp.wire.ids import normal_id

# These are conditions on a task `t`. The first takes a team's id.
IS_UNFINISHED_IN_TEAM = "t.finished_at IS NULL AND t.team_id = ?"
WAITS_FOR_NOTHING = (
    "NOT EXISTS (SELECT 1 FROM task_needs n JOIN tasks a ON a.id = n.after_id "
    "WHERE n.task_id = t.id AND a.status <> 'done')"
)


class Need(NamedTuple):
    """A task that another waits for. It has no status once retention has deleted it."""

    task_id: str
    place: int
    after_id: str
    status: str | None

    @property
    def is_met(self) -> bool:
        return self.status in ("done", None)


NEEDS_NOW = Select(Need, "task_needs n LEFT JOIN tasks t ON t.id = n.after_id", status="t.status")


def find(tx: Tx, caller: Caller, task_id: str) -> TaskRow:
    """The task with this id. A send-only token knows only of its own."""
    task = TASKS.one(tx, "WHERE id = ? AND team_id = ?", normal_id(task_id), caller.team_id)
    if task is None or (caller.send_only and task.author_id != caller.member_id):
        raise NotFound(
            f"There is no task {quoted(task_id)}, or it is past the relay's retention. "
            "`brigade task list` shows the ids."
        )
    return task


def current(tx: Tx, task: TaskRow) -> TaskRow:
    """The task as this transaction has left it so far."""
    return TASKS.only(tx, "WHERE id = ?", task.id)


def save(tx: Batch, before: TaskRow, after: TaskRow) -> TaskRow:
    """Write a change that someone made, or is told of."""
    after = after._replace(updated_at=tx.now)
    TASKS.update(tx, before, after)
    announce(tx, after.team_id)
    return after


def announce(tx: Batch, team_id: str) -> None:
    """Make every member's stream of changes tick. No session's stream follows this topic."""
    tx.wake(topics.roster(team_id))


def needs_of(tx: Tx, task_ids: Sequence[str]) -> dict[str, list[Need]]:
    """What each of these tasks waits for, in the order that its author gave."""
    needs: dict[str, list[Need]] = {task_id: [] for task_id in task_ids}
    found = NEEDS_NOW.among(tx, "WHERE n.task_id IN", task_ids)
    for need in sorted(found, key=lambda need: need.place):
        needs[need.task_id].append(need)
    return needs


def name_of(tx: Tx, member_id: str) -> str:
    return MEMBERS.only(tx, "WHERE id = ?", member_id).name
