"""The coding agents that Brigade knows, and the choice among them.

Every command imports this, so an agent loads its `Host` and its setup only when they are asked for.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from brigade_mcp.host.claude_code.program import ClaudeCodeProgram
from brigade_mcp.host.codex.program import CodexProgram
from brigade_mcp.host.copilot.program import CopilotProgram
from brigade_mcp.host.gemini.program import GeminiProgram
from brigade_mcp.host.opencode.program import OpenCodeProgram

if TYPE_CHECKING:
    from brigade_mcp.host.protocol import Host


class AgentProgram(Protocol):
    """A coding agent as it is installed on this machine, seen from any Brigade process."""

    name: str
    """The same as its host's name, such as `claude-code`."""

    title: str
    """Its name in a sentence, such as `Claude Code`."""

    def is_hosting(self) -> bool:
        """Whether the environment shows that it started this MCP server."""

    def open_host(self) -> "Host":
        """The host for this MCP server."""

    def is_running_command(self) -> bool:
        """Whether it started this command, so that a model may be behind it."""

    def project_folder(self) -> Path | None:
        """The folder of the session that started this process, where the environment names one."""

    def drop_project_variables(self) -> None:
        """Remove what a repository's settings for it put in the environment to steer a token."""

    def plugin_versions(self) -> list[str]:
        """The versions of Brigade that are installed in it and enabled."""

    def why_mail_is_kept_out(self, folder: Path) -> str | None:
        """The remedy, where its settings keep mail from a session in this folder."""


PROGRAMS: list[AgentProgram] = [
    CodexProgram(),
    OpenCodeProgram(),
    CopilotProgram(),
    GeminiProgram(),
    ClaudeCodeProgram(),
]


def open_host() -> "Host":
    """The host that started this MCP server, or else a plain one."""
    for program in PROGRAMS:
        if program.is_hosting():
            return program.open_host()

    from brigade_mcp.host.plain import PlainHost

    return PlainHost()
