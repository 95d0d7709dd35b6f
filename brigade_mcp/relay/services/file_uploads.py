"""The rules of an upload: it begins, adds its chunks one by one, and finishes.

Its whole size counts against the team's quota from the start, so uploads that overlap cannot pass
the quota together. It holds that room on a lease, which frees it if the upload's node dies.
"""

from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.files import describe
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.file_tables import CHUNKS, FILES, ChunkRow, FileRow
from brigade_mcp.wire.errors import RateLimited, Unavailable
from brigade_mcp.wire.files import (
    FileInfo,
    FileSpace,
    UploadPlan,
    UploadVerdict,
    check_size,
    harmless_name,
)
from brigade_mcp.wire.limits import HOUR, Limits
from brigade_mcp.wire.model import Empty

# How long a whole file waits for a message to name it.
UNSENT_SECONDS = HOUR

# Empty files use no quota, so this bounds their number, in messages' worth of files.
_UNSENT_MESSAGES = 20


def space(tx: Tx, caller: Caller, _: Empty) -> FileSpace:
    limits = caller.limits
    return FileSpace(
        file_bytes=limits.file_bytes,
        files_per_message=limits.files_per_message,
        team_file_bytes=limits.team_file_bytes,
        used_bytes=_used_bytes(tx, caller.team_id),
    )


def plan(tx: Batch, caller: Caller, request: UploadPlan) -> UploadVerdict:
    """Refuse as the upload would be refused, before the caller has spent time on sending it."""
    name = harmless_name(request.name)
    stored = _reuse(tx, caller, name, request.sha256)
    if stored is None:
        _check_room(tx, caller, name, request.bytes)
    return UploadVerdict(stored=stored)


def begin(tx: Batch, caller: Caller, *, file_id: str, name: str, size: int) -> None:
    name = harmless_name(name)
    _check_room(tx, caller, name, size)
    file = FileRow(
        id=file_id,
        team_id=caller.team_id,
        member_id=caller.member_id,
        name=name,
        size=size,
        sha256="",
        state="uploading",
        expires_at=_lease_end(tx, caller.limits),
    )
    FILES.insert(tx, file)


def add_chunk(tx: Batch, caller: Caller, *, chunk: ChunkRow) -> None:
    file = _under_way(tx, chunk.file_id)
    FILES.update(tx, file, file._replace(expires_at=_lease_end(tx, caller.limits)))
    CHUNKS.insert(tx, chunk)


def finish(tx: Batch, caller: Caller, *, file_id: str, sha256: str) -> FileInfo:
    """The stored file. If the caller has one like it, that is the answer, and this one is spare."""
    file = _under_way(tx, file_id)
    earlier = _reuse(tx, caller, file.name, sha256)
    if earlier:
        return earlier
    stored = file._replace(state="stored", sha256=sha256, expires_at=tx.now + UNSENT_SECONDS)
    FILES.update(tx, file, stored)
    return describe(stored)


def _lease_end(tx: Tx, limits: Limits) -> float:
    return tx.now + limits.lease_seconds + limits.request_seconds


def _under_way(tx: Tx, file_id: str) -> FileRow:
    file = FILES.one(tx, "WHERE id = ? AND state = 'uploading' AND expires_at > ?", file_id, tx.now)
    if file is None:
        raise Unavailable("The upload stalled for too long, and was dropped. Send it again.")
    return file


def _reuse(tx: Batch, caller: Caller, name: str, sha256: str) -> FileInfo | None:
    """The caller's own copy of this file, which now waits afresh for a message.

    Others' files are not looked at, as that would tell the caller what they have sent.
    """
    file = FILES.one(
        tx,
        "WHERE member_id = ? AND sha256 = ? AND name = ? AND state = 'stored'",
        caller.member_id,
        sha256,
        name,
    )
    if file is None:
        return None
    FILES.update(tx, file, file._replace(expires_at=tx.now + UNSENT_SECONDS))
    return describe(file)


def _used_bytes(tx: Tx, team_id: str) -> int:
    return tx.number(
        "SELECT CAST(coalesce(sum(size), 0) AS BIGINT) FROM files WHERE team_id = ? "
        "AND (state = 'stored' OR (state = 'uploading' AND expires_at > ?))",
        team_id,
        tx.now,
    )


def _check_room(tx: Tx, caller: Caller, name: str, size: int) -> None:
    limits = caller.limits
    check_size(name, size, limits.file_bytes)
    used = _used_bytes(tx, caller.team_id)
    if used + size > limits.team_file_bytes:
        raise RateLimited(
            f"The team's quota for files is full: it holds {used} bytes, {name} has {size}, and "
            f"the limit is {limits.team_file_bytes} (team_file_bytes). Room comes back as old "
            "messages expire, or whoever runs the relay can raise the limit."
        )
    unsent = tx.number(
        "SELECT count(*) FROM files f WHERE member_id = ? AND expires_at > ? "
        "AND NOT EXISTS (SELECT 1 FROM attachments a WHERE a.file_id = f.id)",
        caller.member_id,
        tx.now,
    )
    if unsent >= _UNSENT_MESSAGES * limits.files_per_message:
        raise RateLimited(
            f"You have {unsent} uploads that no message names, which is the limit "
            f"({_UNSENT_MESSAGES} times files_per_message). Send them, or wait an hour."
        )
