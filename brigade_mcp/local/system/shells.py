"""Commands as text, for a person to type or for a coding agent to give to its shell."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

_PLAIN_WORD = re.compile(r"[\w%:/.-]+", re.ASCII)
_WHOLE_PATH = re.compile("([A-Za-z]:)?/")
# PowerShell also takes the typographic single quotes for quotes.
_SINGLE_QUOTES = re.compile("['\u2018-\u201b]+")

# The shells of Windows have no quoting in common for a text of any kind, such as another command.
QUOTES_ANY_TEXT = sys.platform != "win32"


def shell_command(words: Sequence[str]) -> str:
    """A program and its arguments as one line, which `shlex.split` takes apart again."""
    if sys.platform == "win32":
        return for_bash_and_powershell(words)
    return shlex.join(words)


def command_to_run(launcher: Path) -> str:
    """What runs a program or a Python script. Windows reads no `#!` line."""
    if sys.platform == "win32" and launcher.suffix != ".exe":
        return shell_command(["py", "-3", str(launcher)])
    return shell_command([str(launcher)])


def percent_encoded(text: str) -> str:
    """Any text as one plain word, which `urllib.parse.unquote` turns back."""
    return "".join(
        chr(byte) if chr(byte).isascii() and chr(byte).isalnum() else f"%{byte:02X}"
        for byte in text.encode()
    )


def for_bash_and_powershell(words: Sequence[str]) -> str:
    """A line that both read alike, as an agent on Windows may use either.

    Each word is a plain word or a whole path. A path gets forward slashes.
    """
    return " ".join(_quoted(word.replace("\\", "/")) for word in words)


def _quoted(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    if not _WHOLE_PATH.match(word):
        raise ValueError(f"No quoting of {word!r} suits both Git Bash and PowerShell.")
    # PowerShell does not run a word that starts with a quote, so the path's root stays outside.
    root, slash, rest = word.partition("/")
    rest = _SINGLE_QUOTES.sub(lambda quotes: f"'\"{quotes[0]}\"'", rest)
    return f"{root}{slash}'{rest}'"
