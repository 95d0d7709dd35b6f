"""A file that is to be sent: where it may come from, and reading it without a change unseen."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from brigade_mcp.local.credentials import rule_in_force
from brigade_mcp.local.files import home
from brigade_mcp.local.secret_scan import SecretScan
from brigade_mcp.local.settings import load_settings
from brigade_mcp.local.system.regular_files import NotRegular, open_beneath, open_regular
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound, Unauthorized
from brigade_mcp.wire.files import harmless_name
from brigade_mcp.wire.secrets import redact, refuse_secrets
from brigade_mcp.wire.text import one_line, shorten

_PIECE_BYTES = 256 * 1024
_PATH_CHARS_SHOWN = 300


class OutgoingFile:
    """An open regular file. It stays open from the check to the upload, so it cannot be swapped."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file = file
        self._version = self._version_now()
        self.name = harmless_name(name)
        self.size = self._version[0]

    def close(self) -> None:
        self._file.close()

    def inspect(self) -> str:
        """Refuse a file that holds a secret, and return the hash of one that does not."""
        refuse_secrets(**{"file's name": self.name})
        scan = SecretScan(self.name)
        digest = hashlib.sha256()
        for piece in self.pieces():
            scan.feed(piece)
            digest.update(piece)
        scan.finish()
        return digest.hexdigest()

    def pieces(self) -> Iterator[bytes]:
        """The content from its start. No piece is given out that was read after a change."""
        offset = 0
        while True:
            with _explaining_failure(self.name):
                self._file.seek(offset)
                piece = self._file.read(_PIECE_BYTES)
            offset += len(piece)
            has_its_size = offset <= self.size if piece else offset == self.size
            if not has_its_size or self._version_now() != self._version:
                raise Conflict(
                    f"The file {self.name} changed while it was read, so nothing was sent. "
                    "Wait until it is whole, or send a copy."
                )
            if not piece:
                return
            yield piece

    def _version_now(self) -> tuple[int, int]:
        status = os.fstat(self._file.fileno())
        return status.st_size, status.st_mtime_ns


def open_file(path: str | os.PathLike[str]) -> OutgoingFile:
    """Open a file that a person or their program has named. It may be anywhere."""
    with _explaining_failure(os.fspath(path)):
        return OutgoingFile(open_regular(Path(path)), Path(path).name)


def open_in_project(path: str, project: Path) -> OutgoingFile:
    """Open a file that a model has named. With its links resolved, it must be in the project."""
    with _explaining_failure(path):
        root = project.resolve()
        real = root / path
        # Merely resolving a path on another machine's share would have Windows sign in there.
        if real.drive.lower() == root.drive.lower():
            # Unlike `Path.resolve`, this treats a loop of links alike in every version of Python.
            real = Path(os.path.realpath(real))
        if not real.is_relative_to(root):
            raise Unauthorized(
                f"{_shown(path)} is outside the project, so nothing was sent. "
                "Your user can send it with `brigade send --attach`."
            )
        _refuse_private(path, real)
        return OutgoingFile(open_beneath(root, real.relative_to(root)), Path(path).name)


def _refuse_private(path: str, real: Path) -> None:
    """A project can contain what is not the team's, above all if it is the user's home folder."""
    if real.is_relative_to(home().resolve()):
        raise Unauthorized(f"{_shown(path)} is one of Brigade's own files, so nothing was sent.")
    rule = rule_in_force(load_settings(), real.parent)
    if rule is not None and rule.team is None:
        raise Unauthorized(
            f"{_shown(path)} is in a folder that `brigade project off` keeps out of the team, "
            "so nothing was sent."
        )


def _shown(path: str) -> str:
    return shorten(one_line(redact(path)), _PATH_CHARS_SHOWN)


@contextmanager
def _explaining_failure(path: str) -> Iterator[None]:
    try:
        yield
    except NotRegular:
        raise InvalidInput(
            f"{_shown(path)} is not a regular file, so nothing was sent. "
            "Put a folder in an archive, and save a pipe's output in a file."
        ) from None
    except FileNotFoundError:
        raise NotFound(f"There is no file {_shown(path)}, so nothing was sent.") from None
    except OSError as error:
        raise InvalidInput(
            f"{_shown(path)} cannot be read ({error.strerror}), so nothing was sent."
        ) from None
    except ValueError:
        raise InvalidInput(f"{_shown(path)} is not a valid path, so nothing was sent.") from None
