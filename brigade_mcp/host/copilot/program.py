"""Copilot CLI as a program on this machine. Every command imports this, so it stays small."""

import os
from typing import TYPE_CHECKING

from brigade_mcp.host.plain_program import PlainProgram
from brigade_mcp.local.system.ancestry import program_name
from brigade_mcp.local.system.host_process import host_pid

if TYPE_CHECKING:
    from brigade_mcp.host.protocol import Host


class CopilotProgram(PlainProgram):
    """Copilot CLI's entry in the registry. It implements `AgentProgram`."""

    name = "copilot"
    title = "Copilot CLI"

    def is_hosting(self) -> bool:
        if "BRIGADE_HOST" in os.environ:
            return os.environ["BRIGADE_HOST"] == self.name
        # The user may have added the server by hand. An agent that was started in Copilot's shell
        # has the variable too.
        return self.is_running_command() and program_name(host_pid()) == "copilot"

    def open_host(self) -> "Host":
        from brigade_mcp.host.copilot.host import CopilotHost

        return CopilotHost()

    def is_running_command(self) -> bool:
        return bool(os.environ.get("COPILOT_AGENT_SESSION_ID"))
