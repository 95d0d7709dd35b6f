"""The completion bridge: an open Claude Code session answers a local program's LLM requests.

The two sides share nothing but a folder of files.
"""

from brigade_mcp.bridge.client import AsyncClient, Client, Completion
from brigade_mcp.bridge.errors import (
    BadRequest,
    BridgeError,
    CompletionFailed,
    CompletionTimeout,
    UnsafeFolder,
)

__all__ = [
    "AsyncClient",
    "BadRequest",
    "BridgeError",
    "Client",
    "Completion",
    "CompletionFailed",
    "CompletionTimeout",
    "UnsafeFolder",
]
