"""The rows of the tables for files. The migration says what the less obvious columns mean."""

from typing import NamedTuple

from brigade_mcp.relay.store.select import Table


class FileRow(NamedTuple):
    """A file, from the start of its upload until its last chunk is deleted."""

    id: str
    team_id: str
    member_id: str
    name: str
    size: int
    sha256: str
    state: str
    expires_at: float | None


class ChunkRow(NamedTuple):
    """A piece of a file's content, small enough for one short transaction."""

    file_id: str
    start: int
    content: bytes


class AttachmentRow(NamedTuple):
    """One file of one message. Several messages may name the same file."""

    seq: int
    place: int
    file_id: str


FILES = Table(FileRow, "files f")
CHUNKS = Table(ChunkRow, "file_chunks c")
ATTACHMENTS = Table(AttachmentRow, "attachments a")
