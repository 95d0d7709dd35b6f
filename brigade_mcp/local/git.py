"""Asking git questions, in a way that changes nothing and cannot get in its user's way."""

import os
import subprocess
import time
from pathlib import Path

from brigade_mcp.wire.errors import Unavailable
from brigade_mcp.wire.text import one_line, shorten

_CAUSE_CHARS = 200
_SETTINGS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "log.showSignature=false",
    "log.follow=false",
    "log.diffMerges=separate",
    "diff.algorithm=myers",
)
_ENVIRONMENT = {
    # Without this, `git status` takes the index's lock, and its user's `git commit` can fail.
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone would fetch what it lacks. Older versions of git know only the second.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Git's other variables can point it at another repository or index, as they do inside a hook.
_INHERITED = ("GIT_CONFIG_", "GIT_EXEC_PATH")


class GitFailed(Unavailable):
    """Git is missing, was too slow, or refused. The message says which."""


class GitMissing(GitFailed):
    """Git is not installed."""


class GitTooSlow(GitFailed):
    """The time for all the questions has run out."""


class Git:
    """Runs git in one folder. All of its commands together get `seconds`."""

    def __init__(self, folder: Path, seconds: float) -> None:
        self.folder = folder
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """The command's output. Status 1 is git's way to say "none", and is no failure."""
        command = ["git", "--no-pager", "-C", str(self.folder)]
        for setting in _SETTINGS:
            command += ["-c", setting]
        try:
            finished = subprocess.run(
                [*command, *arguments],
                input=stdin,
                capture_output=True,
                env=_environment(),
                timeout=max(self._deadline - time.monotonic(), 0),
            )
        except FileNotFoundError:
            raise GitMissing("git is not installed, or is not on the PATH.") from None
        except OSError as error:
            raise GitFailed(f"git could not be started: {error.strerror}.") from None
        except subprocess.TimeoutExpired:
            raise GitTooSlow(f"git took more than {self._seconds:g} s.") from None
        if finished.returncode not in (0, 1):
            cause = one_line(finished.stderr.decode(errors="replace").partition("\n")[0])
            raise GitFailed(f"git {arguments[0]} failed: {shorten(cause, _CAUSE_CHARS)}")
        return finished.stdout

    def text(self, *arguments: str) -> str:
        return _decode(self.run(*arguments)).strip()

    def fields(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """The output of a command that was given `-z`."""
        return [field for field in _decode(self.run(*arguments, stdin=stdin)).split("\0") if field]

    def settings(self) -> dict[str, str]:
        """The settings about remotes. Of several values the first counts, as it does for a URL."""
        wanted = r"^(remote\.|branch\.(main|master|trunk)\.remote$|brigade\.)"
        settings: dict[str, str] = {}
        for entry in self.fields("config", "-z", "--get-regexp", wanted):
            name, _, value = entry.partition("\n")
            if name.endswith(".url"):
                settings.setdefault(name, value)
            else:
                settings[name] = value
        return settings


def main_remote(settings: dict[str, str]) -> str | None:
    """The remote that work is merged into, which for a fork need not be `origin`."""
    remotes = sorted(
        name.removeprefix("remote.").removesuffix(".url")
        for name in settings
        if name.startswith("remote.") and name.endswith(".url")
    )
    # GitHub's command line marks the repository that a fork's pull requests go to.
    marked = [name for name in remotes if settings.get(f"remote.{name}.gh-resolved") == "base"]
    tracked = [settings.get(f"branch.{name}.remote") for name in ("main", "master", "trunk")]
    # A main branch may also track a place to deploy to, so only this name comes before `origin`.
    upstream = ["upstream"] if "upstream" in tracked else []
    choices = [settings.get("brigade.remote"), *marked, *upstream, "origin", *tracked, *remotes]
    return next((name for name in choices if name in remotes), None)


def _decode(output: bytes) -> str:
    return output.decode(errors="surrogateescape")


def _environment() -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_INHERITED)
    }
    return kept | _ENVIRONMENT
