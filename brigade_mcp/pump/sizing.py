"""The one place that measures text for a model: as it is written, escapes and field names included.

A host cuts a result or a hook's answer that passes its limit, and says nothing to the server. So
whatever is sized here is what will really be written, never the raw text that it holds.
"""

import html
from collections.abc import Iterable
from typing import Any

from brigade_mcp.pump import details
from brigade_mcp.wire.messages import Mail
from brigade_mcp.wire.text import safe_json

RESULT_RESERVE_CHARS = 4_000
"""The room that mail leaves in a result for the result's other fields."""

_SHOWN_FIELDS = {
    "message_id",
    "from_session_id",
    "from_member",
    "body",
    "summary",
    "reply_to",
    "kind",
}


def text_size(text: str) -> int:
    """The length in UTF-16 units, which is how a host written in JavaScript counts characters."""
    if text.isascii():
        return len(text)
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def result_size(value: object) -> int:
    """The size of a value as a tool's result, or as part of one."""
    return text_size(safe_json(value))


def result_bytes(value: object) -> int:
    """The same size, for a host that counts the bytes of UTF-8."""
    return len(safe_json(value).encode(errors="surrogatepass"))


def escaped_result_size(value: object) -> int:
    """The size of a result that the host escapes as HTML."""
    return text_size(html.escape(safe_json(value), quote=False))


def count_fitting(rows: Iterable[object], room: int) -> int:
    """How many of the first rows fit in `room`, as the items of a list in a result."""
    count = 0
    for row in rows:
        room -= result_size(row) + len(",")
        if room < 0:
            break
        count += 1
    return count


def mail_in_result(mail: Mail) -> dict[str, Any]:
    """A message as a tool's result shows it."""
    row = mail.model_dump(include=_SHOWN_FIELDS)
    if mail.from_bot:
        row["from_bot"] = True
    if details.has_details(mail):
        row |= details.as_fields(mail)
    return row
