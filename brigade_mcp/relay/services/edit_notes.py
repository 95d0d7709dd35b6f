"""The note to a session that someone else is changing a file that it has changed.

It is a message from the one who edited, since it holds their text and may be answered. Like a
post, it wakes no model and fills no backlog, and nobody is told if it goes unread.
"""

from collections import defaultdict

from brigade_mcp.relay.services import board, screening, sessions, targets, topics
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import BOARD
from brigade_mcp.relay.services.edit_views import in_force, path_hash
from brigade_mcp.relay.store.base import marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.edit_tables import EDIT_SETS, EditNoteRow, EditSetRow
from brigade_mcp.relay.store.tables import MessageRow, SessionRow
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire.edits import Touch
from brigade_mcp.wire.ids import new_id
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.paths import clean_path
from brigade_mcp.wire.text import fold, one_line, shorten

_NEW_NOTES = BulkWrite("insert", "edit_notes", EditNoteRow._fields)
_PATHS_NAMED = 10
_PATH_CHARS = 200
_UNREAD_NOTES = 10


def touch(tx: Batch, caller: Caller, request: Touch) -> Empty:
    """Tell each set's owner, once for each path and each person who edits it."""
    session = sessions.own(tx, caller, request)
    paths = {
        path_hash(caller, request.repo_key, path): path for path in map(clean_path, request.paths)
    }
    sql, values = in_force(tx, caller, request.repo_key)
    untold = tx.all(
        "SELECT p.set_id, p.path_hash FROM edit_sets e JOIN edit_paths p ON p.set_id = e.id "
        f"WHERE {sql} AND e.session_id <> ? AND p.path_hash IN ({marks(paths)}) "
        "AND NOT EXISTS (SELECT 1 FROM edit_notes n "
        "WHERE n.set_id = p.set_id AND n.path_hash = p.path_hash AND n.member_id = ?)",
        *values,
        session.id,
        *paths,
        caller.member_id,
    )
    by_set: defaultdict[str, list[int]] = defaultdict(list)
    for set_id, key in untold:
        by_set[set_id].append(key)
    for theirs in EDIT_SETS.among(tx, "WHERE id IN", list(by_set)):
        if request.worktree is not None and theirs.worktree == request.worktree:
            continue
        hashes = by_set[theirs.id]
        if _tell(tx, caller, session, theirs, sorted(paths[key] for key in hashes)):
            tx.write_rows(_NEW_NOTES, [(theirs.id, key, caller.member_id) for key in hashes])
    return Empty()


def _reader(
    tx: Batch, caller: Caller, session: SessionRow, theirs: EditSetRow
) -> board.Reader | None:
    """The set's session, or if that has closed, another of its member's, or else their next."""
    party = tx.party(theirs.session_id)
    inbox = theirs.session_id
    if party is None or party.lease_until <= tx.now:
        if theirs.member_id == caller.member_id:
            return None
        origin = targets.Origin(caller=caller, sender=session.id, traits=0)
        target = targets.for_member(tx, origin, theirs.member_id, fold(theirs.repo))
        if target.inbox == theirs.member_id:
            target = targets.for_member(tx, origin, theirs.member_id)
        party = target.party
        inbox = target.inbox
    has_muted = theirs.member_id in screening.muted_by(tx, caller.member_id)
    status = board.first_status(party.inbound, has_muted_author=has_muted)
    if status == "refused":
        return None
    return board.Reader(inbox=inbox, member_id=theirs.member_id, status=status)


def _tell(
    tx: Batch, caller: Caller, session: SessionRow, theirs: EditSetRow, paths: list[str]
) -> bool:
    reader = _reader(tx, caller, session, theirs)
    if reader is None:
        return False
    unread = tx.number(
        "SELECT count(*) FROM deliveries d JOIN messages m ON m.seq = d.seq "
        "WHERE d.stage IS NOT NULL AND d.inbox = ? AND d.status <> 'posted' AND d.sender = ? "
        "AND m.traits = 0 AND m.from_member_id = ?",
        reader.inbox,
        BOARD,
        caller.member_id,
    )
    if unread >= _UNREAD_NOTES:
        return False

    body = _body(caller, session, theirs, paths)
    if unread == _UNREAD_NOTES - 1:
        body += f"\nThere may be more files. No such note comes while {_UNREAD_NOTES} are unread."
    note = MessageRow(
        seq=tx.next_seq(),
        id=new_id("msg"),
        from_session_id=session.id,
        from_member_id=caller.member_id,
        from_name=session.name,
        address=theirs.session_id,
        kind="message",
        wake=0,
        for_person=0,
        reply_to=None,
        thread_id=None,
        created_at=tx.now,
        fingerprint=0,
        echo=0,
        summary=_summary(paths, caller.limits.summary_chars).encode(),
        body=body.encode(),
    )
    tx.add_message(note)
    board.give(tx, note.seq, [reader], movable=True)
    tx.wake(topics.traffic(caller.member_id))
    return True


def _summary(paths: list[str], length: int) -> str:
    others = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    return shorten(f"Also editing {paths[0]}{others}", length)


def _body(caller: Caller, session: SessionRow, theirs: EditSetRow, paths: list[str]) -> str:
    where = f" on the branch {one_line(session.branch)}" if session.branch else ""
    what = "a file" if len(paths) == 1 else f"{len(paths)} files"
    lines = [
        f"{caller.member} is editing {what}{where} that you have changed in "
        f"{one_line(theirs.repo)} and not yet merged:"
    ]
    lines += [f"- {shorten(path, _PATH_CHARS)}" for path in paths[:_PATHS_NAMED]]
    if len(paths) > _PATHS_NAMED:
        lines.append(f"- and {len(paths) - _PATHS_NAMED} more")
    lines.append("This note is automatic. Reply only if the two changes need to be agreed.")
    return "\n".join(lines)
