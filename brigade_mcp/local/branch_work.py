"""Which of a branch's committed changes the default branch still lacks.

After a plain merge, git's history says so. A squash or a rebase leaves no such trace, so the
contents and the patches are compared too.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from brigade_mcp.local.git import Git, GitFailed

_COMMITS_SEARCHED = "--max-count=2000"
_PATCHES_COMPARED = 200
_PLAIN = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
_RAW = ("--raw", "-z", "--no-abbrev", *_PLAIN)
_PATCH = ("--patch", "--unified=0", "--src-prefix=a/", "--dst-prefix=b/", *_PLAIN)


@dataclass(frozen=True)
class BranchWork:
    """What a branch has committed since it left the default branch."""

    unmerged: list[str] = field(default_factory=list)
    # For each file that either has changed: the hashes of the contents that it has had in the
    # default branch since then. None stands for no file.
    merged_contents: dict[str, set[str | None]] = field(default_factory=dict)


class _Change(NamedTuple):
    name: str
    before: str | None
    after: str | None


class _Hunk(NamedTuple):
    place: bytes  # Which lines of the old file it replaces.
    lines: tuple[bytes, ...]


class _Patch(NamedTuple):
    heading: bytes
    hunks: list[_Hunk]

    @property
    def lines(self) -> tuple[bytes, ...]:
        """All that it adds and removes, wherever in the file that is."""
        return tuple(line for hunk in self.hunks for line in hunk.lines)


def branch_work(git: Git, head: str, defaults: list[str]) -> BranchWork:
    """Compare a commit with the first of `defaults` that it shares any history with."""
    for default in defaults:
        base = git.text("merge-base", head, default)
        if base:
            return _compare(git, head=head, default=default, base=base)
    return BranchWork()


def _compare(git: Git, *, head: str, default: str, base: str) -> BranchWork:
    ours = list(_changes(git.fields("diff-tree", "-r", *_RAW, base, head)))
    contents: dict[str, set[str | None]] = {change.name: {change.before} for change in ours}
    changed_there = set()
    if default != base:
        since = f"{base}..{default}"
        log = git.fields(
            "log", "--format=", "--first-parent", "-m", _COMMITS_SEARCHED, *_RAW, since
        )
        for change in _changes(log):
            contents.setdefault(change.name, set()).add(change.after)
            changed_there.add(change.name)

    unmerged = [change.name for change in ours if change.after not in contents[change.name]]
    contested = [name for name in unmerged if name in changed_there][:_PATCHES_COMPARED]
    if contested:
        try:
            merged = _rebased(git, contested, head=head, default=default)
            merged |= _squashed(git, contested, head=head, default=default, base=base)
        except GitFailed:
            # A partial clone lacks the contents. One warning too many is the lesser harm.
            merged = set()
        unmerged = [name for name in unmerged if name not in merged]
    return BranchWork(unmerged=unmerged, merged_contents=contents)


def _changes(fields: list[str]) -> Iterator[_Change]:
    for summary, name in zip(fields[::2], fields[1::2], strict=True):
        before, after = summary.split()[2:4]
        yield _Change(
            name, before if before.strip("0") else None, after if after.strip("0") else None
        )


def _rebased(git: Git, names: list[str], *, head: str, default: str) -> set[str]:
    """The files for which every commit of ours has a twin in the default branch."""
    log = ("log", "--format=", "--name-only", "-z", "--right-only", "--no-merges", *_PLAIN)
    sides = f"{default}...{head}"
    committed = git.fields(*log, sides)
    without_twin = git.fields(*log, "--cherry-pick", sides)
    return set(names).intersection(committed).difference(without_twin)


def _squashed(git: Git, names: list[str], *, head: str, default: str, base: str) -> set[str]:
    """The files to which the default branch has done all that the branch does.

    Either one of its commits did just that, or those changes are among all that it has now.
    """
    only = ["--", *(f":(literal){name}" for name in names)]
    ours = _patches(git.run("diff-tree", "-r", *_PATCH, base, head, *only))
    log = git.run("log", "--format=", _COMMITS_SEARCHED, *_PATCH, f"{base}..{default}", *only)
    by_one_commit = {(patch.heading, patch.lines) for patch in _patches(log)}
    in_all = _patches(git.run("diff-tree", "-r", *_PATCH, base, default, *only))
    present = {(patch.heading, hunk) for patch in in_all for hunk in patch.hunks}

    missing = set()
    for patch in ours:
        was_committed = (patch.heading, patch.lines) in by_one_commit
        is_present = all((patch.heading, hunk) in present for hunk in patch.hunks)
        # A binary file has no hunks to compare.
        if not patch.hunks or not (was_committed or is_present):
            missing.add(patch.heading)

    # A heading may quote its name, so the names are asked for apart. They come in the same order.
    in_order = git.fields("diff-tree", "-r", "--name-only", "-z", *_PLAIN, base, head, *only)
    # A file that became a link has two patches, under one heading.
    headings = dict.fromkeys(patch.heading for patch in ours)
    named = zip(in_order, headings, strict=True)
    return {name for name, heading in named if heading not in missing}


def _patches(output: bytes) -> list[_Patch]:
    patches = []
    for patch in re.split(rb"^diff --git ", output, flags=re.MULTILINE)[1:]:
        start, *hunks = patch.split(b"\n@@ ")
        heading = start.partition(b"\n")[0]
        patches.append(_Patch(heading=heading, hunks=[_hunk(hunk) for hunk in hunks]))
    return patches


def _hunk(text: bytes) -> _Hunk:
    ranges, *lines = text.split(b"\n")
    changed = tuple(line for line in lines if line.startswith((b"+", b"-")))
    return _Hunk(place=ranges.partition(b" ")[0], lines=changed)
