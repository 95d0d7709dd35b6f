"""The text that a person is shown outside their review of held mail."""

from brigade_mcp.relay.services import history
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire import reasons
from brigade_mcp.wire.messages import Record
from brigade_mcp.wire.text import one_line, shorten

_PREVIEW_CHARS = 120


def records(tx: Tx, caller: Caller, seqs: list[int]) -> list[Record]:
    """These messages, which the caller must know of, in the same order."""
    if not seqs:
        return []
    screen = screen_of(tx, caller.member_id)
    found = history.records(tx, caller, screen, seqs, unread_bodies=True)
    return [without_held_text(caller, record) for record in found]


def without_held_text(caller: Caller, record: Record) -> Record:
    """History gives a person the text of held mail too. Here it would appear unasked."""
    # A session may also report `held`, for mail that its member has let in.
    is_held = any(copy.reason == reasons.HELD for copy in record.recipients)
    if record.from_member == caller.member or not is_held:
        return record
    hidden = dict.fromkeys(("author", "body", "summary", "task"))
    return record.model_copy(update=hidden | {"files": [], "to": f"@{caller.member}"})


def preview(record: Record) -> str | None:
    text = record.summary or record.body
    if text is None:
        return None
    return shorten(one_line(text.lstrip()[: 4 * _PREVIEW_CHARS]), _PREVIEW_CHARS)
