"""A folder's repository and branch, read from git's files: cheap enough to do every second, and it runs nothing."""

import re
from pathlib import Path

_ORIGIN = re.compile(r'^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*(\S.*?)\s*$', re.MULTILINE)


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except (OSError, ValueError):
        return ""


def _git_folders(folder: Path) -> tuple[Path, Path, Path] | None:
    """The work tree's root, its own git folder, and the one that it shares with other worktrees."""
    for root in (folder, *folder.parents):
        git = root / ".git"
        if (pointer := _read(git)).startswith("gitdir:"):
            git = root / pointer.removeprefix("gitdir:").strip()
        if _read(git / "HEAD"):
            shared = _read(git / "commondir")
            return root, git, (git / shared).resolve() if shared else git
    return None


def main_worktree(folder: Path) -> Path | None:
    found = _git_folders(folder)
    return found[2].parent if found and found[1] != found[2] else None


def repository_and_branch(folder: Path) -> tuple[str | None, str | None]:
    """The name is the last part of `origin`, so that clones agree on it; else the folder's. Never a path or a URL."""
    if not (found := _git_folders(folder)):
        return None, None
    root, git, shared = found
    origin = _ORIGIN.search(_read(shared / "config"))
    name = (
        re.split(r"[/:\\@]", re.split("[?#]", origin[1])[0].rstrip('/"'))[-1].removesuffix(".git")
        if origin
        else ""
    )
    head = _read(git / "HEAD")
    branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:8]
    return name or (
        shared.parent if shared.name == ".git" else root
    ).name, None if branch == ".invalid" else branch
