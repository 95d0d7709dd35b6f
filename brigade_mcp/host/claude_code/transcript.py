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


def has_saved(path: str, trace: str) -> bool:
    """Whether `trace` is in an entry that a resumed conversation is made from.

    A post also shows in the entries for the queue and for each request, which do not count. With no
    transcript there is no conversation to resume.
    """
    tail = _tail(path)
    word = trace.encode()
    lines = (line for line in tail.split(b"\n") if word in line)
    return not tail or any(_entries(lines, "user", "attachment"))


def has_kept(path: str, marker: str) -> bool:
    """Whether the prompt that carried `marker` can no longer be taken back.

    Esc before any output removes a prompt and its context, and writes nothing to the transcript.
    A prompt that stays is followed by the model's output, or by a record of the interruption.
    """
    _, found, rest = _tail(path).partition(marker.encode())
    if not found:
        return False
    for entry in _turns(rest.split(b"\n")[1:]):
        if entry["type"] == "assistant" or _INTERRUPTION in str(entry.get("message")):
            return True
    return False
