"""Why a task is where it is, in the relay's own words. It is worked out each time it is asked."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from brigade_mcp.relay.services import task_workers
from brigade_mcp.relay.services.task_workers import PastOffers, Worker
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.tables import MemberRow
from brigade_mcp.relay.store.task_tables import TaskRow
from brigade_mcp.wire.text import fold


class Reasons:
    """The reasons for some tasks of one team. What they share is read once, if it is needed."""

    def __init__(self, tx: Tx, team_id: str, members: Mapping[str, MemberRow]) -> None:
        self._tx = tx
        self._team_id = team_id
        self._members = members

    @cached_property
    def _workers(self) -> list[Worker]:
        return task_workers.in_team(self._tx, self._team_id)

    @cached_property
    def _past(self) -> PastOffers:
        return PastOffers(self._tx, self._workers)

    @cached_property
    def _known_repos(self) -> set[str]:
        names = self._tx.texts("SELECT name FROM repositories WHERE team_id = ?", self._team_id)
        return set(map(fold, names))

    def of(self, task: TaskRow, waiting_for: Sequence[str]) -> str | None:
        if task.failed_after:
            return f"it waited for {task.failed_after}, which failed"
        if task.absent_since is not None:
            return "its holder's session is offline; it is abandoned if that does not come back"
        if task.status != "open":
            return None
        if waiting_for:
            return f"it waits for {', '.join(waiting_for)}"
        if task.offered_to:
            return "it is offered to a working session, which has not taken it yet"
        if self._members[task.author_id].removed_at is not None:
            return "its author has left the team, so it is offered to no session"
        return self._why_not_offered(task)

    def _why_not_offered(self, task: TaskRow) -> str:
        suited = [worker for worker in self._workers if worker.suits(task)]
        if any(self._past.may_repeat(task, worker) for worker in suited):
            return "each working session that could take it is busy"
        if suited:
            return "each working session has passed it over; it waits for someone to take it"
        if task.assignee_id:
            return f"it waits for {self._members[task.assignee_id].name} to take it"
        if task.repo and task.repo not in self._known_repos:
            return "the team has had no session in that repository, so its name may be mistyped"
        return "no working session can take it; it waits for someone to take it"
