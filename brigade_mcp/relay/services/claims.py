"""Reserving paths on purpose. A claim is its member's, and is renewed by one of their sessions."""

import secrets
from collections.abc import Sequence

from brigade_mcp.relay.services import claim_conflicts, edit_changes, edit_views, sessions
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.names import check_length
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.edit_tables import CLAIMS, ClaimRow
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire.edits import Claimed, Claims, ClaimsQuery, NewClaims, Unclaim
from brigade_mcp.wire.errors import InvalidInput, RateLimited
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.limits import MINUTE, Limits
from brigade_mcp.wire.messages import Changed
from brigade_mcp.wire.paths import clean_patterns, is_glob, pattern_key

# Every session in the repository may have to try each of these at an edit.
GLOBS_PER_SESSION = 100

_NEW_CLAIMS = BulkWrite("insert", "claims", ClaimRow._fields)
_KEYS_A_STATEMENT = 500
_CLAIMS_A_PAGE = 200


def claim(tx: Batch, caller: Caller, request: NewClaims) -> Claimed:
    """Make the claims whatever they overlap, and say what that is."""
    session_id = request.from_session_id or terminal_id(caller.member_id)
    sessions.check_owner(caller, tx.party(session_id))
    limits = caller.limits
    check_length("repo", request.repo, limits.summary_chars, "summary_chars")
    check_length("reason", request.reason, limits.summary_chars, "summary_chars")
    expires_at = tx.now + _life(request.minutes, limits)
    patterns = _patterns(request.paths, limits)

    own = _own(tx, caller, None)
    earlier = {pattern_key(row.path): row for row in own if row.repo_key == request.repo_key}
    reason = (request.reason or "").strip() or None
    id_start = f"clm_{int(tx.now * 1e6):014x}{secrets.token_hex(3)}"
    rows = []
    for number, pattern in enumerate(patterns):
        before = earlier.get(pattern_key(pattern))
        row = ClaimRow(
            id=f"{id_start}{number:05x}",
            team_id=caller.team_id,
            member_id=caller.member_id,
            session_id=session_id,
            token_id=caller.token_id,
            repo_key=request.repo_key,
            repo=request.repo,
            path=pattern,
            reason=reason,
            since=tx.now,
            renews=int(request.minutes is None),
            version=edit_changes.new_version(),
            expires_at=expires_at,
        )
        if before:
            row = row._replace(id=before.id, since=before.since, reason=reason or before.reason)
        rows.append(row)
    ids = {row.id for row in rows}
    _check_room(limits, session_id, [*rows, *(row for row in own if row.id not in ids)])

    _delete(tx, [row.id for row in own if row.id in ids])
    tx.write_rows(_NEW_CLAIMS, rows)
    edit_changes.announce_to_all(tx, caller.team_id)
    found = claim_conflicts.find(tx, caller, request.repo_key, patterns)
    return Claimed(
        claims=[edit_views.describe_claim(row, caller.member) for row in rows],
        conflicts=found.conflicts,
        conflicts_left_out=found.left_out,
        search_cut_short=found.is_cut_short,
    )


def _life(minutes: int | None, limits: Limits) -> int:
    if minutes is None:
        return limits.claim_seconds
    if minutes * MINUTE > limits.claim_seconds:
        raise InvalidInput(
            f"A claim lasts at most {limits.claim_seconds / MINUTE:g} minutes (claim_seconds). "
            "Leave the minutes out, and a session's claim is renewed while that session works."
        )
    return minutes * MINUTE


def _patterns(written: list[str], limits: Limits) -> list[str]:
    patterns: dict[str, str] = {}
    for each in written:
        for pattern in clean_patterns([each]):
            patterns.setdefault(pattern_key(pattern), pattern)
        # Braces can make many of one, so the count is checked as it grows.
        if max(len(written), len(patterns)) > limits.paths_per_session:
            raise InvalidInput(
                f"That is more than {limits.paths_per_session} paths (paths_per_session). "
                "Name their folder, or use a glob."
            )
    return list(patterns.values())


def _own(tx: Tx, caller: Caller, repo_key: str | None) -> list[ClaimRow]:
    sql, values = edit_views.in_force(tx, caller, repo_key)
    return CLAIMS.all(tx, f"WHERE {sql} AND member_id = ?", *values, caller.member_id)


def _check_room(limits: Limits, session_id: str, of_member: list[ClaimRow]) -> None:
    paths = [row.path for row in of_member if row.session_id == session_id]
    if len(paths) > limits.paths_per_session:
        raise RateLimited(
            f"A session may claim {limits.paths_per_session} paths (paths_per_session). "
            "Release some, or claim their folder."
        )
    if sum(map(is_glob, paths)) > GLOBS_PER_SESSION:
        raise RateLimited(
            f"A session may claim {GLOBS_PER_SESSION} globs. Release some, or name folders."
        )
    # The terminal is a session too.
    if len({row.session_id for row in of_member}) > limits.sessions_per_member + 1:
        raise RateLimited(
            f"{limits.sessions_per_member} of your sessions have claims (sessions_per_member). "
            "Release some."
        )


def _delete(tx: Batch, ids: Sequence[str]) -> None:
    for start in range(0, len(ids), _KEYS_A_STATEMENT):
        some = ids[start : start + _KEYS_A_STATEMENT]
        tx.run(f"DELETE FROM claims WHERE id IN ({marks(some)})", *some)


def release(tx: Batch, caller: Caller, request: Unclaim) -> Changed:
    """End some of the caller's claims. A folder names those inside it too."""
    rows = _own(tx, caller, request.repo_key)
    if request.session_id is not None:
        rows = [row for row in rows if row.session_id == request.session_id]
    if request.paths is not None:
        named = {pattern_key(pattern) for pattern in _patterns(request.paths, caller.limits)}
        rows = [row for row in rows if _is_named(pattern_key(row.path), named)]
    if rows:
        _delete(tx, [row.id for row in rows])
        edit_changes.announce_to_all(tx, caller.team_id)
    return Changed(count=len(rows))


def _is_named(key: str, named: set[str]) -> bool:
    while key:
        if key in named:
            return True
        key = key.rpartition("/")[0]
    return "**" in named


def list_claims(tx: Tx, caller: Caller, query: ClaimsQuery) -> Claims:
    everyones = edit_views.in_force(tx, caller, query.repo_key)
    shown = edit_views.shown(tx, caller, query.repo_key)
    later = edit_views.Condition(f"{shown.sql} AND id > ?", (*shown.values, query.after or ""))
    rows = CLAIMS.all(tx, f"WHERE {later.sql} ORDER BY id LIMIT ?", *later.values, _CLAIMS_A_PAGE)
    left = _count(tx, later) - len(rows)
    names = edit_views.member_names(tx, caller)
    return Claims(
        claims=[edit_views.describe_claim(row, names[row.member_id]) for row in rows],
        left=left,
        next=rows[-1].id if left else None,
        hidden=_count(tx, everyones) - _count(tx, shown),
    )


def _count(tx: Tx, condition: edit_views.Condition) -> int:
    return tx.number(f"SELECT count(*) FROM claims WHERE {condition.sql}", *condition.values)
