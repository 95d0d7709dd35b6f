"""Changing the task board so that each change is made once, fits, and carries no secret.

The tools and the Python client both go through here.
"""

from collections.abc import Sequence

from brigade_mcp.client.arguments import checking_arguments
from brigade_mcp.client.outbox import Outbox
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api
from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.ids import new_key, normal_id
from brigade_mcp.wire.secrets import refuse_secrets
from brigade_mcp.wire.tasks import Assignment, NewTask, Task, TaskRef, TaskStep

FINISHED = ("done", "failed")

_DOUBT = "The board may or may not have changed."
_DOUBT_ON_ADDING = "The task may or may not have been added."
# These cannot be undone, so a later request with the same content can only be a retry.
_FINAL_STEPS = (api.FINISH_TASK, api.FAIL_TASK, api.CLOSE_TASK)


class Board:
    """The board, as one session acts on it. With no session, that is the member's terminal."""

    def __init__(
        self, client: RelayClient, outbox: Outbox, *, session_id: str | None, prompted: bool
    ) -> None:
        self._client = client
        self._outbox = outbox
        self._session_id = session_id
        self._prompted = prompted

    async def prepare(
        self, title: str, body: str, *, to: str | None, after: Sequence[str], key: str | None = None
    ) -> NewTask:
        """Make the request for a new task, and check its text."""
        if isinstance(after, str):
            raise InvalidInput("Give `after` as a list of task ids, even if there is only one.")
        with checking_arguments():
            request = NewTask(
                idempotency_key=key or new_key(),
                from_session_id=self._session_id,
                prompted=self._prompted,
                title=title,
                body=body,
                to=to or None,
                after=list(after),
            )
        request.after = [normal_id(task_id) for task_id in request.after]
        _require_unicode(request.body, name="body")
        await self._outbox.check_size(request.body, title=request.title)
        refuse_secrets(title=request.title, body=request.body, recipient=request.to)
        return request

    async def add(self, request: NewTask, *, has_own_key: bool = False) -> Task:
        """Add the task. If the same request got no answer a moment ago, this is its retry."""
        path = api.ADD_TASK.path
        if not has_own_key:
            self._outbox.keys.reuse(request, path)
        with self._outbox.keys.trying(request, path, doubt=_DOUBT_ON_ADDING):
            return await self._client.call(api.ADD_TASK, request)

    async def step(self, endpoint: Endpoint[TaskStep, Task], task_id: str, text: str = "") -> Task:
        """Take, release, finish, fail or close a task."""
        with checking_arguments():
            request = TaskStep(
                idempotency_key=new_key(),
                from_session_id=self._session_id,
                prompted=self._prompted,
                task_id=reference(task_id).task_id,
                text=text,
            )
        _require_unicode(request.text, name="text")
        await self._outbox.check_size(request.text)
        refuse_secrets(text=request.text)
        if endpoint in _FINAL_STEPS:
            self._outbox.keys.reuse(request, endpoint.path)
        with self._outbox.keys.trying(request, endpoint.path, doubt=_DOUBT):
            return await self._client.call(endpoint, request)

    async def assign(self, task_id: str, to: str | None) -> Task:
        with checking_arguments():
            request = Assignment(
                idempotency_key=new_key(),
                from_session_id=self._session_id,
                prompted=self._prompted,
                task_id=reference(task_id).task_id,
                to=to or None,
            )
        refuse_secrets(recipient=request.to)
        return await self._client.call(api.ASSIGN_TASK, request)


def _require_unicode(text: str, *, name: str) -> None:
    """pydantic checks this only in a field that has a constraint, and these may be empty."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidInput(f"The {name} is not valid Unicode. Convert it to UTF-8 first.") from None


def reference(task_id: str) -> TaskRef:
    """Name a task by an id that someone has typed."""
    with checking_arguments():
        return TaskRef(task_id=normal_id(TaskRef(task_id=task_id).task_id))
