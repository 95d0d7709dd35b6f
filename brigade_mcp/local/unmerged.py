"""The paths that a worktree has changed, and that are not yet in the default branch."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from brigade_mcp.local.branch_work import BranchWork, branch_work
from brigade_mcp.local.git import Git, GitFailed, GitTooSlow, main_remote
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.paths import clean_path, visible

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_FILES_HASHED = 500
# The paths must fit in one request to a relay with the default limits.
_BYTES_SHARED = 240_000


@dataclass(frozen=True)
class Unmerged:
    """Clean paths in order, and the number of others that did not fit."""

    paths: list[str]
    left_out: int = 0


class Scanner:
    """Finds one worktree's unmerged paths. Keep it: it remembers what the commits changed."""

    def __init__(self, root: Path, *, seconds: float = 20) -> None:
        self.root = root
        self._seconds = seconds
        self._commits: tuple[str, ...] = ()
        self._work = BranchWork()

    def scan(self, limit: int = 2000) -> Unmerged:
        """Ask git. This blocks for at most `seconds`, and raises `GitFailed`."""
        git = Git(self.root, self._seconds)
        tracked, untracked = _uncommitted(git)
        work = self._branch_work(git)
        # If there are too many, a build's stray output is the first to be left out.
        names = dict.fromkeys([*tracked, *work.unmerged, *untracked])
        for name in _back_to_merged(git, [*tracked, *untracked], work):
            names.pop(name, None)
        for name in _ignored(git, [*tracked, *work.unmerged]):
            names.pop(name, None)
        return _fit(list(names), limit)

    def _branch_work(self, git: Git) -> BranchWork:
        head = git.text("rev-parse", "--quiet", "--verify", "HEAD")
        if not head:
            return BranchWork()
        defaults = _default_branches(git)
        commits = (head, *defaults)
        if commits != self._commits:
            self._work = branch_work(git, head, defaults)
            self._commits = commits
        return self._work


def _uncommitted(git: Git) -> tuple[list[str], list[str]]:
    """The tracked files that differ from the last commit, and the untracked files."""
    entries = git.fields(
        "status",
        "--porcelain",
        "-z",
        "--untracked-files=all",
        "--no-renames",
        "--ignore-submodules=dirty",
    )
    tracked = [entry[3:] for entry in entries if not entry.startswith("??")]
    # An untracked name that ends in a slash is another repository or worktree.
    untracked = [entry[3:] for entry in entries if entry.startswith("??") and entry[-1] != "/"]
    return tracked, untracked


def _default_branches(git: Git) -> list[str]:
    """The commits of the branches that may be the default one, the likeliest first."""
    settings = git.settings()
    remote = main_remote(settings)
    chosen = settings.get("brigade.defaultbranch")
    names = [chosen] if chosen else ["HEAD", *_USUAL_DEFAULTS]
    references = [f"refs/remotes/{remote}/{name}" for name in names if remote]
    references += [f"refs/heads/{name}" for name in names]
    listed = git.text("for-each-ref", "--format=%(refname) %(objectname)", *references)
    commits = dict(line.split(" ") for line in listed.split("\n") if line)
    if _is_renamed(git, commits, f"refs/remotes/{remote}"):
        references.remove(f"refs/remotes/{remote}/HEAD")
    found = [commits[reference] for reference in references if reference in commits]
    if found or remote is None:
        return list(dict.fromkeys(found))
    # A clone of a single branch knows no other, so what it has pushed must stand in.
    return git.text("rev-list", "--max-count=1", f"--remotes={remote}").split()


def _is_renamed(git: Git, commits: dict[str, str], remote: str) -> bool:
    """Whether the remote's `master` has become `main`. A fetch leaves its `HEAD` as it was."""
    head, master, main = (commits.get(f"{remote}/{name}") for name in ("HEAD", "master", "main"))
    if head is None or main is None or head != master or main == master:
        return False
    return git.text("merge-base", head, main) == head


def _back_to_merged(git: Git, uncommitted: list[str], work: BranchWork) -> list[str]:
    """The uncommitted files whose content is one that the default branch has had."""
    merged = []
    present = []
    for name in uncommitted:
        if name not in work.merged_contents:
            continue
        file = git.folder / name
        if not os.path.lexists(file):
            if None in work.merged_contents[name]:
                merged.append(name)
        elif os.path.isfile(file) and not os.path.islink(file):
            present.append(name)
    present = present[:_FILES_HASHED]
    if not present:
        return merged
    try:
        hashes = git.text("hash-object", "--", *present).split()
    except GitTooSlow:
        raise
    except GitFailed:
        # A file has gone or cannot be read. It counts as changed until the next scan.
        return merged
    contents = zip(present, hashes, strict=False)
    return merged + [name for name, content in contents if content in work.merged_contents[name]]


def _ignored(git: Git, names: list[str]) -> list[str]:
    """Those that an ignore rule matches, which git itself overlooks once a file is tracked."""
    # Git refuses a name whose folder has since become a link, so the link is asked about.
    folders = {name.rpartition("/")[0] for name in names}
    links = {folder: _first_link(git.folder, folder) for folder in folders}
    asked = {name: "./" + (links[name.rpartition("/")[0]] or name) for name in names}
    if not asked:
        return []
    stdin = "\0".join(asked.values()).encode(errors="surrogateescape") + b"\0"
    ignored = set(git.fields("check-ignore", "--no-index", "-z", "--stdin", stdin=stdin))
    return [name for name in asked if asked[name] in ignored]


def _first_link(root: Path, folder: str) -> str | None:
    names = folder.split("/") if folder else []
    for depth in range(1, len(names) + 1):
        start = "/".join(names[:depth])
        if os.path.islink(root / start):
            return start
    return None


def _fit(names: list[str], limit: int) -> Unmerged:
    paths: set[str] = set()
    room = _BYTES_SHARED
    taken = 0
    for name in names:
        try:
            path = clean_path(visible(name))
        except InvalidInput:
            continue
        room -= len(json.dumps(path)) + 1
        if len(paths) == limit or room < 0:
            break
        paths.add(path)
        taken += 1
    return Unmerged(paths=sorted(paths), left_out=len(names) - taken)
