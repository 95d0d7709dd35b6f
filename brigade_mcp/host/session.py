"""What can be known of the Claude Code session that started this process."""

import os
import time
from pathlib import Path

import anyio

from brigade_mcp.host import hooks
from brigade_mcp.host.inbox import InboxSocket
from brigade_mcp.host.settings import config_folder, project_folder, read_object

_FILE_LAG_SECONDS = 1.5
_CONNECT_SECONDS, _REGISTER_SECONDS = 2.0, 0.25
_BUSY = {"idle": False, "busy": True, "waiting": True}


class HostSession:
    """Hooks are always right, but do not fire at the start or on an interrupt. The host's session file fills in.

    The environment's conversation id comes last: it is a throwaway after `--continue`, and stale after `/clear`.
    """

    def __init__(self) -> None:
        self.folder: Path = project_folder()
        self.inbox = InboxSocket.from_environment()
        self.conversation = os.environ.get("CLAUDE_CODE_SESSION_ID") or None
        self.name: str | None = None
        self.busy = False
        self._last_hook: float | None = None
        self._conversation_on_file: str | None = None
        self._connected_at = time.monotonic() + _CONNECT_SECONDS
        self._parent = os.getppid()
        self._file = config_folder() / "sessions" / f"{self._parent}.json"
        self.refresh()

    @property
    def hooks_fire(self) -> bool:
        return self._last_hook is not None

    @property
    def is_gone(self) -> bool:
        return os.getppid() != self._parent

    def note_request(self, *, is_listing: bool) -> None:
        self._connected_at = min(
            self._connected_at, time.monotonic() + (_REGISTER_SECONDS if is_listing else 0)
        )

    async def until_connected(self) -> None:
        """Hooks cannot reach a server whose tools the host has yet to list, so an earlier post would go in unseen.

        A server that is started only to see that it works is gone by then, and has taken nobody's mail.
        """
        while time.monotonic() < self._connected_at:
            await anyio.sleep(0.02)

    def note_hook(self, event: str, conversation: str) -> None:
        self._last_hook = time.monotonic()
        self.conversation = conversation or self.conversation
        if event in (hooks.PROMPT, hooks.TOOL_BATCH, hooks.STOP, hooks.STOP_FAILURE):
            self.busy = event in (hooks.PROMPT, hooks.TOOL_BATCH)

    def refresh(self) -> None:
        facts = read_object(self._file)
        if isinstance(name := facts.get("name"), str):
            self.name = name
        if self._last_hook is None or time.monotonic() > self._last_hook + _FILE_LAG_SECONDS:
            self.busy = _BUSY.get(str(facts.get("status")), self.busy)
            if (
                isinstance(conversation := facts.get("sessionId"), str)
                and conversation != self._conversation_on_file
            ):
                self.conversation = self._conversation_on_file = conversation
