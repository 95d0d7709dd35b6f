"""The base of a host whose hooks or plugin cannot call an MCP tool."""

from pathlib import Path

from brigade_mcp.host.channel.server import HookChannel
from brigade_mcp.host.connector import Program
from brigade_mcp.host.plain import PlainHost
from brigade_mcp.local.system.host_process import host_pid

CLIENT = Path(__file__).with_name("client.mjs")
"""The channel's client for Node and Bun."""


class ChannelHost(PlainHost):
    """A host whose events come over the channel, which the MCP server opens for it.

    Clients find the server by `key`, such as a conversation's id. By default it is the host's
    process id.
    """

    def __init__(self, *, key: str | None = None) -> None:
        super().__init__()
        self.channel = HookChannel(host_name=self.name, key=key or host_pid())


def hook_command(program: Program, *arguments: str) -> list[str]:
    """The quickest form of `brigade hook HOST [EVENT]`, for a host's configuration."""
    python_with_flags = program.status_line[:-1]
    script = program.root / "brigade_mcp" / "local" / "hook_command.py"
    return [*python_with_flags, str(script), *arguments]
