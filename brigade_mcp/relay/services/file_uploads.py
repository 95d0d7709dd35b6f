"""The rules of an upload: it begins, adds its chunks one by one, and finishes.

Its whole size counts against the team's quota from the start, so uploads that overlap cannot pass
the quota together. It holds that room on a lease, which frees it if the upload's node dies.
"""

from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.files import describe
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.file_tables import CHUNKS, FILES, ChunkRow, FileRow
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound, RateLimited, Unavailable
from brigade_mcp.wire.files import (
    FileInfo,
    FileSpace,
    UploadPlan,
    UploadVerdict,
    check_size,
    harmless_name,
)
from brigade_mcp.wire.ids import new_id
from brigade_mcp.wire.limits import HOUR, Limits
from brigade_mcp.wire.model import Empty

# How long a whole file waits for a message to name it.
UNSENT_SECONDS = HOUR

# Empty files use no quota, so this bounds their number, in messages' worth of files.
_UNSENT_MESSAGES = 20

_DISK_KEPT_FOR_MAIL = 16 * 1024**2
_CACHED_BYTES = 2 * 1024**2


def space(tx: Tx, caller: Caller, _: Empty) -> FileSpace:
    limits = caller.limits
    return FileSpace(
        file_bytes=limits.file_bytes,
        files_per_message=limits.files_per_message,
        team_file_bytes=limits.team_file_bytes,
        used_bytes=_used_bytes(tx, caller.team_id),
    )


def plan(tx: Batch, caller: Caller, request: UploadPlan, *, disk_room: int | None) -> UploadVerdict:
    """Refuse as the upload would be refused, before the caller has spent time on sending it."""
    name = harmless_name(request.name)
    stored = _reuse(tx, caller, name, request.sha256)
    if stored:
        return UploadVerdict(stored=stored)
    if not request.in_parts:
        _check_room(tx, caller, name, request.bytes, disk_room)
        return UploadVerdict()
    file = begin(
        tx, caller, name=name, size=request.bytes, sha256=request.sha256, disk_room=disk_room
    )
    return UploadVerdict(upload_id=file.id)


def begin(
    tx: Batch, caller: Caller, *, name: str, size: int, sha256: str, disk_room: int | None
) -> FileRow:
    """`disk_room` is the free space on the database's disk, where that is known."""
    name = harmless_name(name)
    _check_room(tx, caller, name, size, disk_room)
    file = FileRow(
        id=new_id("file"),
        team_id=caller.team_id,
        member_id=caller.member_id,
        name=name,
        size=size,
        sha256=sha256,
        state="uploading",
        expires_at=_lease_end(tx, caller.limits),
    )
    FILES.insert(tx, file)
    return file


def own_upload(tx: Tx, caller: Caller, *, file_id: str) -> FileRow:
    """An upload of the caller's that is under way, or has ended as a stored file."""
    file = FILES.one(
        tx,
        "WHERE id = ? AND member_id = ? "
        "AND (state = 'stored' OR (state = 'uploading' AND expires_at > ?))",
        file_id,
        caller.member_id,
        tx.now,
    )
    if file is None:
        raise NotFound(
            "You have no such upload. One that stalls for too long is dropped. Send the file again."
        )
    return file


def add_chunk(tx: Batch, caller: Caller, *, chunk: ChunkRow) -> None:
    """Append to an upload. Bytes that it already has are passed over, so a retry is safe."""
    file = own_upload(tx, caller, file_id=chunk.file_id)
    end = _bytes_received(tx, file.id)
    if chunk.start > end:
        raise Conflict(f"The upload has {end} bytes so far. Its next part must start there.")
    fresh = chunk.content[end - chunk.start :]
    if fresh:
        FILES.update(tx, file, file._replace(expires_at=_lease_end(tx, caller.limits)))
        CHUNKS.insert(tx, ChunkRow(file_id=file.id, start=end, content=fresh))
    # Chunks are not read again soon, yet they would fill the whole cache.
    if end // _CACHED_BYTES != (end + len(fresh)) // _CACHED_BYTES:
        tx.release_cache()


def chunk_received(tx: Tx, caller: Caller, *, file_id: str, start: int) -> bytes:
    own_upload(tx, caller, file_id=file_id)
    chunk = CHUNKS.one(tx, "WHERE file_id = ? AND start = ?", file_id, start)
    if chunk is None:
        raise Conflict(f"The upload has {start} bytes so far. Its next part must start there.")
    return chunk.content


def finish(tx: Batch, caller: Caller, *, file_id: str, sha256: str) -> FileInfo:
    """The stored file. If the caller has one like it, that is the answer, and this one is spare."""
    file = own_upload(tx, caller, file_id=file_id)
    if file.sha256 not in ("", sha256):
        raise InvalidInput(
            "The content does not have the sha256 that was given, so it was not kept. "
            "Send it again."
        )
    earlier = _reuse(tx, caller, file.name, sha256)
    if earlier:
        return earlier
    stored = file._replace(state="stored", sha256=sha256, expires_at=tx.now + UNSENT_SECONDS)
    FILES.update(tx, file, stored)
    return describe(stored)


def _lease_end(tx: Tx, limits: Limits) -> float:
    return tx.now + limits.lease_seconds + limits.request_seconds


def _bytes_received(tx: Tx, file_id: str) -> int:
    ends = tx.numbers(
        "SELECT start + length(content) FROM file_chunks WHERE file_id = ? "
        "ORDER BY start DESC LIMIT 1",
        file_id,
    )
    return ends[0] if ends else 0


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


def _check_room(tx: Tx, caller: Caller, name: str, size: int, disk_room: int | None) -> None:
    limits = caller.limits
    check_size(name, size, limits.file_bytes)
    used = _used_bytes(tx, caller.team_id)
    if used + size > limits.team_file_bytes:
        raise RateLimited(
            f"The team's quota for files is full: it holds {used} bytes, {name} has {size}, and "
            f"the limit is {limits.team_file_bytes} (team_file_bytes). Room comes back as old "
            "messages expire, or whoever runs the relay can raise the limit."
        )
    # The write-ahead log holds a second copy for a while.
    if disk_room is not None and disk_room < 2 * size + _DISK_KEPT_FOR_MAIL:
        raise Unavailable(
            f"The relay's disk is too full for {name}, and keeps its last room for mail. "
            "Tell whoever runs the relay.",
            retry_after=HOUR,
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
