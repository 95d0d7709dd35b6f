"""What the bridge's MCP tools do, apart from the protocol that carries them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from brigade_mcp.bridge.agent_hooks import AgentHooks, ticket
from brigade_mcp.bridge.folder import Folder
from brigade_mcp.bridge.monitor import Monitor
from brigade_mcp.bridge.queue import Queue, failure, success
from brigade_mcp.host.claude_code.agents import AgentEvent, strip_metadata
from brigade_mcp.wire.errors import InvalidInput, Unavailable


@contextmanager
def _folder_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(str(error)) from None


class BridgeService:
    """One session's monitor, together with the hooks that run its agents."""

    def __init__(self) -> None:
        self._monitor = Monitor(Queue(Folder()))
        self._agent_hooks = AgentHooks(self._monitor)

    async def next_requests(
        self, *, seconds: float, limit: int, use_tickets: bool, reset_totals: bool
    ) -> dict[str, Any]:
        """Wait for requests and claim them. With tickets, hooks carry each one to its agent."""
        self._agent_hooks.monitor_is_asking()
        if reset_totals:
            self._monitor.reset_totals()
        with _folder_errors():
            batch = await self._monitor.wait(
                seconds=seconds,
                limit=limit,
                use_tickets=use_tickets,
                interrupted=self._agent_hooks.notice_is_due,
            )
        if use_tickets:
            requests = [{"id": each.id, "agent": ticket(each.id)} for each in batch.requests]
        else:
            requests = [each.for_model() for each in batch.requests]
        return {"status": batch.status, "requests": requests, **self._monitor.report()}

    def respond(self, request_id: str, *, content: str | None, error: str | None) -> str:
        """Answer or fail a request, and return a line about it for the user."""
        if error and not content:
            response = failure(error)
        elif content is not None and not error:
            response = success(strip_metadata(content))
        else:
            raise InvalidInput("Give either `content` or `error`.")
        with _folder_errors():
            return self._monitor.answer(request_id, response)

    def release(self, request_ids: Sequence[str]) -> None:
        """Free requests that never reached the model, so that they are served again."""
        self._monitor.release(*request_ids)

    def on_hook(self, fields: Mapping[str, object]) -> dict[str, Any]:
        """Take a hook's input, and return its output."""
        event = AgentEvent(**{name: str(fields.get(name, "")) for name in AgentEvent._fields})
        return self._agent_hooks.handle(event)
