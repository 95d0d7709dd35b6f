"""Finds the conversation that `/clear` has replaced.

Copilot kills that one's server with no warning, and starts another. Unless the new one takes over
the session, it stays on the roster for a whole lease, and draws mail that nobody reads.
"""

import os
from contextlib import suppress

from brigade_mcp.local.files import Document, home
from brigade_mcp.local.system.ancestry import start_time
from brigade_mcp.local.system.processes import is_running
from brigade_mcp.wire.errors import BrigadeError


class _Server(Document):
    """One server, and the Copilot that runs it. The time tells a process id that is used again."""

    conversation: str = ""
    pid: int = 0
    copilot_pid: int = 0
    copilot_started_at: float | None = None


def succeed(conversation: str, *, copilot_pid: int) -> str | None:
    """Note this server. Return the conversation of the last to have ended in the same Copilot."""
    folder = home() / "terminals"
    ended = None
    # Without these files a cleared conversation is a new session, which is no reason to fail.
    with suppress(OSError, BrigadeError):
        for path in sorted(folder.glob("copilot.*.json"), key=os.path.getmtime):
            server = _Server.load(path)
            if start_time(server.copilot_pid) != server.copilot_started_at:
                path.unlink(missing_ok=True)
            elif server.copilot_pid == copilot_pid and not is_running(server.pid):
                ended = server.conversation
                path.unlink(missing_ok=True)
    with suppress(OSError):
        own = _Server(
            conversation=conversation,
            pid=os.getpid(),
            copilot_pid=copilot_pid,
            copilot_started_at=start_time(copilot_pid),
        )
        own.save(folder / f"copilot.{os.getpid()}.json")
    return None if ended == conversation else ended
