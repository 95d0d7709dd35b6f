"""A folder's repository and branch, read from git's own files.

That runs no program, and is cheap enough to do every second.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

_ORIGIN = re.compile(r'^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*(\S.*?)\s*$', re.MULTILINE)
# A password that nobody escaped can hold any character, so this takes all up to the last host.
_CREDENTIALS = re.compile(r"(?<=://)(?:[^/@]*:(?!\d+/).*@(?=[^/]*/)|[^/]*@)")
_SHORT_HASH_CHARS = 8


class _Worktree(NamedTuple):
    root: Path
    git_folder: Path
    shared_git_folder: Path  # In a linked worktree, this is the main worktree's.


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except (OSError, ValueError):
        return ""


def _find_worktree(folder: Path) -> _Worktree | None:
    for root in (folder, *folder.parents):
        git_folder = root / ".git"
        pointer = _read(git_folder)
        if pointer.startswith("gitdir:"):
            git_folder = root / pointer.removeprefix("gitdir:").strip()
        if _read(git_folder / "HEAD"):
            common = _read(git_folder / "commondir")
            shared = (git_folder / common).resolve() if common else git_folder
            return _Worktree(root=root, git_folder=git_folder, shared_git_folder=shared)
    return None


def main_worktree(folder: Path) -> Path | None:
    """The root of the main worktree, if the folder is in a linked one."""
    worktree = _find_worktree(folder)
    if worktree is None or worktree.git_folder == worktree.shared_git_folder:
        return None
    return worktree.shared_git_folder.parent


def repository_root(folder: Path) -> Path | None:
    """The root of the main worktree, if the folder is in any worktree of a repository."""
    worktree = _find_worktree(folder)
    if worktree is None:
        return None
    if worktree.git_folder == worktree.shared_git_folder:
        return worktree.root
    return worktree.shared_git_folder.parent


def worktree_root(folder: Path) -> Path | None:
    """The root of the worktree that the folder is in, be it the main one or a linked one."""
    worktree = _find_worktree(Path(os.path.realpath(folder)))
    return worktree.root if worktree else None


def locate(file: Path) -> tuple[Path, str] | None:
    """The root of the worktree that holds a file, and the file's path from there.

    Links are followed, and the file need not exist. A submodule is a worktree of its own.
    """
    try:
        real = Path(os.path.realpath(file))
    except (OSError, ValueError):
        return None
    worktree = _find_worktree(real.parent)
    if worktree is None:
        return None
    return worktree.root, real.relative_to(worktree.root).as_posix()


def origin_url(folder: Path) -> str | None:
    """The URL of the remote `origin`. It may hold a password."""
    worktree = _find_worktree(folder)
    origin = _ORIGIN.search(_read(worktree.shared_git_folder / "config")) if worktree else None
    return origin[1].strip('"') if origin else None


def without_credentials(url: str) -> str:
    return _CREDENTIALS.sub("", url, count=1)


def repository_and_branch(folder: Path) -> tuple[str | None, str | None]:
    """The repository's name, which is never a path or a URL, and the branch or commit."""
    worktree = _find_worktree(folder)
    if worktree is None:
        return None, None
    return _name(worktree), _branch(worktree)


def _name(worktree: _Worktree) -> str:
    """The last part of `origin`, so that clones agree on it, or else the folder's name."""
    shared = worktree.shared_git_folder
    origin = _ORIGIN.search(_read(shared / "config"))
    if origin:
        url = re.split("[?#]", without_credentials(origin[1]))[0].rstrip('/"')
        name = re.split(r"[/:\\@]", url)[-1].removesuffix(".git")
        if name:
            return name
    return shared.parent.name if shared.name == ".git" else worktree.root.name


def _branch(worktree: _Worktree) -> str | None:
    head = _read(worktree.git_folder / "HEAD")
    if not head.startswith("ref:"):
        return head[:_SHORT_HASH_CHARS]
    branch = head.removeprefix("ref: refs/heads/")
    # A repository that keeps its references in a reftable has this placeholder in the file.
    return None if branch == ".invalid" else branch
