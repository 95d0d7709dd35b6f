"""The coding agents that `brigade setup` can connect."""

from brigade_mcp.host.claude_code.setup import ClaudeCodeConnector
from brigade_mcp.host.codex.setup import CodexConnector
from brigade_mcp.host.connector import Connector

CONNECTORS: tuple[Connector, ...] = (
    ClaudeCodeConnector(),
    CodexConnector(),
)
