"""What Claude Code's process shows of itself: its command line and its session file."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brigade_mcp.host.claude_code.settings import config_folder, flag_values, read_object
from brigade_mcp.local.system.processes import command_line


@dataclass(frozen=True, kw_only=True)
class SessionFile:
    """The fields of `sessions/PID.json` that Brigade uses. Any of them may be missing."""

    conversation: str | None
    name: str | None
    folder: str | None
    status: str | None


def _session_file(pid: int | str) -> Path:
    return config_folder() / "sessions" / f"{pid}.json"


class ClaudeProcess:
    """The Claude Code process that this server belongs to."""

    def __init__(self, *, parent_pid: int, socket_path: str | None) -> None:
        pid = parent_pid
        # A wrapper such as `uv run` may stand in between. The socket is named after the real one.
        socket_name = Path(socket_path or "").stem
        is_wrapped = not _session_file(pid).exists()
        if is_wrapped and socket_name.isdecimal() and _session_file(socket_name).exists():
            pid = int(socket_name)
        self._file = _session_file(pid)
        self.command_line = command_line(pid)

        # A background session runs in a process that was started ahead of time, with no flags.
        job = self._read_job()
        flags = job.get("respawnFlags")
        if isinstance(flags, list):
            self.command_line += map(str, flags)
        moved_from = job.get("movedFromSessionId")
        self.moved_from = moved_from if isinstance(moved_from, str) else None
        """The conversation that `/background` moved here."""

    def _read_job(self) -> dict[str, Any]:
        folder = os.environ.get("CLAUDE_JOB_DIR")
        if not folder:
            return {}
        job = read_object(Path(folder) / "state.json")
        # A Claude Code that a background session starts inherits the variable, but not the job.
        is_own = job.get("sessionId") == os.environ.get("CLAUDE_CODE_SESSION_ID")
        return job if is_own else {}

    def is_one_shot(self) -> bool:
        """Whether it answers one prompt and exits, as `claude -p` does unless its input streams."""
        entry_point = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
        if not entry_point or not self.command_line:
            return False
        if "stream-json" in flag_values(self.command_line, "--input-format"):
            return False
        # With its output piped it prints without the flag. In CI the entry point has other names.
        has_flag = "-p" in self.command_line or "--print" in self.command_line
        return has_flag or entry_point == "sdk-cli"

    def read_session_file(self) -> SessionFile:
        fields = read_object(self._file)

        def text(name: str) -> str | None:
            value = fields.get(name)
            return value if isinstance(value, str) else None

        return SessionFile(
            conversation=text("sessionId"),
            name=text("name"),
            folder=text("cwd"),
            status=text("status"),
        )
