"""`brigade mcp`."""

import gc
import logging

import click

from brigade_mcp.host.registry import open_host
from brigade_mcp.server import head_start

# A server runs for days, so it lets less garbage gather than a command does.
_OBJECTS_BETWEEN_COLLECTIONS = 2000


@click.command()
def mcp() -> None:
    """Run the stdio MCP server. Your coding agent starts this itself."""
    # Importing the SDK builds hundreds of models and no garbage, so collecting would only delay it.
    gc.disable()
    logging.basicConfig(format="brigade: %(message)s")
    host = open_host()
    early = None
    if head_start.is_due(host):
        early = head_start.HeadStart(host)
        early.begin()
        early.wait_for_lull()

    from brigade_mcp.server.app import run

    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    # The early answers have used this host. If there were none, it may know more by now.
    run(open_host() if host.limits.allows_head_start else host, head_start=early)
