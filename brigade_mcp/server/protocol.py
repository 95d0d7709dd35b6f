"""Serves a set of tools over MCP."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from pydantic import ValidationError

from brigade_mcp import __version__
from brigade_mcp.host.protocol import Host
from brigade_mcp.local.system.pipes import StandardStreams
from brigade_mcp.server.head_start import HeadStart
from brigade_mcp.server.listing import SERVER_NAME, describe_tools
from brigade_mcp.server.replies import Replies, Reply
from brigade_mcp.server.stdio import Incoming, Outgoing
from brigade_mcp.server.tool import Tool, listed_tools
from brigade_mcp.wire.errors import BrigadeError, Unauthorized, Unavailable, invalid
from brigade_mcp.wire.text import inert, safe_json, shorten

log = logging.getLogger(__name__)

_ERROR_CHARS = 4000
_NAME_CHARS = 80
_CANNOT_ASK = (
    "needs your user's approval at each call, which this host cannot promise. Nothing was done. "
    "Your user can do it with the `brigade` command."
)


@dataclass(frozen=True)
class _Call:
    context: ServerRequestContext[Any]
    reply: Reply
    meta: Mapping[str, Any]

    @property
    def client_name(self) -> str:
        client = self.context.session.client_params
        return client.client_info.name if client else ""

    async def progress(self, done: float, total: float, message: str) -> None:
        await self.context.session.report_progress(done, total, message)

    def on_reply(self, *, sent: Callable[[], None], lost: Callable[[], None]) -> None:
        self.reply.client_name = self.client_name
        self.reply.watch(sent=sent, lost=lost)


def _approval_metadata(context: ServerRequestContext[Any], host: Host) -> dict[str, Any] | None:
    client = context.session.client_params
    if client is None:
        return None
    return host.approval_metadata(
        client_name=client.client_info.name, client_version=client.client_info.version
    )


def _failure(error: BrigadeError) -> types.CallToolResult:
    text = inert(shorten(str(error), _ERROR_CHARS))
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


async def _run(
    tool: Tool[Any], given: Mapping[str, Any], call: _Call, *, prefix: str
) -> types.CallToolResult:
    if call.reply.is_lost:
        return _failure(Unavailable("The call was cancelled before it began. Nothing was done."))
    try:
        result = await tool.run(tool.arguments.parse(given), call)
        return types.CallToolResult(content=[types.TextContent(text=prefix + safe_json(result))])
    except BrigadeError as error:
        failure = error
    except ValidationError as error:
        failure = invalid(error)
    except Exception as error:
        log.exception("%s failed", tool.name)
        failure = Unavailable(
            f"Brigade failed with {type(error).__name__}. Tell the user to run `brigade doctor`."
        )
    call.reply.give_back()
    return _failure(failure)


async def serve(
    tools: Sequence[Tool[Any]],
    *,
    instructions: str,
    host: Host,
    head_start: HeadStart | None = None,
) -> None:
    """Answer calls on standard input until it closes."""
    by_name = {tool.name: tool for tool in tools}
    replies = Replies(cancels_only_unused=lambda: host.state.hooks_fire)

    async def list_tools(
        context: ServerRequestContext[Any], params: object
    ) -> types.ListToolsResult:
        host.note_request(is_listing=True)
        approval_metadata = _approval_metadata(context, host)
        described = describe_tools(listed_tools(tools), host, approval_metadata)
        return types.ListToolsResult(tools=[types.Tool.model_validate(each) for each in described])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        host.note_request(is_listing=False)
        host.note_call(context.meta or {})
        tool = by_name.get(params.name)
        if tool is None:
            name = inert(shorten(params.name, _NAME_CHARS))
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {name}")
        if tool.listing and tool.listing.asks_user and _approval_metadata(context, host) is None:
            return _failure(Unauthorized(f"{tool.name} {_CANNOT_ASK}"))
        arguments = params.arguments or {}
        meta = host.call_metadata(tool.name, arguments, context.meta or {})
        call = _Call(context, replies.find(context.request_id), meta)
        return await _run(tool, arguments, call, prefix=host.wording.result_prefix)

    server: Server[Any] = Server(
        SERVER_NAME,
        version=__version__,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.clear()  # The default is tracing, which nothing here collects.
    streams = StandardStreams()
    outgoing = Outgoing(streams, replies, given_early=head_start.results if head_start else None)
    incoming = Incoming(
        streams, replies, outgoing, allows_discovery=host.allows_discovery, head_start=head_start
    )
    try:
        await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        streams.close()
