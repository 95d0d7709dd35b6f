"""Keeping other people's text as text: in a frame, in a tool result and on a terminal.

Only two things are ever changed: characters that act rather than show, and the `<` of a tag that a
host or Brigade speaks through. Everything else, code above all, passes unchanged.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence

_ACTIVE_CHARACTER = re.compile(
    # A regional flag is the one honest use of tag characters, so it is matched in order to be kept.
    "(?P<flag>\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f)"
    # These control a terminal.
    "|\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"
    # These change the direction of text.
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
    # These are lone surrogates and invisible tag characters.
    "\ud800-\udfff\U000e0000-\U000e007f]"
)
_RESERVED_NAMES = (
    r"cross[-_ ]?session",
    r"system[-_ ]?(?:reminder|message|prompt|warning|instruction|notification)",
    r"brigade(?![\w.])",
    r"antml:",
    r"function_(?:calls|results)",
    r"tool_(?:use|result)(?:_error)?\b",
    r"task-notification",
    r"teammate-message",
    r"(?:local-)?command-(?:name|message|args|stdout|stderr|caveat)",
    r"bash-(?:input|stdout|stderr)",
    r"user-prompt-submit-hook",
    r"ide_(?:selection|opened_file)",
    # Copilot CLI speaks through these.
    r"(?:mode|tools)_changed_notice|plan_mode\b|autopilot_(?:mode|objective)",
    r"current_datetime|custom_instruction|skill-context|user_shell_command_output",
)
_RESERVED_TAG = re.compile(
    r"<(?=[\s/\\]*+(?:" + "|".join(_RESERVED_NAMES) + "))"
    # These are also plain words, so `Vec<System>` and `a < system` stay as they are.
    r"|(?:(?<!\w)<|<(?=/))(?=/?(?:system|human|assistant)(?:\s*+>|\s++[\w-]++=))"
)
# These letters and dashes look Latin, and Unicode normalisation leaves them alone.
_LOOKALIKES = str.maketrans(
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0455\u0456\u03bf"
    "\u2010\u2012\u2013\u2014\u2212\u2039\u3008\u27e8",
    "aeopcyxsio-----<<<",
)


class _Skeleton(dict[int, str]):
    """A translation table from each character to what a reader takes it for.

    It fills itself as it is used.
    """

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code)).lower()
        visible = "".join(part for part in parts if unicodedata.category(part) not in ("Cf", "Mn"))
        return self.setdefault(code, visible.translate(_LOOKALIKES))


_SKELETON = _Skeleton()


def _replace_tag_openers(text: str, replace: Callable[[str], str]) -> str:
    """Replace each character that reads as the `<` of a reserved tag, however it is disguised."""
    skeleton = text.translate(_SKELETON)
    if "<" not in skeleton:
        return text
    openers = [match.start() for match in _RESERVED_TAG.finditer(skeleton)]
    if not openers:
        return text
    origins = _origins(text)
    characters = list(text)
    for opener in openers:
        position = origins[opener]
        characters[position] = replace(text[position])
    return "".join(characters)


def _origins(text: str) -> Sequence[int]:
    """For each position in the text's skeleton, the position in the text that it came from."""
    if text.isascii():
        return range(len(text))
    # Any other character can give any number in the skeleton.
    origins: list[int] = []
    for position, character in enumerate(text):
        origins.extend([position] * len(_SKELETON[ord(character)]))
    return origins


def _json_escape(character: str) -> str:
    if character.isascii():
        return f"\\u{ord(character):04x}"
    return json.dumps(character)[1:-1]


def _picture(character: str) -> str:
    """Unicode's symbol for a control character, or else its escape."""
    if character < " ":
        return chr(0x2400 + ord(character))
    return _json_escape(character)


def printable(text: str) -> str:
    """Show control and direction characters instead of obeying them. Line breaks and tabs stay."""
    return _ACTIVE_CHARACTER.sub(lambda match: match["flag"] or _picture(match[0]), text)


def one_line(text: str) -> str:
    """Printable text, with each run of white space made one space."""
    return " ".join(printable(text).split())


def inert(text: str) -> str:
    """Printable text that can neither open nor close a tag of the host's or of Brigade's."""
    return _replace_tag_openers(printable(text), lambda _: "&lt;")


def safe_json(value: object) -> str:
    """JSON that decodes to exactly `value`, yet is inert when read as it stands."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    text = _ACTIVE_CHARACTER.sub(lambda match: match["flag"] or _json_escape(match[0]), text)
    return _replace_tag_openers(text, _json_escape)


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def fold(name: str) -> str:
    """The form in which names are compared."""
    return unicodedata.normalize("NFKC", name).casefold().strip()
