"""Serves a set of tools over MCP."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from brigade_mcp import __version__
from brigade_mcp.host.session import HostSession
from brigade_mcp.server.stdio import NOT_UNICODE, Stdio
from brigade_mcp.server.tool import Tool
from brigade_mcp.wire.errors import BrigadeError, InvalidInput, NotFound, Unavailable, invalid
from brigade_mcp.wire.text import inert, safe_json

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Call:
    context: ServerRequestContext[Any]
    stdio: Stdio

    async def progress(self, done: float, total: float, message: str) -> None:
        await self.context.session.report_progress(done, total, message)

    def on_reply(self, *, sent: Callable[[], None], lost: Callable[[], None]) -> None:
        self.stdio.on_reply(self.context.request_id, sent, lost)


def _describe(tool: Tool[Any]) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema(),
        annotations=types.ToolAnnotations(read_only_hint=True) if tool.read_only else None,
        _meta={"anthropic/alwaysLoad": True} if tool.always_load else None,
    )


def _parse(tool: Tool[Any], arguments: dict[str, Any]) -> Any:
    for name, value in arguments.items():
        if tool.description and isinstance(value, str) and NOT_UNICODE in value:
            raise InvalidInput(f"{name}: is not valid Unicode (it holds a lone surrogate).")
    return tool.arguments.model_validate(arguments)


async def serve(tools: Sequence[Tool[Any]], *, instructions: str, host: HostSession) -> None:
    """Answer calls on standard input until it closes."""
    by_name = {tool.name: tool for tool in tools}
    stdio = Stdio()

    async def list_tools(
        context: ServerRequestContext[Any], params: object
    ) -> types.ListToolsResult:
        host.note_request(is_listing=True)
        return types.ListToolsResult(tools=[_describe(tool) for tool in tools if tool.description])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        host.note_request(is_listing=False)
        try:
            tool = by_name.get(params.name)
            if tool is None:
                raise NotFound("There is no such tool.")
            result = await tool.run(_parse(tool, params.arguments or {}), _Call(context, stdio))
            return types.CallToolResult(content=[types.TextContent(text=safe_json(result))])
        except BrigadeError as error:
            failure = error
        except ValidationError as error:
            failure = invalid(error)
        except Exception as error:
            log.exception("%s failed", params.name)
            failure = Unavailable(
                f"Brigade failed with {type(error).__name__}. Tell the user to run `brigade doctor`."
            )
        return types.CallToolResult(
            content=[types.TextContent(text=inert(str(failure)))], is_error=True
        )

    server: Server[Any] = Server(
        "brigade",
        version=__version__,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.clear()  # tracing, which nothing here collects
    try:
        async with stdio_server(cast(Any, stdio), cast(Any, stdio)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        stdio.close()
