"""Deleting files that no message names, a few chunks to a transaction."""

import logging
from functools import partial

from brigade_mcp.relay.services.file_pacing import resting
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.file_tables import FILES, FileRow
from brigade_mcp.relay.store.interface import Store
from brigade_mcp.wire.errors import Unavailable

log = logging.getLogger(__name__)

_CHUNKS_A_STEP = 4
_FILES_A_READ = 500
_IS_DUE = (
    "f.expires_at IS NOT NULL AND (f.expires_at <= ? "
    "OR EXISTS (SELECT 1 FROM members m WHERE m.id = f.member_id AND m.removed_at IS NOT NULL))"
)


async def sweep(store: Store) -> None:
    """Delete what dead nodes, removed members, unsent uploads and deleted messages have left."""
    after = ""
    while True:
        due = await store.read(partial(_due_files, after=after))
        for file in due:
            try:
                if await store.write(partial(_condemn, file_id=file.id), file.team_id):
                    await _delete(store, file.team_id, file.id)
            except Unavailable as error:
                # One team that is stuck must not keep the others' files.
                log.warning("file not deleted", extra={"fields": {"error": error.message}})
        if len(due) < _FILES_A_READ:
            return
        after = due[-1].id


async def discard_upload(store: Store, team_id: str, file_id: str) -> None:
    """Delete an upload that did not end as a stored file. It needs no caller, who may be gone."""
    if await store.write(partial(_abandon, file_id=file_id), team_id):
        await _delete(store, team_id, file_id)


def _due_files(tx: Tx, after: str) -> list[FileRow]:
    # The empty string keeps the planner on the index of expiring files, which is the smaller.
    clauses = f"WHERE {_IS_DUE} AND f.id || '' > ? ORDER BY f.id || '' LIMIT ?"
    return FILES.all(tx, clauses, tx.now, after, _FILES_A_READ)


def _condemn(tx: Batch, file_id: str) -> bool:
    """Whether the file is to go. A message may have named it since it was found."""
    if tx.exists("SELECT 1 FROM attachments WHERE file_id = ?", file_id):
        tx.run("UPDATE files SET expires_at = NULL WHERE id = ?", file_id)
        return False
    if not tx.exists(f"SELECT 1 FROM files f WHERE f.id = ? AND {_IS_DUE}", file_id, tx.now):
        return False
    tx.run("UPDATE files SET state = 'deleting', expires_at = 0 WHERE id = ?", file_id)
    return True


def _abandon(tx: Batch, file_id: str) -> bool:
    changed = tx.run(
        "UPDATE files SET state = 'deleting', expires_at = 0 WHERE id = ? AND state = 'uploading'",
        file_id,
    )
    return changed > 0


async def _delete(store: Store, team_id: str, file_id: str) -> None:
    has_more = True
    while has_more:
        async with resting():
            has_more = await store.write(partial(_delete_some, file_id=file_id), team_id)


def _delete_some(tx: Batch, file_id: str) -> bool:
    deleted = tx.run(
        "DELETE FROM file_chunks WHERE file_id = ? "
        "AND start IN (SELECT start FROM file_chunks WHERE file_id = ? LIMIT ?)",
        file_id,
        file_id,
        _CHUNKS_A_STEP,
    )
    if deleted == _CHUNKS_A_STEP:
        return True
    tx.run("DELETE FROM files WHERE id = ?", file_id)
    return False
