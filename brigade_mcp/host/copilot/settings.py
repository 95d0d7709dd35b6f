"""Where Copilot CLI keeps its files."""

import os
from pathlib import Path

SERVER = "team"
"""The name of Brigade's MCP server in Copilot. A tool's name there is such as `team-TeamAsk`."""


def copilot_home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")
