"""Forgetting finished tasks.

Ordinary retention passes over a root message for as long as it has a task. Once the task has been
deleted, its message and its files go the way of any others.
"""

from brigade_mcp.relay.services import task_board
from brigade_mcp.relay.store.base import marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.limits import Limits

_TASKS_A_STEP = 100


def forget(tx: Batch, limits: Limits, team_id: str) -> bool:
    """Do one bounded step for one team, and return whether there is more to do."""
    task_ids = tx.texts(
        "SELECT id FROM tasks WHERE finished_at IS NOT NULL AND team_id = ? AND finished_at <= ? "
        "LIMIT ?",
        team_id,
        tx.now - limits.task_retention_seconds,
        _TASKS_A_STEP,
    )
    if not task_ids:
        return False
    for table in ("task_needs", "task_steps", "task_offers"):
        tx.run(f"DELETE FROM {table} WHERE task_id IN ({marks(task_ids)})", *task_ids)
    tx.run(f"DELETE FROM tasks WHERE id IN ({marks(task_ids)})", *task_ids)
    task_board.announce(tx, team_id)
    return len(task_ids) == _TASKS_A_STEP
