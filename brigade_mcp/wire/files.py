"""Files that travel with messages. A file is uploaded first, and a send then names its id."""

import re
import unicodedata
from typing import Annotated

from pydantic import Field

from brigade_mcp.wire.errors import TooLarge
from brigade_mcp.wire.model import Model, Word

# File systems take 255 bytes. The rest is room for the suffix of a draft or a copy.
NAME_BYTES = 200
_EXTENSION_CHARS = 16
_PLAIN_PUNCTUATION = " .-_+,=@()[]"
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)

GivenName = Annotated[str, Field(min_length=1, max_length=1000)]
Size = Annotated[int, Field(ge=0, le=2**53)]
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class FileInfo(Model):
    """A stored file. It never holds the content."""

    file_id: str
    name: str = Field(description="A harmless name, with no folder in it.")
    bytes: int
    sha256: str


class FileRef(Model):
    """A request that names one file."""

    file_id: Word


class Upload(Model):
    """What is said about a file whose content is the request's body."""

    name: GivenName = Field(description="The relay makes it harmless.")
    bytes: Size | None = Field(None, description="Default: the request's Content-Length.")
    sha256: Sha256 | None = Field(None, description="Content with another hash is refused.")


class UploadPlan(Model):
    """A file that the caller is about to upload."""

    name: GivenName
    bytes: Size
    sha256: Sha256
    in_parts: bool = Field(False, description="Begin an upload that takes several requests.")


class UploadPart(Model):
    """What is said about a part of a file, whose content is the request's body."""

    upload_id: Word
    start: Size = Field(description="The offset in the file of the part's first byte.")
    bytes: Size | None = Field(None, description="Default: the request's Content-Length.")


class UploadVerdict(Model):
    """How an upload stands."""

    stored: FileInfo | None = Field(None, description="Set if the relay has the whole file.")
    upload_id: str | None = Field(None, description="Set while an upload in parts needs more.")


class FileSpace(Model):
    """The limits on files, and how much of its quota the team uses."""

    file_bytes: int
    files_per_message: int
    team_file_bytes: int
    used_bytes: int


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(
            f"The file {name} has {size} bytes; the limit is {limit} (file_bytes). "
            "Compress it, or send a part."
        )


def check_count(count: int, limit: int) -> None:
    if count > limit:
        raise TooLarge(
            f"The message has {count} files; the limit is {limit} (files_per_message). "
            "Put them in an archive, or send several messages."
        )


def harmless_name(name: str) -> str:
    """A name that is only a name, on any system: no path, device, hidden file or option.

    A name that is already harmless comes back unchanged.
    """
    # This form turns look-alikes of a slash or a dot into the real thing.
    name = unicodedata.normalize("NFKC", name)
    name = re.split(r"[/\\]", name.rstrip("/\\"))[-1]
    name = "".join(character if _is_plain(character) else "_" for character in name)
    name = name.lstrip(" ").rstrip(". ")
    name = _shortened(re.sub(r"^[.-]", "_", name))
    if _WINDOWS_DEVICE.match(name):
        name = _shortened(f"_{name}")
    return name or "file"


def _is_plain(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "LMN" or category == "So" or character in _PLAIN_PUNCTUATION


def _shortened(name: str) -> str:
    """Cut a long name before its extension, which says what opens the file."""
    if len(name.encode()) <= NAME_BYTES:
        return name
    _, dot, extension = name.rpartition(".")
    ending = dot + extension if dot and len(extension) <= _EXTENSION_CHARS else ""
    start = name.encode()[: NAME_BYTES - len(ending.encode())].decode(errors="ignore")
    return start.rstrip(". ") + ending
