"""The guard against sessions that make tasks for each other for ever.

A session has *task news* when it has taken a task, or has been given an offer or an outcome. Adding
or assigning a task after such news is one *round*, however many tasks follow before the next news.
So a plan of a hundred tasks is one round, and a job that reads no mail has none.

A prompt ends the count, and so does a long pause. So does taking a task of round zero, as no other
task was behind that one.
"""

from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import SESSIONS, SessionRow
from brigade_mcp.relay.store.task_tables import TaskRow
from brigade_mcp.wire.errors import LoopDetected


def next_round(tx: Tx, caller: Caller, session: SessionRow, *, prompted: bool) -> int:
    """The round of a task that the session adds or assigns now. Pass it to `record_round`."""
    limits = caller.limits
    if prompted and caller.role != "bot":
        return 0
    is_recent = abs(tx.now - session.task_round_at) < limits.loop_pause_seconds
    number = (session.task_rounds if is_recent else 0) + session.has_task_news
    if number > limits.automatic_replies:
        raise LoopDetected(
            f"This session has answered tasks with more tasks {limits.automatic_replies} times "
            "with no human prompt (automatic_replies), so nothing was changed. Stop, and tell the "
            f"user: any prompt resets the count, as does a pause of {limits.loop_pause_seconds} s."
        )
    return number


def record_round(tx: Batch, session: SessionRow, number: int) -> None:
    after = session._replace(task_rounds=number, task_round_at=tx.now, has_task_news=0)
    SESSIONS.update(tx, session, after)


def record_take(tx: Batch, session: SessionRow, task: TaskRow) -> None:
    rounds = session.task_rounds if task.round else 0
    SESSIONS.update(tx, session, session._replace(task_rounds=rounds, has_task_news=1))


def record_news(tx: Batch, session: SessionRow) -> None:
    SESSIONS.update(tx, session, session._replace(has_task_news=1))


def after_prompt(session: SessionRow) -> SessionRow:
    return session._replace(task_rounds=0, has_task_news=0)
