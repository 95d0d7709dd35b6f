"""Decides when to ask git what the session has changed. No hook ever waits for the answer."""

import logging
import sys
from collections.abc import Callable
from functools import partial

import anyio
from anyio import to_thread

from brigade_mcp.host.protocol import SessionState
from brigade_mcp.local.repository import worktree_root
from brigade_mcp.pump.checkout import Checkout, Scan, is_sharing, settings_stamp
from brigade_mcp.pump.overlap import Overlap
from brigade_mcp.pump.signal import Signal
from brigade_mcp.wire.errors import BrigadeError

log = logging.getLogger(__name__)

_REST_SECONDS = 0.2
_IDLE_SECONDS = 20  # An editor's changes are found within this time.
# In a repository where git is slow, each pause is at least this many times as long as the scan.
_REST_FACTOR = 4
_IDLE_FACTOR = 50
# By default a thread may keep the interpreter for 5 ms, and a hook would wait that long for a scan.
_SWITCH_SECONDS = 0.0002


class Scanning:
    """Follows the session's worktree. Git runs only with sharing on, or with a claim to heed."""

    def __init__(
        self,
        *,
        state: SessionState,
        overlap: Overlap,
        on_change: Callable[[], None],
        tell_user: Callable[[str], None],
    ) -> None:
        self.latest: Scan | None = None
        self.is_sharing: bool | None = None
        """What the settings say of the session's folder. It is None until they have been read."""

        self._state = state
        self._overlap = overlap
        self._on_change = on_change
        self._tell_user = tell_user
        self._team_has_edits = False
        self._checkout: Checkout | None = None
        self._circumstances: tuple[object, ...] = ()
        self._problems_told: set[str] = set()
        self._due = Signal()

    def note_team_has_edits(self, has_edits: bool) -> None:
        if has_edits != self._team_has_edits:
            self._team_has_edits = has_edits
            self._due.set()

    def scan_soon(self) -> None:
        if self.is_sharing or self._team_has_edits:
            self._due.set()

    def observe(self) -> None:
        """Scan soon if the session has moved, the settings have changed, or git has been used."""
        git_stamp = self._checkout.git_stamp() if self._checkout and self.latest else None
        circumstances = (self._state.folder, settings_stamp(), git_stamp)
        if circumstances != self._circumstances:
            self._circumstances = circumstances
            self._due.set()

    async def run(self) -> None:
        while True:
            started = anyio.current_time()
            try:
                await self._look()
            except (BrigadeError, OSError) as error:
                self._note_problem(error)
            self._on_change()
            seconds = anyio.current_time() - started
            await anyio.sleep(max(_REST_SECONDS, _REST_FACTOR * seconds))
            is_active = self.is_sharing or self._team_has_edits
            await self._due.wait(max(_IDLE_SECONDS, _IDLE_FACTOR * seconds) if is_active else None)

    async def _look(self) -> None:
        folder = self._state.folder
        root = worktree_root(folder)
        self.is_sharing = root is not None and is_sharing(folder)
        if self._checkout and self._checkout.root != root:
            self._checkout = None
            self.latest = None
            self._overlap.leave()
        if root is None or not (self.is_sharing or self._team_has_edits):
            self.latest = None
            return

        checkout = self._checkout or Checkout(root)
        self._checkout = checkout
        repo_key = await to_thread.run_sync(checkout.identify, abandon_on_cancel=True)
        index = self._overlap.enter(checkout, repo_key)
        self._on_change()
        if not self.is_sharing and not self._overlap.has_any:
            self.latest = None
            return
        sys.setswitchinterval(_SWITCH_SECONDS)
        ask_git = partial(checkout.scan, folder, limit=index.paths_per_session)
        scan = await to_thread.run_sync(ask_git, abandon_on_cancel=True)
        self._overlap.note_scan(scan, earlier=self.latest)
        self.latest = scan
        # The relay may be slow to answer, and the copy at hand is usually enough.
        await self._overlap.compare()

    def _note_problem(self, error: BrigadeError | OSError) -> None:
        cause = error.message if isinstance(error, BrigadeError) else f"{error}."
        log.warning("cannot look for changed files: %s", cause)
        kind = type(error).__name__
        if kind not in self._problems_told:
            self._problems_told.add(kind)
            self._tell_user(f"Overlapping edits may go unnoticed, because {cause}")
