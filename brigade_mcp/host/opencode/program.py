"""OpenCode as a program on this machine. Every command imports this, so it stays small."""

import os
from typing import TYPE_CHECKING

from brigade_mcp.host.plain_program import PlainProgram
from brigade_mcp.local.system.processes import parent_pid

if TYPE_CHECKING:
    from brigade_mcp.host.protocol import Host


class OpenCodeProgram(PlainProgram):
    """OpenCode's entry in the registry. It implements `AgentProgram`."""

    name = "opencode"
    title = "OpenCode"

    def is_hosting(self) -> bool:
        if os.environ.get("BRIGADE_HOST") == self.name:
            return True
        # The plugin sets that. This finds a server that the user has added by hand.
        opencodes_pid = os.environ.get("OPENCODE_PID")
        return opencodes_pid is not None and opencodes_pid == str(parent_pid())

    def open_host(self) -> "Host":
        from brigade_mcp.host.opencode.host import OpenCodeHost

        return OpenCodeHost()

    def is_running_command(self) -> bool:
        return bool(os.environ.get("OPENCODE"))
