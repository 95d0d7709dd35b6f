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
    async with Client(
        StdioServerParameters(command=command[0], args=list(command[1:]), env=env, cwd=folder)
    ) as client:

        async def call(tool: str, arguments: dict[str, Any]) -> Any:
            result = await client.call_tool(tool, arguments)
            text = "".join(
                block.text for block in result.content if isinstance(block, types.TextContent)
            )
            if result.is_error:
                raise Unavailable(f"{tool} failed with {text}")
            return json.loads(text)

        yield call
