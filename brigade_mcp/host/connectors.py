"""The coding agents that `brigade setup` can connect."""

from brigade_mcp.host.claude_code.setup import ClaudeCodeConnector
from brigade_mcp.host.codex.setup import CodexConnector
from brigade_mcp.host.connector import Connector
from brigade_mcp.host.copilot.setup import CopilotConnector
from brigade_mcp.host.gemini.setup import GeminiConnector
from brigade_mcp.host.opencode.setup import OpenCodeConnector

CONNECTORS: tuple[Connector, ...] = (
    ClaudeCodeConnector(),
    CodexConnector(),
    OpenCodeConnector(),
    CopilotConnector(),
    GeminiConnector(),
)
