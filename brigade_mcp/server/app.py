"""Puts the MCP server together."""

import anyio

from brigade_mcp.server.protocol import serve


async def _main() -> None:
    await serve([], instructions="")


def run() -> None:
    anyio.run(_main)
