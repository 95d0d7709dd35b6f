"""Writes brigade_mcp/server/tool_list.json. Run `python -m tests.server.tool_list`."""

import json
from dataclasses import asdict

from brigade_mcp.server.app import models_tools
from brigade_mcp.server.bridge_tools import Bridge
from brigade_mcp.server.listing import SAVED_LIST
from brigade_mcp.server.tool import listed_tools


def from_the_code():
    # No tool is run, so none needs a supervisor.
    tools = listed_tools(models_tools(None, Bridge()))
    return json.dumps([asdict(tool) for tool in tools], indent=2) + "\n"


if __name__ == "__main__":
    SAVED_LIST.write_bytes(from_the_code().encode())
