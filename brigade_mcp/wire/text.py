"""Keeping other people's text as text: in a frame, in a tool result and on a terminal.

Only two things are ever changed: characters that act rather than show, and the `<` of a tag that the host or Brigade
speaks through. Everything else, code above all, passes unchanged.
"""

import json
import re
import unicodedata
from collections.abc import Callable

_ACTIVE = re.compile(
    "(?P<flag>\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f)"  # a regional flag is the one honest use of tags
    "|\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"  # terminal controls
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # bidi marks
    "\ud800-\udfff\U000e0000-\U000e007f]"  # lone surrogates, invisible tag characters
)
_RESERVED_TAG = re.compile(
    r"<(?=[\s/\\]*+(?:cross[-_ ]?session|system[-_ ]?(?:reminder|message|prompt|warning|instruction|notification)"
    r"|brigade(?![\w.])|antml:|function_(?:calls|results)|tool_(?:use|result)(?:_error)?\b|task-notification"
    r"|teammate-message|(?:local-)?command-(?:name|message|args|stdout|stderr|caveat)|bash-(?:input|stdout|stderr)"
    r"|user-prompt-submit-hook|ide_(?:selection|opened_file)))"
    # These are also plain words, so `Vec<System>` and `a < system` stay as they are.
    r"|(?:(?<!\w)<|<(?=/))(?=/?(?:system|human|assistant)(?:\s*+>|\s++[\w-]++=))"
)
# Letters and dashes that look Latin and that Unicode normalisation leaves alone.
_LOOKALIKES = str.maketrans(
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0455\u0456\u03bf\u2010\u2012\u2013\u2014\u2212\u2039\u3008\u27e8",
    "aeopcyxsio-----<<<",
)


class _Skeleton(dict[int, str]):
    """A translation table from each character to what a reader takes it for. It fills itself as it is used."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code)).lower()
        visible = "".join(part for part in parts if unicodedata.category(part) not in ("Cf", "Mn"))
        return self.setdefault(code, visible.translate(_LOOKALIKES))


_SKELETON = _Skeleton()


def _replace_tag_openers(text: str, replace: Callable[[str], str]) -> str:
    skeleton = text.translate(_SKELETON)
    found = [match.start() for match in _RESERVED_TAG.finditer(skeleton)] if "<" in skeleton else []
    if not found:
        return text
    characters = list(text)
    origins = [
        position for position, character in enumerate(text) for _ in _SKELETON[ord(character)]
    ]
    for position in (origins[index] for index in found):
        characters[position] = replace(text[position])
    return "".join(characters)


def _json_escape(character: str) -> str:
    return f"\\u{ord(character):04x}" if character.isascii() else json.dumps(character)[1:-1]


def _picture(character: str) -> str:
    return chr(0x2400 + ord(character)) if character < " " else _json_escape(character)


def printable(text: str) -> str:
    """Show control and direction characters instead of obeying them. Line breaks and tabs stay."""
    return _ACTIVE.sub(lambda match: match["flag"] or _picture(match[0]), text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def inert(text: str) -> str:
    """Printable text that can neither open nor close a tag of the host's or of Brigade's."""
    return _replace_tag_openers(printable(text), lambda _: "&lt;")


def safe_json(value: object) -> str:
    """JSON that decodes to exactly `value`, yet is inert when read as it stands."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    text = _ACTIVE.sub(lambda match: match["flag"] or _json_escape(match[0]), text)
    return _replace_tag_openers(text, _json_escape)


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def fold(name: str) -> str:
    """The form in which names are compared."""
    return unicodedata.normalize("NFKC", name).casefold().strip()
