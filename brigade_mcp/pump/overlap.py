"""Compares what a session changes with what others have changed or claimed, from memory."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import anyio.lowlevel

from brigade_mcp.local.overlap_index import Change, OverlapIndex
from brigade_mcp.local.repository import locate, repository_root
from brigade_mcp.local.repository_key import worktree_key
from brigade_mcp.pump.checkout import Checkout, Scan
from brigade_mcp.wire.edits import Claim, Edits

_PATHS_AT_ONCE = 20  # Then a hook that waits gets its turn.


@dataclass(frozen=True, kw_only=True)
class Clash:
    """The others who have changed or claimed one path."""

    path: str
    changes: list[Change]
    claims: list[Claim]


@dataclass(frozen=True, kw_only=True, eq=False)
class Edit:
    """A scan's finding that a file was written."""

    is_from_before: bool
    """Whether the first scan found it, so that it may be older than the other's change."""


class Overlap:
    """The copy of the repository's edits and claims, beside the session's own changed paths."""

    def __init__(self, session_id: str) -> None:
        self.member = ""
        self.checkout: Checkout | None = None
        self.index: OverlapIndex | None = None

        self.is_current = False
        """Whether the relay is in reach, and would say if the copy changed."""

        self.count = 0
        """How many of the session's changed files another has changed too."""

        self.found: dict[str, None] = {}
        """The paths on which scans have found a clash. Whoever gives the warning takes them out."""

        self._session_id = session_id
        self._changed: Collection[str] = ()
        self._edits: dict[str, Edit] = {}
        self._sets: set[str] = set()
        self._own_sets: set[str] = set()
        self._claimers: set[str] = set()

    @property
    def has_any(self) -> bool:
        return bool(self._sets or self._claimers)

    @property
    def lists_own_worktree(self) -> bool:
        """Whether the relay has this member's paths for this worktree, from any session."""
        return bool(self._own_sets)

    def lists_own_change(self, path: str) -> bool:
        """Whether the copy has this worktree's change to the path, and its life has not ended."""
        changes = self.index.changes(path) if self.index else []
        return any(change.edits.session_id in self._own_sets for change in changes)

    def enter(self, checkout: Checkout, repo_key: str) -> OverlapIndex:
        """Follow this worktree, and return the copy for its repository."""
        if self.index is None or self.index.repo_key != repo_key:
            self._drop_copy()
            self.index = OverlapIndex(repo_key)
        self.checkout = checkout
        return self.index

    def leave(self) -> None:
        self._drop_copy()
        self.checkout = None
        self._changed = ()
        self._edits = {}
        self.found = {}
        self.count = 0

    async def apply(self, index: OverlapIndex, reply: Edits) -> None:
        """Update the copy one set at a time, so that no hook waits for a whole page."""
        index.apply(reply.model_copy(update={"sets": []}))
        nothing_else: dict[str, object] = {
            "gone": [],
            "claims": [],
            "claim_versions": {},
            "claims_gone": [],
        }
        for edits in reply.sets:
            await anyio.lowlevel.checkpoint()
            index.apply(reply.model_copy(update={"sets": [edits], **nothing_else}))
        if index is not self.index or self.checkout is None:
            return
        own = (self.member, self.checkout.worktree_key)
        self._sets.difference_update(reply.gone)
        self._sets.update(edits.session_id for edits in reply.sets)
        self._own_sets.difference_update(reply.gone)
        for edits in reply.sets:
            self._own_sets.discard(edits.session_id)
            if (edits.member, edits.worktree) == own:
                self._own_sets.add(edits.session_id)
        self._claimers.difference_update(reply.claims_gone)
        self._claimers.update(reply.claim_versions)

    def at_file(self, file: Path) -> Clash | None:
        """The clash that an edit of this file would be. It looks at folders, and runs no git."""
        if self.checkout is None or not self.has_any:
            return None
        path = self.checkout.path_of(file)
        if path is not None:
            return self.at_path(path)
        place = locate(file)
        if place is None:
            return None
        root, path = place
        if root == self.checkout.root:
            return self.at_path(path)
        # A subagent may work in a worktree of its own.
        if repository_root(root) == self.checkout.repository:
            return self.at_path(path, worktree=worktree_key(root))
        return None

    def at_path(self, path: str, *, worktree: str | None = None) -> Clash | None:
        if self.index is None:
            return None
        changes = self._others_changes(path, worktree)
        claims = [claim for claim in self.index.claims(path) if not self._is_own(claim)]
        return Clash(path=path, changes=changes, claims=claims) if changes or claims else None

    def note_scan(self, scan: Scan, *, earlier: Scan | None) -> None:
        self._changed = scan.changed
        self._edits = {path: edit for path, edit in self._edits.items() if path in scan.changed}
        before = earlier.changed if earlier else {}
        for path, written_at in scan.changed.items():
            if path not in before or before[path] != written_at:
                self._edits[path] = Edit(is_from_before=earlier is None)

    async def compare(self) -> None:
        """Count the overlapping files, and find the recent edits that call for a warning."""
        count = 0
        for position, path in enumerate(list(self._changed)):
            if position % _PATHS_AT_ONCE == 0:
                await anyio.lowlevel.checkpoint()
            if self._others_changes(path):
                count += 1
            if path in self._edits and self.at_path(path):
                self.found[path] = None
        self.count = count

    def recent_edits(self) -> dict[str, Edit]:
        """The edits that the relay does not know of. With sharing off, that is all of them."""
        return dict(self._edits)

    def settle(self, edits: Mapping[str, Edit]) -> None:
        """These edits are shared. Whoever changes the files later will send this session a note."""
        for path, edit in edits.items():
            if self._edits.get(path) is edit:
                del self._edits[path]

    def touched(self, edits: Mapping[str, Edit], shared: Iterable[str]) -> list[str]:
        """The shared paths among these edits whose other editors are owed a note."""
        paths = []
        for path in sorted(edits.keys() & shared):
            others = self._others_changes(path)
            if others and (not edits[path].is_from_before or self._came_after(path, others[0])):
                paths.append(path)
        return paths

    def _came_after(self, path: str, other: Change) -> bool:
        changes = self.index.changes(path) if self.index else []
        own = [change for change in changes if change.edits.session_id == self._session_id]
        return not own or own[0].since >= other.since

    def _others_changes(self, path: str, worktree: str | None = None) -> list[Change]:
        if self.index is None or self.checkout is None:
            return []
        here = worktree or self.checkout.worktree_key
        return [
            change
            for change in self.index.changes(path)
            if change.edits.session_id != self._session_id and change.edits.worktree != here
        ]

    def _is_own(self, claim: Claim) -> bool:
        """What a person claims on the command line, they claim for all of their sessions."""
        is_from_terminal = claim.member == self.member and claim.session_id.startswith("cli_")
        return is_from_terminal or claim.session_id == self._session_id

    def _drop_copy(self) -> None:
        self.index = None
        self.is_current = False
        self._sets = set()
        self._own_sets = set()
        self._claimers = set()
