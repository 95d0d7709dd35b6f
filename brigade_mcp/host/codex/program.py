"""Codex as a program on this machine. Every command imports this, so it stays small."""

import os
from typing import TYPE_CHECKING

from brigade_mcp.host.plain_program import PlainProgram

if TYPE_CHECKING:
    from brigade_mcp.host.protocol import Host


class CodexProgram(PlainProgram):
    """Codex's entry in the registry. It implements `AgentProgram`."""

    name = "codex"
    title = "Codex"

    def is_hosting(self) -> bool:
        # Codex gives a server no variable of its own, so Brigade's entry in its settings sets this.
        return os.environ.get("BRIGADE_HOST") == self.name

    def open_host(self) -> "Host":
        from brigade_mcp.host.codex.host import CodexHost

        return CodexHost()

    def is_running_command(self) -> bool:
        return bool(os.environ.get("CODEX_THREAD_ID"))
