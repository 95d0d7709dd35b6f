"""The completion bridge's tools."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from brigade_mcp.server.tool import Tool


@asynccontextmanager
async def bridge_tools() -> AsyncIterator[list[Tool[Any]]]:
    yield []
