"""Abandoning the tasks whose holders have gone for good.

A closed session can be resumed, and a laptop sleeps. So a session that is merely offline keeps its
tasks for `task_absence_seconds`, counted from when the relay saw that it had gone. A terminal is
never away: it keeps its tasks for as long as its member has a token that could finish them.
"""

from brigade_mcp.relay.services import task_board, task_endings, task_mail, task_offers
from brigade_mcp.relay.services.directory import TERMINAL
from brigade_mcp.relay.services.task_mail import News
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import MemberRow, SessionRow
from brigade_mcp.relay.store.task_tables import TASKS, TaskRow
from brigade_mcp.wire.limits import CLOCK_SKEW, Limits

_TASKS_A_STEP = 50

# These are conditions on a taken task `t`. Each `?` takes a time.
_IS_LOCKED_OUT = (
    "(EXISTS (SELECT 1 FROM sessions s JOIN tokens k ON k.id = s.token_id "
    "WHERE s.id = t.holder_session_id AND k.revoked_at IS NOT NULL) "
    "OR NOT EXISTS (SELECT 1 FROM tokens k WHERE k.member_id = t.holder_id AND k.send_only = 0 "
    "AND k.revoked_at IS NULL AND (k.expires_at IS NULL OR k.expires_at > ?)))"
)
_IS_PRESENT = (
    "EXISTS (SELECT 1 FROM sessions s "
    f"WHERE s.id = t.holder_session_id AND (s.lease_until > ? OR s.delivery = '{TERMINAL}'))"
)
# A time in the future was stamped by a wrong clock, so the count starts again.
_HAS_JUST_GONE = f"(t.absent_since IS NULL OR t.absent_since > ?) AND NOT {_IS_PRESENT}"
# A node whose clock is behind may renew a lease without seeing that it had run out.
_IS_BACK = f"t.absent_since IS NOT NULL AND {_IS_PRESENT}"
_IS_LONG_GONE = "t.absent_since <= ?"

_TAKEN_IN_TEAM = "t.status = 'taken' AND t.team_id = ?"


def teams_with_lost_holders(tx: Tx, limits: Limits) -> list[str]:
    return tx.texts(
        "SELECT DISTINCT t.team_id FROM tasks t WHERE t.status = 'taken' "
        f"AND ({_IS_LONG_GONE} OR ({_HAS_JUST_GONE}) OR ({_IS_BACK}) OR {_IS_LOCKED_OUT})",
        tx.now - limits.task_absence_seconds,
        tx.now + CLOCK_SKEW,
        tx.now,
        tx.now,
        tx.now,
    )


def check_holders(tx: Batch, limits: Limits, team_id: str) -> bool:
    """Do one bounded step for one team, and return whether there is more to do."""
    tx.run(
        f"UPDATE tasks AS t SET absent_since = NULL WHERE {_TAKEN_IN_TEAM} AND {_IS_BACK}",
        team_id,
        tx.now,
    )
    tx.run(
        f"UPDATE tasks AS t SET absent_since = ? WHERE {_TAKEN_IN_TEAM} AND {_HAS_JUST_GONE}",
        tx.now,
        team_id,
        tx.now + CLOCK_SKEW,
        tx.now,
    )
    causes = [
        (_IS_LOCKED_OUT, tx.now, "token has expired or was revoked"),
        (_IS_LONG_GONE, tx.now - limits.task_absence_seconds, "session has been offline too long"),
    ]
    has_more = False
    for condition, time, why in causes:
        clauses = f"WHERE {_TAKEN_IN_TEAM} AND {condition} LIMIT ?"
        lost = TASKS.all(tx, clauses, team_id, time, _TASKS_A_STEP)
        for task in lost:
            assert task.holder_id
            _abandon(tx, task, f"{task_board.name_of(tx, task.holder_id)}'s {why}")
        has_more = has_more or len(lost) == _TASKS_A_STEP
    task_board.announce(tx, team_id)
    task_offers.refresh(tx, team_id)
    return has_more


def follow_session(tx: Batch, before: SessionRow) -> None:
    """Stop counting the absence of a session that has just come back."""
    if before.lease_until <= tx.now and tx.run(
        "UPDATE tasks SET absent_since = NULL "
        "WHERE status = 'taken' AND holder_session_id = ? AND absent_since IS NOT NULL",
        before.id,
    ):
        task_board.announce(tx, before.team_id)


def forget_member(tx: Batch, member: MemberRow) -> None:
    """Free the tasks that a removed member held or was given, and stop offering their own."""
    theirs = TASKS.all(
        tx,
        f"WHERE {task_board.IS_UNFINISHED_IN_TEAM} "
        "AND ? IN (t.author_id, t.assignee_id, t.holder_id) ORDER BY t.seq",
        member.team_id,
        member.id,
    )
    for task in theirs:
        if member.id in (task.assignee_id, task.holder_id):
            _abandon(tx, task, f"{member.name} has left the team")
        else:
            task_mail.withdraw_assignment(tx, task)
            task_offers.withdraw(tx, task)
    task_offers.refresh(tx, member.team_id)


def _abandon(tx: Batch, task: TaskRow, why: str) -> None:
    news = News("abandoned", f"{why}, so {{task}} is abandoned. It can be taken again.")
    # A holder who is also the author would get the two notices in one place.
    if task.holder_id != task.author_id:
        task_mail.tell_holder(tx, task, news)
    task_endings.reopen(tx, task, news)
