"""A copy in memory of what the team has changed and claimed in one repository."""

import time
from typing import NamedTuple

from brigade_mcp.wire.edits import Claim, Edits, EditSet, EditsQuery
from brigade_mcp.wire.globs import Pattern, PatternIndex
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.paths import path_key


class Change(NamedTuple):
    """One session's unmerged change to one path."""

    edits: EditSet
    path: str
    since: float


class OverlapIndex:
    """Says who has changed or claimed a path, with no I/O.

    To refresh it, send `query()` and `apply` the reply, again while the reply has `more`. What it
    holds ends on time even if the relay is never heard from again.
    """

    def __init__(self, repo_key: str) -> None:
        self.repo_key = repo_key
        self.paths_per_session = Limits.paths_per_session
        self._sets: dict[str, EditSet] = {}
        self._changes: dict[str, dict[str, str]] = {}
        self._set_ends: dict[str, float] = {}
        self._claims: dict[str, list[Claim]] = {}
        self._claim_versions: dict[str, int] = {}
        self._patterns: PatternIndex[Claim] = PatternIndex()
        self._relay_ahead = 0.0

    def query(self) -> EditsQuery:
        return EditsQuery(
            repo_key=self.repo_key,
            known={session_id: edits.version for session_id, edits in self._sets.items()},
            known_claims=dict(self._claim_versions),
        )

    def apply(self, reply: Edits) -> None:
        self._relay_ahead = reply.now - time.time()
        self.paths_per_session = reply.paths_per_session
        for session_id in reply.gone:
            self._drop_set(session_id)
        for edits in reply.sets:
            self._drop_set(edits.session_id)
            self._sets[edits.session_id] = edits
            for path in edits.paths:
                self._changes.setdefault(path_key(path), {})[edits.session_id] = path
        self._set_ends = reply.expires_at

        for session_id in [*reply.claims_gone, *reply.claim_versions]:
            self._claim_versions.pop(session_id, None)
            for claim in self._claims.pop(session_id, []):
                self._patterns.remove(_name(claim))
        self._claim_versions.update(reply.claim_versions)
        for claim in reply.claims:
            self._claims.setdefault(claim.session_id, []).append(claim)
            self._patterns.add(_name(claim), Pattern(claim.path), claim)

    def changes(self, path: str) -> list[Change]:
        """Every session's change to the path, oldest first. The caller's own is among them."""
        now = self._relay_time()
        found = []
        for session_id, their_path in self._changes.get(path_key(path), {}).items():
            if self._set_ends.get(session_id, 0) > now:
                edits = self._sets[session_id]
                found.append(Change(edits=edits, path=their_path, since=edits.paths[their_path]))
        return sorted(found, key=lambda change: change.since)

    def claims(self, path: str) -> list[Claim]:
        """Every claim that covers the path, oldest first. The caller's own are among them."""
        now = self._relay_time()
        covering = self._patterns.covering(path_key(path))
        in_force = [claim for claim in covering if claim.expires_at > now]
        return sorted(in_force, key=lambda claim: (claim.since, claim.claim_id))

    def _relay_time(self) -> float:
        return time.time() + self._relay_ahead

    def _drop_set(self, session_id: str) -> None:
        edits = self._sets.pop(session_id, None)
        if edits is None:
            return
        for key in {path_key(path) for path in edits.paths}:
            del self._changes[key][session_id]
            if not self._changes[key]:
                del self._changes[key]


def _name(claim: Claim) -> str:
    """A claim can pass to another session, whose page may come before that of the first."""
    return f"{claim.session_id}/{claim.claim_id}"
