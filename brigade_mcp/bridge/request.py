"""The one place that reads a request file."""

import json
import os
import stat
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from brigade_mcp.bridge.limits import MAX_REQUEST_BYTES
from brigade_mcp.local.system.regular_files import open_no_link
from brigade_mcp.wire.errors import InvalidInput, TooLarge, invalid


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_block_text, value))
    if not isinstance(value, str):
        raise ValueError("must be text, or a list of text blocks")
    return value


def _block_text(block: object) -> str:
    if isinstance(block, dict) and block.get("type", "text") == "text":
        block = block.get("text")
    if not isinstance(block, str):
        raise ValueError("holds a block that is not text, and only text can be served")
    return block


def _as_optional_text(value: object) -> str:
    return "" if value is None else _as_text(value)


class Message(BaseModel):
    """One turn of the conversation in a request."""

    role: Annotated[str, Field(pattern=r"^[A-Za-z_]{1,32}$")]
    content: Annotated[str, BeforeValidator(_as_text)]


class Request(BaseModel):
    """A request. Fields that cannot be honoured are kept, and never make it invalid."""

    model_config = ConfigDict(extra="allow")

    id: str
    system: Annotated[str, BeforeValidator(_as_optional_text)] = ""
    messages: Annotated[list[Message], Field(min_length=1)]
    model: Any = None

    @property
    def characters(self) -> int:
        return len(self.system) + sum(len(message.content) for message in self.messages)

    def for_model(self) -> dict[str, Any]:
        """The fields that a monitor needs in order to answer it."""
        return self.model_dump(include={"id", "system", "messages"})


def _contents(path: Path) -> bytes:
    if not stat.S_ISREG(path.lstat().st_mode):
        raise InvalidInput("The request is not a regular file.")
    with open(path, "rb", opener=open_no_link) as file:
        size = os.fstat(file.fileno()).st_size
        if size > MAX_REQUEST_BYTES:
            raise TooLarge(
                f"The request is {size:,} bytes, and the limit is {MAX_REQUEST_BYTES:,} (8 MiB)."
            )
        return file.read(size)


def read_request(path: Path) -> Request:
    """Raise `InvalidInput` with the cause, or `FileNotFoundError` if it has been withdrawn."""
    try:
        # Given bytes, json recognises a byte-order mark and UTF-16.
        value = json.loads(_contents(path))
        # Encoding it again finds a lone surrogate anywhere in it.
        json.dumps(value, ensure_ascii=False).encode()
    except FileNotFoundError:
        raise
    except OSError as error:
        raise InvalidInput(f"The request cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise InvalidInput(f"The request is not UTF-8, at byte {error.start}.") from None
    except UnicodeEncodeError:
        raise InvalidInput("The request is not valid Unicode: it holds a lone surrogate.") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The request is not JSON, or is cut off: {error}.") from None
    if not isinstance(value, dict):
        raise InvalidInput("The request must be a JSON object with `messages`.")
    try:
        # The client waits for a response under the file's name, whatever id is inside.
        return Request.model_validate(value | {"id": path.stem})
    except ValidationError as error:
        raise invalid(error) from None
