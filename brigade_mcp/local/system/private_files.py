"""Files and folders that only this user can open: by their mode, or on Windows by their ACL."""

import os
import stat
import sys
from pathlib import Path

if sys.platform == "win32":
    from brigade_mcp.local.system.windows import access


def make_private_folder(folder: Path) -> None:
    """Make the folder, unless it exists. One that exists stays as it is."""
    if sys.platform != "win32":
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    elif not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        access.keep_private(folder)


def keep_private(file: str | os.PathLike[str]) -> None:
    """Call this on a new and still empty file or folder, as Windows ignores its mode."""
    if sys.platform == "win32":
        access.keep_private(Path(file))


def is_private(file: Path) -> bool:
    """Whether other users are kept out of the file."""
    if sys.platform == "win32":
        return access.is_private(file)
    return not stat.S_IMODE(file.stat().st_mode) & 0o077


def command_to_keep_private(file: Path) -> str:
    """What a person can type to keep other users out of the file."""
    if sys.platform == "win32":
        user = os.environ.get("USERNAME", "YOU")
        return f'icacls "{file}" /reset; icacls "{file}" /inheritance:r /grant:r "{user}:F"'
    return f"chmod 600 {file}"
