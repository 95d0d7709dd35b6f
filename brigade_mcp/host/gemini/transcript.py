"""Follows the file in which Gemini CLI records the main conversation.

No hook says that context has reached a request, that Esc has taken a turn back, that the history
was compressed, or whether a tool's caller is a subagent. This file says all of that.
"""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_CANCELLED = "Request cancelled."
_AFTER_SUMMARY = [{"text": "Got it. Thanks for the additional context!"}]
_SUBAGENT_TOOL = "invoke_agent"


@dataclass(frozen=True, kw_only=True)
class Input:
    """A prompt or the results of tools, on their way to the model."""

    message_id: str
    text: str
    call_ids: frozenset[str]  # The calls whose output it holds.


@dataclass(frozen=True)
class Removal:
    """These messages are no longer in the conversation."""

    message_ids: frozenset[str]


class Reply:
    """The model has answered a request."""


class Cancellation:
    """The user has ended the turn."""


class Compression:
    """A summary has replaced the older messages."""


News = Input | Removal | Reply | Cancellation | Compression


class Transcript:
    """Reads what is added to the file from now on."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_readable = path.is_file()
        self.open_calls: dict[str, tuple[str, object]] = {}
        """The name and arguments of each of the main model's unfinished calls, by id."""

        self._position = path.stat().st_size if self.is_readable else 0
        self._message_ids: list[str] = []

    @property
    def subagent_call(self) -> str | None:
        """The id of a call that runs a subagent, if there is one."""
        calls = self.open_calls.items()
        return next((call_id for call_id, (name, _) in calls if name == _SUBAGENT_TOOL), None)

    def forget_turn(self) -> None:
        self._message_ids.clear()
        self.open_calls.clear()

    def news(self) -> Iterator[News]:
        for line in self._new_lines():
            try:
                yield from self._read(json.loads(line))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                continue  # A record of another form confirms nothing.

    def _new_lines(self) -> list[bytes]:
        try:
            with self.path.open("rb") as file:
                self._position = min(self._position, os.fstat(file.fileno()).st_size)
                file.seek(self._position)
                *lines, _unfinished = file.read().split(b"\n")
        except OSError:
            self.is_readable = False
            return []
        self.is_readable = True
        self._position += sum(len(line) + len(b"\n") for line in lines)
        return lines

    def _read(self, record: Mapping[str, Any]) -> Iterator[News]:
        if "$rewindTo" in record:
            first = self._message_ids.index(record["$rewindTo"])
            yield Removal(frozenset(self._message_ids[first:]))
        elif "$patch" in record:
            yield Removal(frozenset(record["$patch"].get("removeIds", ())))
        elif "id" in record:
            self._note_calls(record.get("toolCalls") or [])
            # A message is written again whenever one of its calls moves on.
            if record["id"] not in self._message_ids:
                self._message_ids.append(record["id"])
                yield from _read_message(record)

    def _note_calls(self, calls: list[Mapping[str, Any]]) -> None:
        for call in calls:
            if call["status"] == "scheduled":
                self.open_calls[call["id"]] = (call["name"], call["args"])
            else:
                self.open_calls.pop(call["id"], None)


def _read_message(message: Mapping[str, Any]) -> Iterator[News]:
    kind = message["type"]
    if kind == "user":
        yield _read_input(message)
    elif kind == "gemini" and message.get("model"):  # Gemini's own stand-ins name no model.
        yield Reply()
    elif kind == "gemini" and message["content"] == _AFTER_SUMMARY:
        yield Compression()
    elif kind == "info" and message["content"] == _CANCELLED:
        yield Cancellation()


def _read_input(message: Mapping[str, Any]) -> Input:
    texts = []
    call_ids = set()
    for part in message["content"]:
        result = part.get("functionResponse")
        if result is None:
            texts.append(str(part.get("text", "")))
        elif "output" in result["response"]:
            texts.append(str(result["response"]["output"]))
            call_ids.add(result["id"])
    return Input(message_id=message["id"], text="\n".join(texts), call_ids=frozenset(call_ids))
