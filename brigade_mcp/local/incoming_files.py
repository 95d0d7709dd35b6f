"""Where a teammate's file is saved, and saving it whole or not at all."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from brigade_mcp.local.files import home, private_folder
from brigade_mcp.local.system import busy_files
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound
from brigade_mcp.wire.files import FileInfo, harmless_name
from brigade_mcp.wire.ids import new_key
from brigade_mcp.wire.limits import DAY

KEPT_SECONDS = 30 * DAY


def private_store(outside: Path | None = None) -> Path:
    """The folder for received files, which only this user can open.

    If Brigade's home lies in the folder `outside`, it is a new temporary one.
    """
    store = home() / "files"
    if outside and store.resolve().is_relative_to(outside.resolve()):
        return Path(tempfile.mkdtemp(prefix="brigade-files-"))
    _forget_old(private_folder(store))
    return store


def private_path(store: Path, file: FileInfo) -> Path:
    """Each file has a folder of its own, so it keeps its name and can replace no other."""
    return store / harmless_name(file.file_id) / harmless_name(file.name)


def chosen_path(path: str | os.PathLike[str], file: FileInfo, *, overwrite: bool) -> Path:
    """Where to save a file, given the user's choice of a file or of a folder that exists."""
    target = Path(path).absolute()
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        target /= harmless_name(file.name)
    if not target.parent.is_dir():
        raise NotFound(f"There is no folder {target.parent}. Make it first.")
    if target.exists() and not target.is_file():
        raise InvalidInput(f"{target} is there, and is not a regular file. Choose another path.")
    if os.path.lexists(target) and not overwrite:
        raise _exists(target)
    return target


def publish(content: IO[bytes], target: Path, *, overwrite: bool, private: bool) -> None:
    """Give checked content its name. It is never executable, and no link there is followed."""
    if private:
        target.parent.mkdir(mode=0o700, exist_ok=True)
    mode = 0o600 if private else 0o666
    if not overwrite:
        _create(content, target, mode)
        return
    draft = target.with_name(f".brigade-{new_key()}")
    _create(content, draft, mode)
    try:
        busy_files.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _create(content: IO[bytes], path: Path, mode: int) -> None:
    content.seek(0)
    try:
        with open(path, "xb", opener=partial(os.open, mode=mode)) as file:
            shutil.copyfileobj(content, file)
    except FileExistsError:
        raise _exists(path) from None
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def _exists(path: Path) -> Conflict:
    return Conflict(
        f"{path} already exists, and is untouched. Choose another path, or ask to overwrite it "
        "(--force)."
    )


def _forget_old(store: Path) -> None:
    for folder in store.glob("file_*"):
        # Another process may be deleting the same folder.
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(folder)
