"""Offering each open task to one free working session at a time.

Whatever may let a task and a session meet calls `refresh` in its own transaction. The chore is left
only the offers that run out, and those whose sessions go offline.
"""

from typing import NamedTuple

from brigade_mcp.relay.services import board, task_board, task_mail, task_workers
from brigade_mcp.relay.services.task_workers import PastOffers, Worker
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import SessionRow
from brigade_mcp.relay.store.task_tables import TASKS, OfferRow, TaskRow
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire import reasons
from brigade_mcp.wire.limits import CLOCK_SKEW, Limits

_SEEN = ("posted", "delivered", "answered")
_OFFERS = BulkWrite("upsert", "task_offers", OfferRow._fields[:2], key=OfferRow._fields[2:])

# This takes `_bounds`. An offer from the future was stamped by a wrong clock.
_HAS_RUN_OUT = "(t.offered_at <= ? OR t.offered_at > ?)"


class Candidate(NamedTuple):
    """An open task that could be offered now."""

    id: str
    author_id: str
    author_session_id: str
    repo: str | None
    assignee_id: str | None


# A removed member's words reach no more sessions.
CANDIDATES = Select(
    Candidate, "tasks t JOIN members p ON p.id = t.author_id AND p.removed_at IS NULL"
)


def refresh(tx: Batch, team_id: str) -> None:
    """Withdraw the team's offers that no longer suit their sessions, and make all that can be."""
    workers = {worker.session.id: worker for worker in task_workers.in_team(tx, team_id)}
    engaged = set()
    for task in TASKS.all(tx, "WHERE offered_to IS NOT NULL AND team_id = ?", team_id):
        # Being busy ends no offer, as the offer itself starts a turn.
        worker = workers.get(task.offered_to or "")
        if worker and worker.suits(task) and not worker.session.tasks_held:
            engaged.add(task.offered_to)
        else:
            withdraw_untaken(tx, task)
    free = [each for each in workers.values() if each.is_free and each.session.id not in engaged]
    if free:
        _match(tx, team_id, free)


def _match(tx: Batch, team_id: str, free: list[Worker]) -> None:
    """Give the oldest tasks to these sessions, one each."""
    repos = list({worker.repo or "" for worker in free})
    candidates = CANDIDATES.all(
        tx,
        f"WHERE {task_board.IS_UNFINISHED_IN_TEAM} AND t.status = 'open' AND t.offered_to IS NULL "
        f"AND (t.repo IS NULL OR t.repo IN ({marks(repos)})) AND {task_board.WAITS_FOR_NOTHING} "
        "ORDER BY t.seq",
        team_id,
        *repos,
    )
    if not candidates:
        return
    past = PastOffers(tx, free)
    for task in candidates:
        able = [worker for worker in free if worker.suits(task) and past.may_repeat(task, worker)]
        if able:
            worker = min(able, key=lambda worker: past.of(task, worker).tries)
            _offer(tx, worker, past.of(task, worker))
            free.remove(worker)
        if not free:
            return


def _offer(tx: Batch, worker: Worker, past: OfferRow) -> None:
    session = worker.session
    task = TASKS.only(tx, "WHERE id = ?", past.task_id)
    TASKS.update(tx, task, task._replace(offered_to=session.id, offered_at=tx.now))
    tx.write_rows(_OFFERS, [past._replace(tries=past.tries + 1)])
    tx.run("UPDATE sessions SET offered_at = ? WHERE id = ?", tx.now, session.id)
    task_mail.offer(tx, task, session.member_id, session.id)
    task_board.announce(tx, task.team_id)


def withdraw(tx: Batch, task: TaskRow) -> TaskRow:
    """End the task's offer, if it has one. Return the task as it is then."""
    if task.offered_to is None:
        return task
    copy = task_mail.newest_copy(tx, task, "offered")
    if copy and copy.stage:
        board.withdraw(tx, [copy], reason=reasons.TASK_MOVED_ON)
    after = task._replace(offered_to=None, offered_at=None)
    TASKS.update(tx, task, after)
    task_board.announce(tx, task.team_id)
    return after


def withdraw_untaken(tx: Batch, task: TaskRow) -> None:
    """End an offer that came to nothing. It may have been all that the assignee was sent."""
    withdraw(tx, task)
    if task.assignee_id and not task_mail.has_noted_assignment(tx, task):
        task_mail.note_assignment(tx, task)


def record_pass(tx: Batch, task: TaskRow, session_id: str) -> None:
    """Offer this task to this session no more."""
    row = OfferRow(tries=1, has_passed=1, task_id=task.id, session_id=session_id)
    tx.write_rows(_OFFERS, [row])


def forget_passes(tx: Batch, task: TaskRow) -> None:
    tx.run("UPDATE task_offers SET tries = 0, has_passed = 0 WHERE task_id = ?", task.id)


def was_offered(tx: Tx, task: TaskRow, session_id: str) -> bool:
    return tx.exists(
        "SELECT 1 FROM task_offers WHERE task_id = ? AND session_id = ?", task.id, session_id
    )


def follow_session(tx: Batch, before: SessionRow, after: SessionRow) -> None:
    """Act on a report of presence. A plain renewal, or one that takes no tasks, costs no query."""
    if not (before.takes_tasks or after.takes_tasks):
        return
    if before.lease_until <= tx.now or _standing(before) != _standing(after):
        refresh(tx, after.team_id)


def _standing(session: SessionRow) -> tuple[object, ...]:
    return session.takes_tasks, session.busy, session.blocked, session.repo, session.shows


def _bounds(tx: Tx, limits: Limits) -> tuple[float, float]:
    return tx.now - limits.task_offer_seconds, tx.now + CLOCK_SKEW


def teams_with_stale_offers(tx: Tx, limits: Limits) -> list[str]:
    return tx.texts(
        "SELECT DISTINCT t.team_id FROM tasks t LEFT JOIN sessions s ON s.id = t.offered_to "
        f"WHERE t.offered_to IS NOT NULL AND ({_HAS_RUN_OUT} OR coalesce(s.lease_until, 0) <= ?)",
        *_bounds(tx, limits),
        tx.now,
    )


def move_on(tx: Batch, limits: Limits, team_id: str) -> None:
    """Pass each offer that was not taken in time to the next session."""
    overdue = TASKS.all(
        tx,
        f"WHERE t.offered_to IS NOT NULL AND t.team_id = ? AND {_HAS_RUN_OUT}",
        team_id,
        *_bounds(tx, limits),
    )
    for task in overdue:
        copy = task_mail.newest_copy(tx, task, "offered")
        # A model that has seen the offer is not woken for it again.
        if copy and copy.status in _SEEN:
            record_pass(tx, task, copy.inbox)
        withdraw_untaken(tx, task)
    refresh(tx, team_id)
