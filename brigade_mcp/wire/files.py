"""Files that travel with messages. A file is uploaded first, and a send then names its id."""

from pydantic import Field

from brigade_mcp.wire.model import Model


class FileInfo(Model):
    """A stored file. It never holds the content."""

    file_id: str
    name: str = Field(description="A harmless name, with no folder in it.")
    bytes: int
    sha256: str
