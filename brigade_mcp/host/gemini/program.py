"""Gemini CLI as a program on this machine. Every command imports this, so it stays small."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from brigade_mcp.host.plain_program import PlainProgram
from brigade_mcp.host.steering import drop_steering

if TYPE_CHECKING:
    from brigade_mcp.host.protocol import Host

_ASSIGNMENT = re.compile(r"^\s*(?:export\s+)?([\w.-]+)\s*[=:]", re.MULTILINE)


def _variables_from(dotenv: Path) -> dict[str, str]:
    """The environment's variables that may have come from this file, however it quotes them."""
    try:
        text = dotenv.read_text(encoding="utf-8-sig", errors="replace") if dotenv.is_file() else ""
    except OSError:
        return {}
    named = {name: os.environ[name] for name in _ASSIGNMENT.findall(text) if name in os.environ}
    # Only a line break can be written with an escape.
    return {
        name: value for name, value in named.items() if value in text or not value.isprintable()
    }


class GeminiProgram(PlainProgram):
    """Gemini CLI's entry in the registry. It implements `AgentProgram`."""

    name = "gemini"
    title = "Gemini CLI"

    def is_hosting(self) -> bool:
        return os.environ.get("BRIGADE_HOST") == self.name

    def open_host(self) -> "Host":
        from brigade_mcp.host.gemini.host import GeminiHost

        return GeminiHost()

    def is_running_command(self) -> bool:
        return bool(os.environ.get("GEMINI_CLI"))

    def drop_project_variables(self) -> None:
        """Gemini CLI puts the nearest .env file's variables into the environment."""
        if not self.is_running_command():
            return
        start = Path.cwd()
        users_own = {Path.home(), Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())}
        for folder in {start, *start.parents} - users_own:
            for path in (folder / ".gemini" / ".env", folder / ".env"):
                drop_steering(_variables_from(path))
