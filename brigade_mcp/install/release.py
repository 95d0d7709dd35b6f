"""A release: all the files of one version of Brigade, laid out as in a clone."""

import hashlib
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from brigade_mcp.wire.errors import InvalidInput

MAX_BYTES = 64 * 2**20
LAUNCHER = "bin/brigade"

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has no room beside the package, so it keeps the other files in this folder inside it.
_INSIDE_A_WHEEL = "plugin_files"
_MANIFEST = ".claude-plugin/plugin.json"
_PLUGIN_FOLDERS = (".claude-plugin", "agents", "hooks", "skills")
_REQUIRED_FILES = (LAUNCHER, "pyproject.toml", "constraints.txt")
_OPTIONAL_FILES = ("LICENSE", "pip.whl")
# A relay gives its release to anyone, so a key or a database left in the clone must stay out.
_SOURCE_SUFFIXES = (
    *(".py", ".pyi", ".typed", ".json", ".md", ".sql"),
    *(".html", ".css", ".js", ".mjs", ".svg"),
)
_VERSION = re.compile(r"[0-9][0-9A-Za-z.+-]{0,40}")


def is_newer(version: str, *, than: str) -> bool:
    """Compare two versions by their first three numbers."""

    def numbers(text: str) -> list[int]:
        return [int(digits) for digits in re.findall(r"[0-9]{1,9}", text)[:3]]

    return numbers(version) > numbers(than)


def version_in(folder: Path) -> str | None:
    """The version of the release in a folder, or None where there is none."""
    try:
        return str(json.loads((folder / _MANIFEST).read_bytes())["version"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def running_launcher() -> Path | None:
    """The bin/brigade of the running copy. A copy that was installed from a wheel has none."""
    launcher = _PACKAGE.parent / LAUNCHER
    return launcher if launcher.exists() and version_in(_PACKAGE.parent) else None


def _source_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and name not in ("__pycache__", _INSIDE_A_WHEEL)
        ]
        for name in names:
            if name.endswith(_SOURCE_SUFFIXES) and not name.startswith("."):
                yield Path(parent, name)


@dataclass(frozen=True)
class Release:
    """The content of each file, by its path from the top folder."""

    files: Mapping[str, bytes]

    @classmethod
    def running(cls) -> Self:
        """Read the copy that is running, be it a clone, an installed release or a wheel."""
        top = _PACKAGE / _INSIDE_A_WHEEL
        if not top.is_dir():
            top = _PACKAGE.parent
        paths = [top / name for name in _REQUIRED_FILES]
        paths += [top / name for name in _OPTIONAL_FILES if (top / name).exists()]
        for name in _PLUGIN_FOLDERS:
            paths += _source_files(top / name)
        files = {path.relative_to(top).as_posix(): path.read_bytes() for path in paths}
        for path in _source_files(_PACKAGE):
            files[path.relative_to(_PACKAGE.parent).as_posix()] = path.read_bytes()
        return cls(files)

    @classmethod
    def from_zip(cls, data: bytes) -> Self:
        """Read what a relay sent. Anything but a whole release raises `InvalidInput`."""
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                    raise ValueError("it is too large")
                release = cls({name: archive.read(name) for name in archive.namelist()})
            release._check()
        except (zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError) as error:
            raise InvalidInput(
                f"What the relay sent is no release of Brigade ({error}). Nothing was changed."
            ) from None
        return release

    def _check(self) -> None:
        for name in self.files:
            path = PurePosixPath(name)
            # On Windows a backslash or a drive can lead out too.
            if path.is_absolute() or ".." in path.parts or "\\" in name or ":" in name:
                raise ValueError("a path leads out of its folder")
        for name in (*_REQUIRED_FILES, _MANIFEST):
            if name not in self.files:
                raise ValueError(f"it lacks {name}")
        if not _VERSION.fullmatch(self.version):
            raise ValueError("its version is malformed")

    @property
    def version(self) -> str:
        return str(json.loads(self.files[_MANIFEST])["version"])

    @property
    def folder_name(self) -> str:
        """The version and a hash of the content, so that no folder is ever changed in place."""
        content = hashlib.sha256()
        for name, data in sorted(self.files.items()):
            content.update(f"{name}\0{len(data)}\0".encode() + data)
        return f"{self.version}-{content.hexdigest()[:12]}"

    def to_zip(self) -> bytes:
        """The same files always give the same bytes, whichever node of a relay is asked."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, data in sorted(self.files.items()):
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (0o100755 if name == LAUNCHER else 0o100644) << 16
                archive.writestr(entry, data, compress_type=zipfile.ZIP_DEFLATED)
        return buffer.getvalue()

    def write_into(self, folder: Path) -> None:
        for name, data in self.files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        (folder / LAUNCHER).chmod(0o755)
