"""Where Codex keeps its files, and the one setting on which waking it depends."""

import os
import tomllib
from pathlib import Path

SERVER = "team"
"""The name of Brigade's MCP server in Codex."""

UNLOAD_DELAY = "thread_unload_delay_secs"


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def closes_with_terminal() -> bool:
    """Whether a conversation ends with its terminal.

    By default the daemon keeps it for another minute, in which a post would run with nobody there.
    """
    try:
        settings = tomllib.loads((codex_home() / "config.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return False
    return settings.get(UNLOAD_DELAY) == 0
