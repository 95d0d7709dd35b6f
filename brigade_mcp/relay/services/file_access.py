"""Who may fetch a file: its uploader, and the readers of a message that carries it."""

from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.files import describe
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.file_tables import CHUNKS, FILES, FileRow
from brigade_mcp.wire.errors import NotFound, Unauthorized
from brigade_mcp.wire.files import FileInfo, FileRef
from brigade_mcp.wire.ids import normal_id

_IN_A_POST = (
    "SELECT 1 FROM attachments a JOIN messages m ON m.seq = a.seq "
    "WHERE a.file_id = ? AND substr(m.address, 1, 1) = '#'"
)
# Mail that the member holds for review has the stage 'held'. Its status can say so for other
# reasons, such as a busy host.
_STANDINGS = (
    "SELECT DISTINCT CASE WHEN d.stage = 'held' THEN 'held' "
    "WHEN d.status IN ('refused', 'expired') THEN d.status ELSE 'let in' END "
    "FROM attachments a JOIN deliveries d ON d.seq = a.seq WHERE a.file_id = ? AND d.member_id = ?"
)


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
    standings = tx.texts(_STANDINGS, file.id, caller.member_id)
    if "let in" in standings:
        return
    if "held" in standings:
        raise Unauthorized(
            "That file's message is held for review, and so is the file. "
            "A person can let it in with `brigade release`."
        )
    # No control has passed such mail for this member, so the controls that are in force decide.
    if "expired" in standings or tx.exists(_IN_A_POST, file.id):
        if screen_of(tx, caller.member_id).hides(file.member_id):
            raise Unauthorized(
                "You hold, refuse or mute mail from that file's sender, which covers their files."
            )
        return
    if standings:
        raise Unauthorized("That file's message was refused, and so is the file.")
    raise _no_such_file()


def _no_such_file() -> NotFound:
    return NotFound(
        "No message that you may read has a file with that id, or it is past the relay's retention."
    )
