"""Reads the end of a conversation's transcript, which is a file of JSON lines."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

_TAIL_BYTES = 2 * 1024 * 1024
_INTERRUPTION = "[Request interrupted by user"


def _tail(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(max(size - _TAIL_BYTES, 0))
            return file.read(_TAIL_BYTES)
    except (OSError, ValueError):
        return b""


def _entries(lines: Iterable[bytes], *types: str) -> Iterator[dict[str, Any]]:
    for line in lines:
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(entry, dict) and entry.get("type") in types:
            yield entry


def _turns(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    return _entries(lines, "user", "assistant")


def turns_from_last(path: str) -> Iterator[dict[str, Any]]:
    """The latest entries of the user and of the model, newest first."""
    return _turns(reversed(_tail(path).split(b"\n")))


def _lines_after(tail: bytes, trace: str) -> list[bytes] | None:
    """The lines after the entry that put `trace` in the conversation, or None if there is none.

    The entries for the queue and for each request quote it too, and can come earlier.
    """
    word = trace.encode()
    if word not in tail:
        return None
    lines = tail.split(b"\n")
    for number, line in enumerate(lines):
        if word in line and any(_entries([line], "user", "attachment")):
            return lines[number + 1 :]
    return None


def has_saved(path: str, trace: str) -> bool:
    """Whether a resumed conversation would have `trace`. With no transcript, none is resumed."""
    tail = _tail(path)
    return not tail or _lines_after(tail, trace) is not None


def has_kept(path: str, marker: str) -> bool:
    """Whether the prompt that carried `marker` can no longer be taken back.

    Esc before any output removes a prompt and its context, and writes nothing to the transcript.
    A prompt that stays is followed by the model's output, or by a record of the interruption.
    """
    for entry in _turns(_lines_after(_tail(path), marker) or []):
        if entry["type"] == "assistant" or _INTERRUPTION in str(entry.get("message")):
            return True
    return False
