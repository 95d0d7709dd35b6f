"""Sharing the paths that a session has changed."""

from collections.abc import Iterable

from brigade_mcp.relay.services import edit_changes, edit_life, sessions
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.edit_views import path_hash
from brigade_mcp.relay.services.names import check_length
from brigade_mcp.relay.store.base import marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.edit_tables import EDIT_SETS, EditPathRow, EditSetRow
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire.edits import SharedEdits
from brigade_mcp.wire.errors import InvalidInput, RateLimited
from brigade_mcp.wire.ids import new_id
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.paths import clean_path, path_key

_NEW_PATHS = BulkWrite("insert", "edit_paths", EditPathRow._fields)
_KEYS_A_STATEMENT = 500


def share(tx: Batch, caller: Caller, request: SharedEdits) -> Empty:
    """Replace the session's set. A path that stays in it keeps the time when it came."""
    session = sessions.own(tx, caller, request)
    _check(caller, request)
    paths = {
        path_hash(caller, request.repo_key, path): path for path in map(clean_path, request.paths)
    }
    before = _take_over(tx, caller, request)
    after = EditSetRow(
        id=before.id if before else new_id("set"),
        team_id=caller.team_id,
        member_id=caller.member_id,
        session_id=session.id,
        token_id=caller.token_id,
        name=session.name,
        repo_key=request.repo_key,
        repo=request.repo,
        branch=request.branch,
        worktree=request.worktree,
        path_count=len(paths),
        left_out=request.left_out,
        version=before.version if before else 0,
        expires_at=tx.now + caller.limits.claim_seconds,
    )
    if before is None:
        _check_room(tx, caller)
        EDIT_SETS.insert(tx, after)
        before = after

    paths_changed = _replace_paths(tx, after, paths)
    if paths_changed or after._replace(expires_at=before.expires_at) != before:
        after = after._replace(version=edit_changes.new_version())
    elif before.expires_at >= edit_life.renewal_due_before(tx, caller.limits):
        return Empty()
    EDIT_SETS.update(tx, before, after)
    if before.path_count or after.path_count:
        edit_changes.announce(tx, caller.team_id, [before, after])
    return Empty()


def _check(caller: Caller, request: SharedEdits) -> None:
    limits = caller.limits
    check_length("repo", request.repo, limits.summary_chars, "summary_chars")
    check_length("branch", request.branch, limits.summary_chars, "summary_chars")
    if len(request.paths) > limits.paths_per_session:
        raise InvalidInput(
            f"That is {len(request.paths)} paths; the limit is {limits.paths_per_session} "
            "(paths_per_session). Send that many, and count the rest in `left_out`."
        )


def _take_over(tx: Batch, caller: Caller, request: SharedEdits) -> EditSetRow | None:
    """The set to go on with: this worktree's, whichever of the member's sessions shared it."""
    candidates = EDIT_SETS.all(
        tx,
        "WHERE team_id = ? AND member_id = ? AND (session_id = ? OR worktree = ?)",
        caller.team_id,
        caller.member_id,
        request.session_id,
        request.worktree,
    )
    place = (request.repo_key, request.worktree)
    kept = next((row for row in candidates if (row.repo_key, row.worktree) == place), None)
    edit_life.end_sets(tx, [row for row in candidates if row is not kept])
    return kept


def _check_room(tx: Batch, caller: Caller) -> None:
    """Sets outlive their sessions, so the limit on those that are online does not bound them."""
    limit = caller.limits.sessions_per_member
    own = EDIT_SETS.all(tx, "WHERE team_id = ? AND member_id = ?", caller.team_id, caller.member_id)
    if len(own) < limit:
        return
    empty = [row for row in own if not row.path_count]
    if not empty:
        raise RateLimited(
            f"You share the edits of {limit} worktrees (sessions_per_member). "
            "There is room again when one's work is merged, or its life ends."
        )
    edit_life.end_sets(tx, [min(empty, key=lambda row: row.expires_at)])


def _replace_paths(tx: Batch, edit_set: EditSetRow, paths: dict[int, str]) -> bool:
    held = set(tx.numbers("SELECT path_hash FROM edit_paths WHERE set_id = ?", edit_set.id))
    ended = held.difference(paths)
    _forget(tx, edit_set, ended)
    new = [
        EditPathRow(
            set_id=edit_set.id, path_hash=key, path=path, path_key=path_key(path), since=tx.now
        )
        for key, path in paths.items()
        if key not in held
    ]
    if new:
        tx.write_rows(_NEW_PATHS, new)
    return bool(new or ended)


def _forget(tx: Batch, edit_set: EditSetRow, ended: Iterable[int]) -> None:
    """Drop paths, and the notes about them either way, so that a later overlap is news again."""
    hashes = list(ended)
    for start in range(0, len(hashes), _KEYS_A_STATEMENT):
        some = hashes[start : start + _KEYS_A_STATEMENT]
        among = f"path_hash IN ({marks(some)})"
        tx.run(f"DELETE FROM edit_paths WHERE set_id = ? AND {among}", edit_set.id, *some)
        tx.run(
            "DELETE FROM edit_notes WHERE set_id IN "
            "(SELECT id FROM edit_sets WHERE team_id = ? AND repo_key = ?) "
            f"AND (set_id = ? OR member_id = ?) AND {among}",
            edit_set.team_id,
            edit_set.repo_key,
            edit_set.id,
            edit_set.member_id,
            *some,
        )
