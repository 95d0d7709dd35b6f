"""The secret guard, for content that is too large to hold in memory."""

import re

from brigade_mcp.wire.secrets import refuse_secrets

# Each piece is scanned together with this much of what came before it. That is longer than any
# secret that the guard knows, so one that lies across a border is seen whole.
_OVERLAP_BYTES = 16 * 1024
_LONGEST_WORD = 1024

# Every format is ASCII. Other bytes become spaces, so that they end a word.
_ASCII_ONLY = bytes(range(128)) + b" " * 128
_WORD = re.compile(rb"[\w-]{0,%d}" % _LONGEST_WORD)


class SecretScan:
    """Is fed a file piece by piece, and raises once it has seen a secret.

    What it scans starts and ends between words. Part of a long word could otherwise be taken for a
    short key.
    """

    def __init__(self, name: str) -> None:
        self._label = f"file {name}"
        self._tail = b""

    def feed(self, piece: bytes) -> None:
        window = self._tail + piece.translate(_ASCII_ONLY)
        last_word = _word_length(window[-_LONGEST_WORD:][::-1])
        self._scan(window[: len(window) - last_word])
        if len(window) > _OVERLAP_BYTES:
            window = window[-_OVERLAP_BYTES:]
            window = window[_word_length(window) :]
        self._tail = window

    def finish(self) -> None:
        self._scan(self._tail)

    def _scan(self, window: bytes) -> None:
        text = window.decode("ascii")
        refuse_secrets(**{self._label: text})
        # In UTF-16, which some shells write their logs in, a NUL goes with each ASCII character.
        if 4 * text.count("\0") > len(text):
            refuse_secrets(**{self._label: text.replace("\0", "")})


def _word_length(text: bytes) -> int:
    """The length of the word that the text starts with, which may be 0."""
    word = _WORD.match(text)
    return word.end() if word else 0
