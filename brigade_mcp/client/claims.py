"""Turning the paths that someone has typed into a claim. The tools and `Team` both use this."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from brigade_mcp.client.arguments import checking_arguments
from brigade_mcp.local.repository import locate, repository_and_branch, worktree_root
from brigade_mcp.local.repository_key import repository_key
from brigade_mcp.wire.edits import Claimed, NewClaims, Unclaim
from brigade_mcp.wire.errors import InvalidInput, TooLarge
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.paths import PATH_CHARS, clean_patterns, is_glob, visible
from brigade_mcp.wire.secrets import refuse_secrets
from brigade_mcp.wire.text import one_line, shorten

Pattern = str | os.PathLike[str]

_QUOTED_CHARS = 80
# The relay has the exact limits. These only spare the work on what is plainly too much.
_MOST_PATHS = 20_000
_MOST_REASON_CHARS = 32 * 1024


def missing_paths(root: Path, claimed: Claimed) -> list[str]:
    """The claimed files and folders that do not exist. They are new, or they are mistyped."""
    paths = [claim.path for claim in claimed.claims]
    return [path for path in paths if not is_glob(path) and not os.path.lexists(root / path)]


@dataclass(frozen=True, kw_only=True)
class Checkout:
    """A worktree on this machine. Its methods read the disk, so call them in a thread."""

    root: Path
    key: str
    name: str

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """The worktree that holds the folder, if there is one. This runs git."""
        root = worktree_root(folder)
        if root is None:
            return None
        name, _ = repository_and_branch(root)
        name = shorten(one_line(name or ""), Limits().summary_chars) or "repository"
        return cls(root=root, key=repository_key(root), name=name)

    @classmethod
    def require(cls, folder: Path) -> Self:
        checkout = cls.find(folder)
        if checkout is None:
            raise InvalidInput(
                f"{visible(str(folder))} is in no git repository, and a claim belongs to one."
            )
        return checkout

    def claim(
        self, paths: Sequence[Pattern], *, start: Path, reason: str | None, minutes: int | None
    ) -> NewClaims:
        """The request that claims these paths. A relative one is taken from the folder `start`."""
        with checking_arguments():
            request = NewClaims(
                repo_key=self.key,
                repo=self.name,
                paths=self._patterns(paths, start),
                reason=reason or None,
                minutes=minutes,
            )
        if len(request.reason or "") > _MOST_REASON_CHARS:
            raise TooLarge("The reason is far over the limit (summary_chars). Make it one line.")
        refuse_secrets(reason=request.reason)
        return request

    def release(self, paths: Sequence[Pattern] | None, *, start: Path) -> Unclaim:
        """The request that ends the claims on these paths or, with None, all in the repository."""
        patterns = None if paths is None else self._patterns(paths, start)
        return Unclaim(repo_key=self.key, paths=patterns)

    def _patterns(self, paths: Sequence[Pattern], start: Path) -> list[str]:
        if isinstance(paths, str | os.PathLike):
            raise InvalidInput("Give the paths as a list, even if there is only one.")
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise InvalidInput("Each path must be text or a Path.")
        if len(paths) > _MOST_PATHS:
            raise TooLarge(
                f"{len(paths):,} paths are far over the limit (paths_per_session). "
                "Claim their folder, or a glob in quotes."
            )
        patterns = clean_patterns(self._from_root(os.fspath(path), start) for path in paths)
        refuse_secrets(path="\n".join(patterns))
        return patterns

    def _from_root(self, written: str, start: Path) -> str:
        """Links and `..` are followed, as an edit is matched by the file that it really changes."""
        if not written.strip() or len(written) > PATH_CHARS or visible(written) != written:
            # `clean_patterns` says what is wrong with it.
            return written
        path = start / os.path.expanduser(written.strip())
        if Path(os.path.realpath(path)) == self.root:
            return "."
        found = locate(path)
        if found and found[0] == self.root:
            return found[1]
        quoted = shorten(written, _QUOTED_CHARS)
        if found:
            raise InvalidInput(
                f'The path "{quoted}" is in another repository or worktree. Claim it from there.'
            )
        raise InvalidInput(f'The path "{quoted}" is outside the repository {self.name}.')
