"""Commands as text, for a person to type or for a coding agent to give to its shell."""

import re
import shlex
import sys
from collections.abc import Sequence

_PLAIN_WORD = re.compile(r"[\w%:/.-]+", re.ASCII)
# PowerShell also takes the typographic single quotes for quotes.
_SINGLE_QUOTES = re.compile("['\u2018-\u201b]+")


def shell_command(words: Sequence[str]) -> str:
    """A program and its arguments as one line, which `shlex.split` takes apart again."""
    if sys.platform == "win32":
        return for_bash_and_powershell(words)
    return shlex.join(words)


def for_bash_and_powershell(words: Sequence[str]) -> str:
    """A line that both read alike, as an agent on Windows may use either.

    Each word is a plain word or a whole path. A path gets forward slashes.
    """
    return " ".join(_quoted(word.replace("\\", "/")) for word in words)


def _quoted(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    # PowerShell does not run a word that starts with a quote, so the drive's letter stays outside.
    rest = _SINGLE_QUOTES.sub(lambda quotes: f"'\"{quotes[0]}\"'", word[1:])
    return f"{word[0]}'{rest}'"
