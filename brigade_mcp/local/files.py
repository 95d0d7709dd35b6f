"""Where this user's state lives, and how a file of it is read and written."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from brigade_mcp.local.json_text import BadJson, parse_object
from brigade_mcp.local.system import busy_files
from brigade_mcp.local.system.locks import lock_folder
from brigade_mcp.local.system.private_files import keep_private, make_private_folder
from brigade_mcp.wire.errors import Conflict, InvalidInput, invalid

_DOCUMENT_MEBIBYTES = 4


def home() -> Path:
    """The folder that holds all of this user's state."""
    chosen = os.environ.get("BRIGADE_HOME")
    if chosen:
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("brigade", appauthor=False)


def default_database() -> Path:
    return home() / "relay.db"


def private_folder(folder: Path) -> Path:
    """Make the folder, and the home above it, so that only this user can open them."""
    make_private_folder(home())
    make_private_folder(folder)
    return folder


def write_private(path: Path, text: str) -> None:
    """Replace the file whole or not at all, so that only this user can read it."""
    handle, draft = tempfile.mkstemp(dir=private_folder(path.parent), prefix=f".{path.name}.")
    try:
        with open(handle, "w", encoding="utf-8", newline="") as file:
            keep_private(draft)
            file.write(text)
            file.flush()
            os.fsync(handle)
        busy_files.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def read_at_most(path: Path, size: int) -> bytes | None:
    """The file's content, or None if it has more than `size` bytes. The rest is never read."""
    with busy_files.open_for_reading(path) as file:
        content = file.read(size + 1)
    return content if len(content) <= size else None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes from changing the files in a folder, which is made if it is missing."""
    with lock_folder(private_folder(folder)):
        yield


def newer_format(path: Path) -> Conflict:
    return Conflict(f"{path} was written by a newer Brigade. It is untouched. Upgrade Brigade.")


def damaged(path: Path, cause: str) -> InvalidInput:
    return InvalidInput(f"{path} is damaged: {cause}. Mend it, or move it away.")


class Document(BaseModel):
    """A versioned JSON file. Keys that this version does not know are kept."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    version: int = 1

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the file. A missing one gives the defaults, and a damaged one names its fault."""
        try:
            content = read_at_most(path, _DOCUMENT_MEBIBYTES * 2**20)
        except FileNotFoundError:
            return cls()
        if content is None:
            raise damaged(path, f"it is larger than {_DOCUMENT_MEBIBYTES} MiB")
        try:
            data = parse_object(content)
        except BadJson as error:
            raise damaged(path, str(error)) from None

        version = data.get("version")
        if not isinstance(version, int | float):
            raise damaged(path, 'it has no "version" number')
        if version > cls.model_fields["version"].default:
            raise newer_format(path)
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise damaged(path, invalid(error).message.removesuffix(".")) from None

    def save(self, path: Path) -> None:
        write_private(path, json.dumps(self.model_dump(), indent=2) + "\n")
