"""Reading shared edits: a session's copy of one repository, and the team's overlaps."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import members_of
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.edit_tables import CLAIMS, EDIT_SETS, ClaimRow, EditSetRow
from brigade_mcp.wire.edits import (
    Claim,
    Editor,
    Edits,
    EditSet,
    EditsQuery,
    Overlap,
    Overlaps,
    OverlapsQuery,
)
from brigade_mcp.wire.ids import digest
from brigade_mcp.wire.model import Model
from brigade_mcp.wire.paths import path_key

_OVERLAPS_LISTED = 100
_EDITORS_LISTED = 20
# A session parses each page on the event loop that also answers its hooks.
_PAGE_BYTES = 100_000
_PATHS_OF_SETS = "edit_sets e JOIN edit_paths p ON p.set_id = e.id"


class Condition(NamedTuple):
    """A condition in SQL, and its values."""

    sql: str
    values: tuple[object, ...]


def path_hash(caller: Caller, repo_key: str, path: str) -> int:
    return int(digest(caller.team_id, repo_key, path_key(path))[:15], 16)


def in_force(tx: Tx, caller: Caller, repo_key: str | None) -> Condition:
    """The team's sets or claims that have not run out, in one repository or in all."""
    sql = "team_id = ? AND expires_at > ?"
    if repo_key is None:
        return Condition(sql, (caller.team_id, tx.now))
    return Condition(f"{sql} AND repo_key = ?", (caller.team_id, tx.now, repo_key))


def shown(tx: Tx, caller: Caller, repo_key: str | None) -> Condition:
    """Those that the caller's hold, refusal and mutes let through. A path is a teammate's text."""
    sql, values = in_force(tx, caller, repo_key)
    if screen_of(tx, caller.member_id).inbound == "accept":
        sql += " AND member_id NOT IN (SELECT muted_id FROM mutes u WHERE u.member_id = ?)"
    else:
        sql += " AND member_id = ?"
    return Condition(sql, (*values, caller.member_id))


def member_names(tx: Tx, caller: Caller) -> dict[str, str]:
    return {member.id: member.name for member in members_of(tx, caller.team_id)}


def describe_claim(row: ClaimRow, member: str) -> Claim:
    return Claim(
        claim_id=row.id,
        member=member,
        session_id=row.session_id,
        repo=row.repo,
        path=row.path,
        reason=row.reason,
        since=row.since,
        expires_at=row.expires_at,
    )


def _describe_set(tx: Tx, row: EditSetRow, member: str) -> EditSet:
    paths = tx.all("SELECT path, since FROM edit_paths WHERE set_id = ?", row.id)
    return EditSet(
        session_id=row.session_id,
        version=row.version,
        member=member,
        name=row.name,
        repo=row.repo,
        branch=row.branch,
        worktree=row.worktree,
        paths=dict(sorted(paths)),
        left_out=row.left_out,
    )


class _Page:
    """Counts what goes into one reply. The first thing always fits."""

    def __init__(self, room: int) -> None:
        self.is_full = False
        self._room = room
        self._used = 0

    def takes(self, models: Sequence[Model]) -> bool:
        size = sum(len(model.model_dump_json().encode()) for model in models)
        if self._used and self._used + size > self._room:
            self.is_full = True
        self._used += size
        return not self.is_full


def differences(tx: Tx, caller: Caller, query: EditsQuery) -> Edits:
    """Each session's set, and each session's claims, is sent whole if it has changed."""
    sql, values = shown(tx, caller, query.repo_key)
    sets = EDIT_SETS.all(tx, f"WHERE {sql} AND path_count > 0 ORDER BY id", *values)
    claim_versions: dict[str, int] = dict(
        tx.all(
            "SELECT session_id, CAST(sum(version) AS BIGINT) FROM claims "
            f"WHERE {sql} GROUP BY session_id",
            *values,
        )
    )
    expires_at = {row.session_id: row.expires_at for row in sets}
    reply = Edits(
        sets=[],
        gone=sorted(query.known.keys() - expires_at.keys()),
        expires_at=expires_at,
        claims=[],
        claim_versions={},
        claims_gone=sorted(query.known_claims.keys() - claim_versions.keys()),
        now=tx.now,
        paths_per_session=caller.limits.paths_per_session,
    )
    new_claims = sorted(claim_versions.items() - query.known_claims.items())
    new_sets = [row for row in sets if query.known.get(row.session_id) != row.version]
    names = member_names(tx, caller) if new_claims or new_sets else {}
    page = _Page(min(caller.limits.page_bytes, _PAGE_BYTES))

    for session_id, version in new_claims:
        rows = CLAIMS.all(tx, f"WHERE {sql} AND session_id = ? ORDER BY id", *values, session_id)
        claims = [describe_claim(row, names[row.member_id]) for row in rows]
        if not page.takes(claims):
            break
        reply.claims += claims
        reply.claim_versions[session_id] = version
    for row in new_sets:
        edit_set = _describe_set(tx, row, names[row.member_id])
        if not page.takes([edit_set]):
            break
        reply.sets.append(edit_set)
    reply.more = page.is_full
    return reply


def overlaps(tx: Tx, caller: Caller, query: OverlapsQuery) -> Overlaps:
    sql, values = shown(tx, caller, query.repo_key)
    hashes = tx.numbers(
        f"SELECT p.path_hash FROM {_PATHS_OF_SETS} WHERE {sql} "
        "GROUP BY p.path_hash HAVING count(*) > 1 ORDER BY max(p.since) DESC, min(p.path_key)",
        *values,
    )
    listed = hashes[:_OVERLAPS_LISTED]
    if not listed:
        return Overlaps(overlaps=[])
    sets = {row.id: row for row in EDIT_SETS.all(tx, f"WHERE {sql}", *values)}
    names = member_names(tx, caller)
    rows = tx.all(
        f"SELECT p.path_hash, p.set_id, p.path, p.since FROM {_PATHS_OF_SETS} "
        f"WHERE {sql} AND p.path_hash IN ({marks(listed)}) ORDER BY p.since, p.set_id",
        *values,
        *listed,
    )
    found: dict[int, Overlap] = {}
    editors: defaultdict[int, list[Editor]] = defaultdict(list)
    for key, set_id, path, since in rows:
        row = sets[set_id]
        found.setdefault(key, Overlap(repo=row.repo, path=path, editors=[]))
        member = names[row.member_id]
        editors[key].append(
            Editor(member=member, session_id=row.session_id, branch=row.branch, since=since)
        )
    for key, overlap in found.items():
        overlap.editors = editors[key][:_EDITORS_LISTED]
        overlap.editors_left_out = len(editors[key]) - len(overlap.editors)
    return Overlaps(overlaps=[found[key] for key in listed], left_out=len(hashes) - len(listed))
