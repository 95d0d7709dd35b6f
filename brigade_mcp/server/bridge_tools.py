"""The completion bridge's tools. Few sessions use them, so the bridge is imported on demand."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from brigade_mcp.server.arguments import Arguments
from brigade_mcp.server.tool import Call, HookArguments, Listing, Result, Tool

if TYPE_CHECKING:
    from brigade_mcp.bridge.service import BridgeService

_NEXT_REQUEST = Listing(
    title="Take completion requests",
    description=(
        "Wait for a local program's LLM requests and claim them, oldest first. If one of "
        "`requests` has `agent`, call the Agent tool with exactly that input: the answer is "
        "delivered for you. Otherwise answer its `system` and `messages` with BridgeRespond. "
        "`status` is ready, waiting (call again) or idle (nothing came or is in progress)."
    ),
    read_only=False,
    open_world=False,
)
_RESPOND = Listing(
    title="Answer a completion request",
    description=(
        "Answer a request from BridgeNextRequest with its raw completion as `content`, "
        "or fail it with `error`."
    ),
    read_only=False,
    idempotent=True,
    open_world=False,
)


class NextRequestArguments(Arguments):
    """The arguments of BridgeNextRequest."""

    wait_seconds: Annotated[float, Field(ge=0, le=600)] = 30
    limit: Annotated[int, Field(ge=1, le=8, description="Most requests to take")] = 1
    start: Annotated[bool, Field(description="Reset the totals")] = False


class RespondArguments(Arguments):
    """The arguments of BridgeRespond."""

    id: str
    content: str | None = None
    error: str | None = None


class Bridge:
    """Offers the bridge as tools, and passes it the hooks that concern it."""

    def __init__(self) -> None:
        self._announced_calls = 0
        self._is_in_use = False

    @cached_property
    def _service(self) -> "BridgeService":
        from brigade_mcp.bridge.service import BridgeService

        self._is_in_use = True
        return BridgeService()

    async def next_request(self, arguments: NextRequestArguments, call: Call) -> Result:
        # A hook announces each call of this tool. An announced call therefore shows that hooks
        # work, and will carry the prompt too.
        use_tickets = self._announced_calls > 0
        if use_tickets:
            self._announced_calls -= 1
        result = await self._service.next_requests(
            seconds=arguments.wait_seconds,
            limit=arguments.limit,
            use_tickets=use_tickets,
            reset_totals=arguments.start,
        )
        ids = [request["id"] for request in result["requests"]]
        call.on_reply(sent=lambda: None, lost=lambda: self._service.release(ids))
        return result

    async def respond(self, arguments: RespondArguments, call: Call) -> Result:
        line = self._service.respond(arguments.id, content=arguments.content, error=arguments.error)
        return {"status": "ok", "finished": [line]}

    async def on_hook(self, hook: HookArguments, call: Call) -> Result:
        if hook.event == "BridgeNextRequest":
            self._announced_calls += 1
            return {}
        # A ticket may outlive the server that gave it out, so the bridge's agent counts as use.
        if self._is_in_use or hook.agent_type.startswith("brigade:"):
            return self._service.on_hook(hook.model_dump())
        return {}

    def tools(self) -> list[Tool[Any]]:
        return [
            Tool("BridgeNextRequest", NextRequestArguments, self.next_request, _NEXT_REQUEST),
            Tool("BridgeRespond", RespondArguments, self.respond, _RESPOND),
            Tool("BridgeHook", HookArguments, self.on_hook),
        ]
