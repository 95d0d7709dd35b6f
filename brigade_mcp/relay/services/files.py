"""Which files a message carries."""

from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.names import quoted
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.file_tables import ATTACHMENTS, FILES, AttachmentRow, FileRow
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire.errors import NotFound
from brigade_mcp.wire.files import FileInfo, check_count
from brigade_mcp.wire.ids import normal_id


class AttachedFile(NamedTuple):
    """A file, with the message that carries it."""

    id: str
    name: str
    size: int
    sha256: str
    seq: int
    place: int


ATTACHED_FILES = Select(
    AttachedFile, "files f JOIN attachments a ON a.file_id = f.id", seq="a.seq", place="a.place"
)


def describe(file: FileRow | AttachedFile) -> FileInfo:
    return FileInfo(file_id=file.id, name=file.name, bytes=file.size, sha256=file.sha256)


def check(tx: Tx, caller: Caller, file_ids: Sequence[str]) -> list[FileInfo]:
    """The files that a send names, each once. Only their uploader may attach them."""
    wanted = list(dict.fromkeys(normal_id(file_id) for file_id in file_ids))
    check_count(len(wanted), caller.limits.files_per_message)
    own = FILES.among(
        tx, "WHERE member_id = ? AND state = 'stored' AND id IN", wanted, caller.member_id
    )
    found = {file.id: file for file in own}
    for file_id in wanted:
        if file_id not in found:
            raise NotFound(
                f"You have uploaded no file {quoted(file_id)}, or it was deleted because no "
                "message named it in time. Upload it, then send again."
            )
    return [describe(found[file_id]) for file_id in wanted]


def attach(tx: Batch, seq: int, files: Sequence[FileInfo]) -> None:
    """Make checked files part of a message. They are then kept for as long as it is."""
    for place, file in enumerate(files):
        ATTACHMENTS.insert(tx, AttachmentRow(seq=seq, place=place, file_id=file.file_id))
        tx.run("UPDATE files SET expires_at = NULL WHERE id = ?", file.file_id)


def of_messages(tx: Tx, seqs: Sequence[int]) -> dict[int, list[FileInfo]]:
    """The files of those of these messages that have any, in the order that the sender gave."""
    attached = ATTACHED_FILES.among(tx, "WHERE a.seq IN", seqs)
    by_message: dict[int, list[FileInfo]] = {}
    for file in sorted(attached, key=lambda file: file.place):
        by_message.setdefault(file.seq, []).append(describe(file))
    return by_message


def of_message(tx: Tx, message_id: str) -> list[FileInfo]:
    clauses = "WHERE a.seq = (SELECT seq FROM messages WHERE id = ?) ORDER BY a.place"
    return [describe(file) for file in ATTACHED_FILES.all(tx, clauses, message_id)]


def detach(tx: Batch, seqs: Sequence[int]) -> None:
    """Let go of the files of messages that are being deleted. `file_cleanup` does the rest."""
    if not seqs:
        return
    of_these = f"FROM attachments WHERE seq IN ({marks(seqs)})"
    tx.run(
        "UPDATE files SET expires_at = 0 "
        f"WHERE expires_at IS NULL AND id IN (SELECT file_id {of_these})",
        *seqs,
    )
    tx.run(f"DELETE {of_these}", *seqs)
