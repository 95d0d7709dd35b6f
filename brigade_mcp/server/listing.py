"""How the tools appear in `tools/list`.

A one-shot run is given the list before the SDK or pydantic is loaded. So this module imports
neither, and `tool_list.json` keeps a copy of what the tools' own modules say.
`python -m tests.server.tool_list` writes that file, and a test fails while it is out of date.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brigade_mcp.host.protocol import Host

SERVER_NAME = "brigade"
HOOK_TOOL = "TeamHook"
SAVED_LIST = Path(__file__).with_name("tool_list.json")


@dataclass(frozen=True, kw_only=True)
class Listing:
    """How a tool appears in `tools/list`. The four flags are the protocol's annotations."""

    title: str
    description: str
    read_only: bool
    destructive: bool = False
    idempotent: bool = False
    open_world: bool = True  # It deals with other people, or with other programs.
    always_load: bool = False  # Its definition is in every request, where a host loads on demand.
    returns_mail: bool = False  # Its result may pass the usual size, to hold one message whole.
    asks_user: bool = False  # It is offered only where the host asks its user at every call.


@dataclass(frozen=True, kw_only=True)
class ListedTool:
    """All of a tool's definition that is the same in every host."""

    name: str
    listing: Listing
    input_schema: dict[str, Any]


def saved_tools() -> list[ListedTool]:
    return [
        ListedTool(
            name=tool["name"],
            listing=Listing(**tool["listing"]),
            input_schema=tool["input_schema"],
        )
        for tool in json.loads(SAVED_LIST.read_bytes())
    ]


def describe_tools(
    tools: Iterable[ListedTool], host: Host, approval_metadata: dict[str, Any] | None
) -> list[dict[str, Any]]:
    """The tools that this host's model is offered, in the protocol's own form."""
    described = []
    for tool in tools:
        listing = tool.listing
        metadata = host.tool_metadata(
            always_load=listing.always_load, returns_mail=listing.returns_mail
        )
        if listing.asks_user:
            if approval_metadata is None:
                continue
            metadata |= approval_metadata
        description = {
            "name": tool.name,
            "title": listing.title,
            "description": listing.description,
            "inputSchema": tool.input_schema,
            "annotations": {
                "readOnlyHint": listing.read_only,
                "destructiveHint": listing.destructive,
                "idempotentHint": listing.idempotent,
                "openWorldHint": listing.open_world,
            },
        }
        if metadata:
            description["_meta"] = metadata
        described.append(description)
    return described
