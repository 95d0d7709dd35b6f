"""Checks a tool's arguments. The SDK's low-level server validates nothing."""

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.text import one_line, shorten

# The SDK rejects a lone surrogate before any tool could name the argument that holds it. So each
# is replaced by this noncharacter as its line is read.
NOT_UNICODE = "\ufdd0"

_NAME_CHARS = 40
_UNKNOWN_SHOWN = 5
_FOR_THE_HOST = {"wait_for_previous"}  # Gemini CLI adds this to every tool, and passes it on.
# These are words that a model uses for an argument, and that look nothing like its name.
_SYNONYMS = {
    "content": "body",
    "description": "body",
    "id": "task_id",
    "message": "body",
    "question": "body",
    "reason": "body",
    "result": "body",
    "text": "body",
    "assignee": "to",
    "dependson": "after",
    "files": "paths",
    "member": "to",
    "recipient": "to",
    "messageid": "reply_to",
    "pin": "pin_for",
    "subject": "summary",
    "title": "summary",
    "waitseconds": "timeout_seconds",
    "timeout": "wait_seconds",
    "timeoutseconds": "wait_seconds",
}


class Arguments(BaseModel):
    """The base of every tool's arguments."""

    model_config = ConfigDict(strict=True, defer_build=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Raise InvalidInput or ValidationError, naming the argument at fault."""
        given = {name: value for name, value in given.items() if name not in _FOR_THE_HOST}
        # An argument that was ignored would fail unseen: a reply with `replyTo` answers nobody.
        _refuse_unknown(given, cls.model_fields)
        for name, value in given.items():
            texts = value if isinstance(value, list) else [value]
            if any(isinstance(text, str) and NOT_UNICODE in text for text in texts):
                raise InvalidInput(f"{name}: is not valid Unicode (it holds a lone surrogate).")
        return cls.model_validate(given)

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        """The JSON schema, less what only costs the model tokens: titles, and null as a choice."""
        schema = cls.model_json_schema()
        properties = {}
        for name, field in schema["properties"].items():
            choices = field.pop("anyOf", [{}])
            merged = choices[0] | field
            merged.pop("title", None)
            properties[name] = {key: value for key, value in merged.items() if value is not None}
        return {"type": "object", "properties": properties, "required": schema.get("required", [])}


def _refuse_unknown(given: Collection[str], known: Collection[str]) -> None:
    unknown = [name for name in given if name not in known]
    if not unknown:
        return
    sentences = []
    for name in unknown[:_UNKNOWN_SHOWN]:
        shown = shorten(one_line(name[: 2 * _NAME_CHARS]), _NAME_CHARS)
        sentences.append(f"There is no argument `{shown}`.")
        likely = _likely_name(shown, known)
        if likely:
            sentences.append(f"Did you mean `{likely}`?")
    sentences.append(f"Nothing was done. This tool takes: {', '.join(known)}.")
    raise InvalidInput(" ".join(sentences))


def _likely_name(name: str, known: Collection[str]) -> str | None:
    word = _letters(name)
    if _SYNONYMS.get(word, "") in known:
        return _SYNONYMS[word]
    by_letters = {_letters(each): each for each in known}
    matches = difflib.get_close_matches(word, by_letters, n=1, cutoff=0.55)
    return by_letters[matches[0]] if matches else None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
