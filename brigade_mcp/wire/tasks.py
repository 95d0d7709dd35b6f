"""The task board. A task has one holder at a time."""

from typing import Literal

from pydantic import Field

from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.model import Line, Model, SessionId, Word

Status = Literal["open", "taken", "done", "failed"]

# This stands in for a title that the reader's hold, refusal or mute keeps out.
HIDDEN_TITLE = "(hidden)"
# History shows this as the address of a task's root message.
BOARD_ADDRESS = "task board"


class TaskMark(Model):
    """What makes a message news of a task."""

    task_id: str
    title: str
    event: str = Field(
        description="added, offered, assigned, done, failed, released, abandoned, late or closed"
    )


class LateResult(Model):
    """A result that was refused, because its sender no longer held the task."""

    member: str
    text: str | None
    sent_at: float


class Task(Model):
    """A task, as one member sees it."""

    task_id: str
    title: str
    body: str | None = Field(description="Null in a list, and where it is hidden.")
    status: str = Field(description="open, taken, done or failed")
    abandoned: bool = Field(False, description="It is open again because its holder is gone.")
    author: str
    repo: str | None
    assignee: str | None
    offered_to: str | None = Field(None, description="The member whose session is offered it.")
    holder: str | None = Field(description="Who has it, or who finished it.")
    holder_session_id: str | None = None
    closed_by: str | None = Field(None, description="Who closed it. It then counts as failed.")
    after: list[str] = Field([], description="The tasks that must be done first.")
    waiting_for: list[str] = Field([], description="Those of them that are not done yet.")
    reason: str | None = Field(None, description="What holds the task up, in the relay's words.")
    result: str | None = Field(None, description="Its result, or why it failed. Null in a list.")
    late_results: list[LateResult] = Field([], description="The newest ten. Empty in a list.")
    late_results_left_out: int = 0
    files: list[FileInfo] = []
    message_id: str = Field(description="Reply to this message to discuss the task.")
    hidden: bool = Field(
        False, description="The caller holds, refuses or mutes a member whose text is left out."
    )
    created_at: float
    updated_at: float


class _Request(Model):
    """A change to the board. A retry with the same idempotency key changes nothing more."""

    idempotency_key: Word
    from_session_id: SessionId | None = Field(
        None, description="Default: the member's terminal session."
    )
    prompted: bool = Field(False, description="A person is behind this request.")


class NewTask(_Request):
    """A task to put on the board."""

    title: Line = Field(min_length=1)
    body: str = ""
    to: Word | None = Field(None, description="repo:NAME, @member, an alias, or @member/REPO.")
    after: list[Word] = Field([], max_length=1000, description="Tasks that must be done first.")
    file_ids: list[Word] = Field([], max_length=1000, description="Files that the author uploaded.")


class TaskRef(Model):
    """Names a task."""

    task_id: Word


class TaskStep(_Request):
    """A request to take, release, finish, fail or close a task."""

    task_id: Word
    text: str = Field("", description="The result, or the reason.")


class Assignment(_Request):
    """A request to change whom an open task is for."""

    task_id: Word
    to: Word | None = Field(None, description="As in a new task. Null means anyone.")


class TasksQuery(Model):
    """A request for one page of the board."""

    status: Status | None = Field(None, description="Default: the open and the taken.")
    repo: Word | None = None
    member: Word | None = Field(None, description="Only tasks that they wrote, hold or are given.")
    limit: int = Field(50, ge=1, le=1000)
    after: Word | None = Field(None, description="The `next` of the page before.")


class Tasks(Model):
    """One page of the board. Unfinished tasks come oldest first, and finished ones newest first."""

    tasks: list[Task]
    left: int = Field(0, description="How many more tasks follow this page.")
    next: str | None = Field(None, description="Pass this as `after` to get the next page.")
