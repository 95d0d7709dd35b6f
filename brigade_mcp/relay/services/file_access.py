"""Who may fetch a file: its uploader, and the readers of a message that carries it."""

from brigade_mcp.relay.services import readers
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.files import describe
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.file_tables import CHUNKS, FILES, FileRow
from brigade_mcp.wire.errors import NotFound, Unauthorized
from brigade_mcp.wire.files import FileInfo, FileRef
from brigade_mcp.wire.ids import normal_id


def info(tx: Tx, caller: Caller, request: FileRef) -> FileInfo:
    return describe(_readable(tx, caller, request.file_id))


def chunk(tx: Tx, caller: Caller, *, file_id: str, start: int) -> bytes:
    """The chunk that begins at this offset, if the caller may still read the file."""
    file = _readable(tx, caller, file_id)
    return CHUNKS.only(tx, "WHERE file_id = ? AND start = ?", file.id, start).content


def _readable(tx: Tx, caller: Caller, file_id: str) -> FileRow:
    file = FILES.one(
        tx, "WHERE id = ? AND team_id = ? AND state = 'stored'", normal_id(file_id), caller.team_id
    )
    if file is None:
        raise _no_such_file()
    if file.member_id != caller.member_id:
        _check_reader(tx, caller, file)
    return file


def _check_reader(tx: Tx, caller: Caller, file: FileRow) -> None:
    """These errors can reach a model, so none holds the file's name, which a teammate chose."""
    known = tx.numbers(
        "SELECT m.seq FROM attachments a JOIN messages m ON m.seq = a.seq "
        f"WHERE a.file_id = ? AND {readers.IS_KNOWN} ORDER BY m.seq DESC",
        file.id,
        *readers.values_for(caller),
    )
    if not known:
        raise _no_such_file()
    if any(readers.may_read_text(tx, caller, seq) for seq in known):
        return
    statuses = tx.texts(
        "SELECT status FROM deliveries WHERE seq = ? AND member_id = ?", known[0], caller.member_id
    )
    if "held" in statuses:
        raise Unauthorized(
            "That file's message is held for review, and so is the file. "
            "A person can let it in with `brigade release`."
        )
    raise Unauthorized(
        "That file's message was refused, has expired unread, or is kept out by your hold or mute. "
        "The same goes for the file."
    )


def _no_such_file() -> NotFound:
    return NotFound(
        "No message that you may read has a file with that id, or it is past the relay's retention."
    )
