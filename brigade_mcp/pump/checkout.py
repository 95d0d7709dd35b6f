"""The worktree that a session is in: which repository it is, and what has changed there."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from brigade_mcp.local.repository import repository_root
from brigade_mcp.local.repository_key import repository_key, worktree_key
from brigade_mcp.local.settings import Settings, load_settings, settings_file
from brigade_mcp.local.unmerged import Scanner
from brigade_mcp.wire.errors import BrigadeError

SettingsStamp = tuple[int, int] | None

_KEY_SECONDS = 60  # A remote can be added or changed.
# One of these changes at most commits, merges, fetches and pushes.
_GIT_FILES = ("index", "HEAD", "FETCH_HEAD", "packed-refs", "refs/heads", "refs/remotes/origin")


def settings_stamp() -> SettingsStamp:
    """A value that changes whenever Brigade's settings do."""
    try:
        status = settings_file().stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def modified_at(file: Path | str) -> int | None:
    try:
        return os.stat(file).st_mtime_ns
    except (OSError, ValueError):
        return None


def is_sharing(folder: Path) -> bool:
    """Whether the settings let a session in this folder share paths. Damaged ones do not."""
    try:
        return _allows(load_settings(), folder)
    except (BrigadeError, OSError):
        return False


def _allows(settings: Settings, folder: Path) -> bool:
    if not settings.shares_edits(folder):
        return False
    rule = settings.rule_for(folder)
    return rule is None or rule.team is not None


@dataclass(frozen=True, kw_only=True)
class Scan:
    """What git said of a worktree at one time."""

    changed: dict[str, int | None]
    """Each unmerged path, and when its file was last written. This stays on the machine."""

    shared: list[str]
    """Those that the settings let the relay know."""

    left_out: int
    settings_stamp: SettingsStamp


class Checkout:
    """One worktree. `identify` and `scan` run git, so they belong in a thread."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.repository = repository_root(root) or root
        self.worktree_key = worktree_key(root)
        self._scanner = Scanner(root)
        self._repo_key = ""
        self._identify_at = 0.0
        self._allowed_folders: dict[str, bool] = {}
        self._allowed_as_of: SettingsStamp = None

    def git_stamp(self) -> list[int | None]:
        """A value that usually changes when git has been used. It runs no program."""
        return [modified_at(f"{self.repository}/.git/{name}") for name in _GIT_FILES]

    def path_of(self, file: Path) -> str | None:
        """The file's path from the root, if it is plainly this worktree's. A hook can afford it."""
        try:
            real = os.path.realpath(file)
        except (OSError, ValueError):
            return None
        path = real.removeprefix(f"{self.root}/")
        if path == real:
            return None
        folder = os.path.dirname(path)
        while folder:
            if os.path.lexists(f"{self.root}/{folder}/.git"):
                return None
            folder = os.path.dirname(folder)
        return path

    def identify(self) -> str:
        """The repository's key."""
        if time.monotonic() >= self._identify_at:
            self._repo_key = repository_key(self.root)
            self._identify_at = time.monotonic() + _KEY_SECONDS
        return self._repo_key

    def scan(self, folder: Path, *, limit: int) -> Scan:
        """Find up to `limit` unmerged paths, for a session in `folder`."""
        unmerged = self._scanner.scan(limit)
        stamp = settings_stamp()
        shared = self._allowed(unmerged.paths, stamp) if is_sharing(folder) else []
        return Scan(
            changed={path: modified_at(f"{self.root}/{path}") for path in unmerged.paths},
            shared=shared,
            left_out=unmerged.left_out if shared else 0,
            settings_stamp=stamp,
        )

    def _allowed(self, paths: list[str], stamp: SettingsStamp) -> list[str]:
        """A folder inside the worktree can have a rule of its own."""
        settings = load_settings()
        known = self._allowed_folders if stamp == self._allowed_as_of else {}
        allowed = {}
        for name in {os.path.dirname(path) for path in paths}:
            allowed[name] = known[name] if name in known else _allows(settings, self.root / name)
        self._allowed_folders = allowed
        self._allowed_as_of = stamp
        return [path for path in paths if allowed[os.path.dirname(path)]]
