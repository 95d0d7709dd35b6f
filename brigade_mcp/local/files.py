"""Where this user's state lives, and how a file of it is read and written."""

import fcntl
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from brigade_mcp.wire.errors import Conflict, InvalidInput


def home() -> Path:
    if chosen := os.environ.get("BRIGADE_HOME"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("brigade", appauthor=False)


def default_database() -> Path:
    return home() / "relay.db"


def private_folder(folder: Path) -> Path:
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_private(path: Path, text: str) -> None:
    """Replace the file whole or not at all, with mode 0600."""
    handle, draft = tempfile.mkstemp(dir=private_folder(path.parent), prefix=f".{path.name}.")
    try:
        with open(handle, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(handle)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    handle = os.open(private_folder(folder), os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def newer_format(path: Path) -> Conflict:
    return Conflict(f"{path} was written by a newer Brigade. It is untouched. Upgrade Brigade.")


class Document(BaseModel):
    """A versioned JSON file. Keys that this version does not know are kept."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    version: int = 1

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            data = json.loads(path.read_bytes())
            if data["version"] > cls.model_fields["version"].default:
                raise newer_format(path)
            return cls.model_validate(data)
        except FileNotFoundError:
            return cls()
        except (ValueError, ValidationError, LookupError, TypeError):
            raise InvalidInput(
                f"{path} is damaged. Mend it, or move it away and join again."
            ) from None

    def save(self, path: Path) -> None:
        write_private(path, json.dumps(self.model_dump(), indent=2) + "\n")
