"""Calls the tools of a `brigade mcp` process as any MCP client would. The demo uses it."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, types

from brigade_mcp.wire.errors import Unavailable

CallTool = Callable[[str, dict[str, Any]], Awaitable[Any]]


@asynccontextmanager
async def start_server(
    command: Sequence[str], env: dict[str, str], folder: Path
) -> AsyncIterator[CallTool]:
    """Start a server, and yield a function that calls one of its tools and decodes the result."""
    program, *arguments = command
    parameters = StdioServerParameters(command=program, args=arguments, env=env, cwd=folder)
    async with Client(parameters) as client:

        async def call(tool: str, arguments: dict[str, Any]) -> Any:
            result = await client.call_tool(tool, arguments)
            blocks = [block for block in result.content if isinstance(block, types.TextContent)]
            text = "".join(block.text for block in blocks)
            if result.is_error:
                raise Unavailable(f"{tool} failed with {text}")
            return json.loads(text)

        yield call
