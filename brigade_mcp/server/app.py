"""Puts the MCP server together."""

import anyio

from brigade_mcp.server.bridge_tools import bridge_tools
from brigade_mcp.server.protocol import serve


async def _main() -> None:
    async with bridge_tools() as bridge:
        await serve(bridge, instructions="")


def run() -> None:
    anyio.run(_main)
