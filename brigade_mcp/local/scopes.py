"""Which folder holds the sessions of a member whose token comes from the environment.

Such a folder, called a scope, is named after the first token that was used with it. That is how the
first release names it too, so both find it. The index here leads every later token to it.
"""

from collections.abc import Iterable
from pathlib import Path

from pydantic import Field

from brigade_mcp.local.files import Document, home
from brigade_mcp.wire.ids import digest


class _Entry(Document):
    scope: str | None = Field(None, pattern="^[0-9a-f]{16}$")


def _entry_file(key: str) -> Path:
    return home() / "scopes" / f"{digest(key)[:24]}.json"


def lookup(key: str) -> str | None:
    """The scope that was recorded for a token or for a member's id."""
    return _Entry.load(_entry_file(key)).scope


def record(key: str, scope: str) -> None:
    """Only a hash of the key is stored, as it may be a token."""
    _Entry(scope=scope).save(_entry_file(key))


def exists(scope: str) -> bool:
    return (home() / "sessions" / scope).is_dir()


def any_exists() -> bool:
    return (home() / "sessions").is_dir()


def holding(session_ids: Iterable[str]) -> str | None:
    """The scope that holds the state of the first of these sessions that is known here."""
    scopes = {path.stem: path.parent.name for path in home().glob("sessions/*/ses_*.json")}
    for session_id in session_ids:
        if session_id in scopes:
            return scopes[session_id]
    return None
