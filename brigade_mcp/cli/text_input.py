"""Text that comes from an argument or from standard input."""

import codecs
import re
import sys

import click

from brigade_mcp.cli.output import interactive
from brigade_mcp.client.outbox import SEND_AS_FILE
from brigade_mcp.local.system.keyboard import END_OF_INPUT
from brigade_mcp.wire.errors import InvalidInput, TooLarge
from brigade_mcp.wire.limits import Limits

# This only stops an endless pipe. A relay's own limit is far lower, and is checked on sending.
_STDIN_MEBIBYTES = 16

_COLOUR_CODE = re.compile(
    # Colours, and the "erase to the end of the line" that grep and gcc put after each.
    r"\x1b\[[0-9;:]{0,100}m|\x1b\[0?K"
    # `tput sgr0` also resets the character set.
    r"|\x1b\(B"
    # ls, gcc and cargo wrap names in links.
    r"|\x1b\]8;[^\x07\x1b]{0,4096}(?:\x07|\x1b\\)"
)
_CONTROL_BYTES = bytes(code for code in range(32) if code not in b"\t\n\r\x1b")


def read_text(given: str | None, what: str) -> str:
    """The argument, or standard input if it is missing or `-`. Colour codes are dropped."""
    if given is None or given == "-":
        given = _decode(_read_stdin(what), what)
    return _COLOUR_CODE.sub("", given)


def read_body(given: str | None, what: str) -> str:
    """Like `read_text`, for text that is to be sent and so cannot be empty."""
    body = read_text(given, what)
    if not body:
        raise InvalidInput(f"The {what} has no body. Give one as an argument, or pipe one in.")
    return body


def _read_stdin(what: str) -> bytes:
    if sys.stdin is None:
        return b""
    if interactive():
        click.echo(f"Type the {what}, then press {END_OF_INPUT}.", err=True)
    limit = _STDIN_MEBIBYTES * 2**20
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        raise TooLarge(
            f"The {what} has more than {_STDIN_MEBIBYTES} MiB. A relay's limit is "
            f"{Limits().body_bytes} bytes by default (body_bytes). {SEND_AS_FILE}"
        )
    return data


def _decode(data: bytes, what: str) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    else:
        encoding = "utf-8-sig"
        _refuse_unmarked_utf16(data, what)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        name = encoding.removesuffix("-sig").upper()
        raise InvalidInput(
            f"The {what} is not {name} text (see byte {error.start}). "
            "Convert it to UTF-8 first, for example with iconv."
        ) from None


def _refuse_unmarked_utf16(data: bytes, what: str) -> None:
    """UTF-16 in most alphabets is also valid UTF-8, in which every other byte is a control."""
    controls = len(data) - len(data.translate(None, delete=_CONTROL_BYTES))
    if 3 * controls > len(data):
        raise InvalidInput(
            f"The {what} looks like UTF-16 with no byte order mark, or like binary data. "
            "Convert it first, for example with `iconv -f UTF-16LE -t UTF-8`."
        )
