"""The rows of the task board's tables. Migration 7 says what the less obvious columns mean."""

from typing import NamedTuple

from brigade_mcp.relay.store.select import Table


class TaskRow(NamedTuple):
    """A task. Its status is open, taken, done or failed."""

    id: str
    seq: int
    team_id: str
    message_id: str
    title: str
    author_id: str
    author_session_id: str
    round: int
    repo: str | None
    assignee_id: str | None
    addressed_by: str
    created_at: float
    updated_at: float
    status: str = "open"
    abandoned: int = 0
    holder_id: str | None = None
    holder_session_id: str | None = None
    absent_since: float | None = None
    offered_to: str | None = None
    offered_at: float | None = None
    ending_id: str | None = None
    closed_by: str | None = None
    failed_after: str | None = None
    finished_at: float | None = None


class NeedRow(NamedTuple):
    """One of the tasks that a task waits for."""

    task_id: str
    place: int
    after_id: str


class StepRow(NamedTuple):
    """A request that changed a task, with its result or its reason.

    Its action is take, decline, release, done, fail, late, assign or close.
    """

    id: str
    task_id: str
    action: str
    member_id: str
    session_id: str
    fingerprint: str
    created_at: float
    text: bytes


class OfferRow(NamedTuple):
    """What has come of offering one task to one session."""

    tries: int
    has_passed: int
    task_id: str
    session_id: str


class TaskMailRow(NamedTuple):
    """What a message says of a task."""

    seq: int
    task_id: str
    event: str
    title: str


TASKS = Table(TaskRow, "tasks t")
NEEDS = Table(NeedRow, "task_needs n")
STEPS = Table(StepRow, "task_steps e")
OFFERS = Table(OfferRow, "task_offers f")
TASK_MAIL = Table(TaskMailRow, "task_mail k")
