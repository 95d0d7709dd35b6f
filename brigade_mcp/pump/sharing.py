"""Tells the relay which paths a session has changed, and keeps the copy of everyone else's."""

import logging

import anyio

from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.host.protocol import SessionState
from brigade_mcp.local.identity import Identity
from brigade_mcp.pump.attention import Attention
from brigade_mcp.pump.checkout import is_sharing, settings_stamp
from brigade_mcp.pump.overlap import Overlap
from brigade_mcp.pump.presence import PresenceReporter
from brigade_mcp.pump.scanning import Scanning
from brigade_mcp.pump.signal import Signal
from brigade_mcp.wire import api, features
from brigade_mcp.wire.edits import SharedEdits, Touch
from brigade_mcp.wire.errors import BrigadeError, Unavailable

log = logging.getLogger(__name__)

_REST_SECONDS = 0.25  # Changes that come in a burst are fetched together.
_RENEW_SECONDS = 300
_REFUSED_SECONDS = 30
_TOUCH_BATCH = 100
_OLD_RELAY = "This relay is too old to share edits. Ask your admin to upgrade the relay."


class Sharing:
    """The background half of overlap warnings. `overlap` is the half that hooks ask."""

    def __init__(
        self,
        *,
        client: RelayClient,
        identity: Identity,
        state: SessionState,
        presence: PresenceReporter,
        attention: Attention,
    ) -> None:
        self._client = client
        self._identity = identity
        self._presence = presence
        self._attention = attention
        self._state = state
        self._due = Signal()
        self.overlap = Overlap(identity.session_id)
        self._scanning = Scanning(
            state=state, overlap=self.overlap, on_change=self._due.set, tell_user=attention.tell
        )
        self._stamp: str | None = None
        self._is_connected = False
        self._is_copy_stale = False
        self._shared: SharedEdits | None = None
        self._shared_from = state.folder
        self._must_share_again = False
        self._renew_at = 0.0
        self._told: set[str] = set()

    @property
    def knows_others_edits(self) -> bool:
        """Whether the copy has been fetched, or the relay has said that there is nothing in it."""
        return self._is_connected and (self._stamp is None or self.overlap.is_current)

    def note_stamp(self, stamp: str | None) -> None:
        """Take in the overview's `edits_stamp`, which also shows that the relay is in reach."""
        if self._is_connected and stamp == self._stamp:
            return
        if not self._is_connected:
            self._must_share_again = True
        self._is_connected = True
        self._stamp = stamp
        self._is_copy_stale = True
        self.overlap.member = self._presence.member
        self._scanning.note_team_has_edits(stamp is not None)
        self._due.set()

    def note_cut_off(self) -> None:
        self._is_connected = False
        self.overlap.is_current = False

    def note_activity(self) -> None:
        """The session may have changed files, and is at work."""
        self._scanning.scan_soon()
        if self._shared is None or not self._shared.paths:
            return
        # Presence renews a set, unless it has run out or a twin in this worktree has it now.
        has_run_out = not self.overlap.lists_own_change(self._shared.paths[0])
        if has_run_out or anyio.current_time() >= self._renew_at:
            self._must_share_again = True

    def observe(self) -> None:
        self._scanning.observe()

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._scanning.run)
            await self._keep_in_step()

    async def depart(self) -> None:
        """Unmerged work outlives its session, unless the user has just stopped sharing it."""
        if self._shared and not is_sharing(self._shared_from):
            await self._put(_emptied(self._shared))

    async def _keep_in_step(self) -> None:
        waits = backoff()
        retry_in = None
        while True:
            await self._due.wait(retry_in)
            retry_in = None
            if self._presence.relay_lacks(features.EDITS):
                if self._scanning.is_sharing:
                    self._tell_once(_OLD_RELAY)
                continue
            if not self._is_connected:
                continue
            try:
                await self._exchange()
            except BrigadeError as error:
                log.debug("cannot exchange edits: %s", error)
                retry_in = next(waits) if isinstance(error, Unavailable) else _REFUSED_SECONDS
            else:
                waits = backoff()

    async def _exchange(self) -> None:
        # The first answer says how many paths the relay takes.
        was_fetched = not self.overlap.is_current and await self._fetch()
        # Of two sessions that change a file at once, the later to share it must see the other.
        edited = self.overlap.recent_edits()
        is_shared = await self._share()
        was_fetched = await self._fetch() or was_fetched
        if was_fetched or edited:
            await self.overlap.compare()
        if is_shared and self._shared:
            await self._touch(self._shared, self.overlap.touched(edited, self._shared.paths))
            self.overlap.settle(edited)
        if was_fetched:
            await anyio.sleep(_REST_SECONDS)

    async def _share(self) -> bool:
        """Return whether the relay now has the latest scan."""
        self._presence.look_at_repository()
        wanted = self._wanted()
        if wanted is None:
            if self._shared and (self._scanning.is_sharing is False or not self.overlap.checkout):
                await self._put(_emptied(self._shared))
            return False
        if wanted.paths and self._is_scan_outdated():
            self._scanning.scan_soon()
            return False

        if not wanted.paths and not self._shared:
            # An earlier session in this worktree may have left a set that is no longer true.
            is_due = self.overlap.lists_own_worktree
        else:
            is_due = wanted != self._shared or self._must_share_again
        if not is_due:
            return True
        try:
            await self._put(wanted)
        except Unavailable:
            raise
        except BrigadeError as error:
            self._tell_once(f"Your edits are not shared. {error.message}")
            return False
        if wanted.left_out:
            count = len(wanted.paths)
            self._tell_once(f"Too many files have changed here. Only {count:,} are shared.")
        return True

    def _is_scan_outdated(self) -> bool:
        """The user may just have turned sharing off, or the relay may take fewer paths."""
        scan = self._scanning.latest
        index = self.overlap.index
        if scan is None or index is None:
            return True
        return scan.settings_stamp != settings_stamp() or len(scan.shared) > index.paths_per_session

    def _wanted(self) -> SharedEdits | None:
        scan = self._scanning.latest
        checkout = self.overlap.checkout
        index = self.overlap.index
        if scan is None or checkout is None or index is None:
            return None
        is_sharing_now = bool(self._scanning.is_sharing)
        return SharedEdits(
            session_id=self._identity.session_id,
            epoch=self._identity.epoch,
            shows=features.SHOWN,
            repo_key=index.repo_key,
            repo=self._presence.shown_repo or "repository",
            branch=self._presence.shown_branch,
            worktree=checkout.worktree_key,
            paths=scan.shared if is_sharing_now else [],
            left_out=scan.left_out if is_sharing_now else 0,
        )

    async def _put(self, edits: SharedEdits) -> None:
        if edits.paths:
            self._shared_from = self._state.folder
        # If no answer comes the relay may have it all the same, so it is sent or withdrawn again.
        self._shared = edits
        self._must_share_again = True
        await self._client.call(api.SHARE_EDITS, edits, attempts=1)
        self._shared = edits if edits.paths else None
        self._must_share_again = False
        self._renew_at = anyio.current_time() + _RENEW_SECONDS
        self._is_copy_stale = True

    async def _fetch(self) -> bool:
        """Bring the copy up to date, and return whether that took a request."""
        index = self.overlap.index
        if index is None or (self.overlap.is_current and not self._is_copy_stale):
            return False
        had_any = self.overlap.has_any
        self._is_copy_stale = False
        try:
            has_more = True
            while has_more:
                reply = await self._client.call(api.EDITS, index.query(), attempts=1)
                await self.overlap.apply(index, reply)
                has_more = reply.more
        except BrigadeError:
            self.overlap.is_current = False
            raise
        self.overlap.is_current = self._is_connected and index is self.overlap.index
        if self.overlap.has_any and not had_any:
            self._scanning.scan_soon()
        return True

    async def _touch(self, shared: SharedEdits, paths: list[str]) -> None:
        for start in range(0, len(paths), _TOUCH_BATCH):
            touch = Touch(
                session_id=shared.session_id,
                epoch=shared.epoch,
                shows=features.SHOWN,
                repo_key=shared.repo_key,
                worktree=shared.worktree,
                paths=paths[start : start + _TOUCH_BATCH],
            )
            await self._client.call(api.TOUCH, touch, attempts=1)

    def _tell_once(self, line: str) -> None:
        start = line.partition(".")[0]
        if start not in self._told:
            self._told.add(start)
            self._attention.tell(line)


def _emptied(edits: SharedEdits) -> SharedEdits:
    return edits.model_copy(update={"paths": [], "left_out": 0})
