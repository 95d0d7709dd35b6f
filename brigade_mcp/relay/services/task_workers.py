"""The working sessions, whose users offer them for tasks, and which tasks each may be offered."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from brigade_mcp.relay.services import traits
from brigade_mcp.relay.services.screening import Screen
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import MUTES
from brigade_mcp.relay.store.task_tables import OFFERS, OfferRow
from brigade_mcp.wire.text import fold

# An offer that a session was never given cost it nothing, so it may be made this many times.
_TRIES = 3


class Offerable(Protocol):
    """What the choice of a session needs to know of a task."""

    @property
    def id(self) -> str: ...

    @property
    def author_id(self) -> str: ...

    @property
    def author_session_id(self) -> str: ...

    @property
    def repo(self) -> str | None: ...

    @property
    def assignee_id(self) -> str | None: ...


class WorkingSession(NamedTuple):
    """An online session that takes tasks, and can show them."""

    id: str
    member_id: str
    inbound: str
    repo: str | None
    busy: int
    blocked: str | None
    offered_at: float
    tasks_held: int


WORKING_SESSIONS = Select(
    WorkingSession,
    "sessions s JOIN members m ON m.id = s.member_id",
    inbound="m.inbound",
    tasks_held=(
        "(SELECT count(*) FROM tasks t WHERE t.status = 'taken' AND t.holder_session_id = s.id)"
    ),
)


class Worker(NamedTuple):
    """A working session, with its repository folded and its member's controls."""

    session: WorkingSession
    repo: str | None
    screen: Screen

    @property
    def is_free(self) -> bool:
        session = self.session
        return not (session.busy or session.blocked or session.tasks_held)

    def suits(self, task: Offerable) -> bool:
        session = self.session
        if task.repo not in (None, self.repo) or task.assignee_id not in (None, session.member_id):
            return False
        return session.id != task.author_session_id and not self.screen.hides(task.author_id)


def in_team(tx: Tx, team_id: str) -> list[Worker]:
    """The team's working sessions. The one that has waited longest for an offer comes first."""
    sessions = WORKING_SESSIONS.all(
        tx,
        "WHERE s.takes_tasks = 1 AND s.team_id = ? AND s.lease_until > ? "
        f"AND (s.shows & {traits.TASK}) <> 0 ORDER BY s.offered_at, s.active_at",
        team_id,
        tx.now,
    )
    muted: defaultdict[str, set[str]] = defaultdict(set)
    member_ids = list({session.member_id for session in sessions})
    for mute in MUTES.among(tx, "WHERE member_id IN", member_ids):
        muted[mute.member_id].add(mute.muted_id)
    return [
        Worker(
            session=session,
            repo=fold(session.repo) if session.repo else None,
            screen=Screen(session.member_id, session.inbound, frozenset(muted[session.member_id])),
        )
        for session in sessions
    ]


class PastOffers:
    """What has come of the offers to some working sessions."""

    def __init__(self, tx: Tx, workers: Sequence[Worker]) -> None:
        session_ids = [worker.session.id for worker in workers]
        rows = OFFERS.among(tx, "WHERE session_id IN", session_ids)
        self._rows = {(row.task_id, row.session_id): row for row in rows}

    def of(self, task: Offerable, worker: Worker) -> OfferRow:
        session_id = worker.session.id
        row = self._rows.get((task.id, session_id))
        return row or OfferRow(tries=0, has_passed=0, task_id=task.id, session_id=session_id)

    def may_repeat(self, task: Offerable, worker: Worker) -> bool:
        """Whether the session may be offered the task, or offered it once more."""
        row = self.of(task, worker)
        return not row.has_passed and row.tries < _TRIES
