"""The completion bridge's tools. Most sessions never call them, so the bridge is imported at the first call."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from brigade_mcp.server.tool import Arguments, Call, HookArguments, Tool
from brigade_mcp.wire.errors import InvalidInput, Unavailable

if TYPE_CHECKING:
    from brigade_mcp.bridge.monitor import Monitor
    from brigade_mcp.server.bridge_hooks import AgentHooks

_NEXT = (
    "Wait for a local program's LLM requests and claim them, oldest first. If one of `requests` has `agent`, call the "
    "Agent tool with exactly that input: the answer is delivered for you. Otherwise answer its `system` and `messages` "
    "with BridgeRespond. `status` is ready, waiting (call again) or idle (nothing came and nothing is in progress)."
)
_RESPOND = "Answer a request from BridgeNextRequest with its raw completion as `content`, or fail it with `error`."


class NextRequest(Arguments):
    wait_seconds: Annotated[float, Field(ge=0, le=600)] = 30
    limit: Annotated[int, Field(ge=1, le=8, description="Most requests to take")] = 1
    start: Annotated[bool, Field(description="Reset the served, failed and seconds totals")] = False


class Respond(Arguments):
    id: str
    content: str | None = None
    error: str | None = None


@contextmanager
def _folder_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(str(error)) from None


class Bridge:
    def __init__(self) -> None:
        self._announced = 0
        self._agents: AgentHooks | None = None  # until the bridge is first used

    @cached_property
    def _monitor(self) -> "Monitor":
        from brigade_mcp.bridge.folder import Folder
        from brigade_mcp.bridge.monitor import Monitor
        from brigade_mcp.bridge.queue import Queue

        return Monitor(Queue(Folder()))

    def _use_agents(self) -> "AgentHooks":
        from brigade_mcp.server.bridge_hooks import AgentHooks

        self._agents = self._agents or AgentHooks(self._monitor)
        return self._agents

    async def next_request(self, arguments: NextRequest, call: Call) -> dict[str, Any]:
        from brigade_mcp.server.bridge_hooks import ticket

        # A hook announces each call of this tool, so an announced call shows that hooks will carry the prompt too.
        tickets, self._announced = self._announced > 0, max(self._announced - 1, 0)
        agents = self._use_agents()
        agents.monitor_is_asking()
        if arguments.start:
            self._monitor.start()
        with _folder_errors():
            taken, idle = await self._monitor.wait(
                arguments.wait_seconds,
                arguments.limit,
                tickets=tickets,
                interrupted=agents.notice_is_due,
            )
        ids = [request.id for request in taken]
        call.on_reply(sent=lambda: None, lost=lambda: self._monitor.release(*ids))
        requests = [
            {"id": request.id, "agent": ticket(request.id)}
            if tickets
            else request.model_dump(include={"id", "system", "messages"})
            for request in taken
        ]
        status = "ready" if taken else "idle" if idle else "waiting"
        return {"status": status, "requests": requests, **self._monitor.report()}

    async def respond(self, arguments: Respond, call: Call) -> dict[str, Any]:
        from brigade_mcp.bridge.queue import failure, success
        from brigade_mcp.host.agents import strip_metadata

        if arguments.error and not arguments.content:
            response = failure(arguments.error)
        elif arguments.content is not None and not arguments.error:
            response = success(strip_metadata(arguments.content))
        else:
            raise InvalidInput("Give either `content` or `error`.")
        with _folder_errors():
            return {"status": "ok", "finished": [self._monitor.answer(arguments.id, response)]}

    async def on_hook(self, hook: HookArguments, call: Call) -> dict[str, Any]:
        if hook.event == "BridgeNextRequest":
            self._announced += 1
            return {}
        # A ticket may outlive the server that gave it out, so the bridge's own agent always counts as use.
        if not self._agents and not hook.agent_type.startswith("brigade:"):
            return {}
        from brigade_mcp.host.agents import AgentEvent

        fields = hook.model_dump()
        return self._use_agents().handle(
            AgentEvent(*(str(fields.get(name, "")) for name in AgentEvent._fields))
        )

    def tools(self) -> list[Tool[Any]]:
        return [
            Tool("BridgeNextRequest", NextRequest, self.next_request, _NEXT),
            Tool("BridgeRespond", Respond, self.respond, _RESPOND),
            Tool("BridgeHook", HookArguments, self.on_hook),
        ]
