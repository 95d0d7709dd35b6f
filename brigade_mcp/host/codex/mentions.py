"""Keeps a teammate's text from loading a skill, an app or a plugin.

Codex looks for `$name` and `[@name](…)` in each part of a prompt by itself. A text that is cut
after each such sign therefore mentions nothing, and still reaches the model and the screen whole.
"""

import re
from typing import Any

_AFTER_SIGN = re.compile(r"(?:(?<=\$)|(?<=(?<!\w)@))(?=[A-Za-z0-9_:-])")
_WORD_JOINER = "\u2060"

# A provider may refuse a message of very many parts, and with it every later request.
_MOST_CUTS = 1000


def as_input(text: str) -> list[dict[str, Any]]:
    """The text as the `input` of a turn. Past the last cut, an invisible character does the job."""
    *parts, rest = _AFTER_SIGN.split(text, maxsplit=_MOST_CUTS)
    parts.append(_AFTER_SIGN.sub(_WORD_JOINER, rest))
    return [{"type": "text", "text": part} for part in parts]
