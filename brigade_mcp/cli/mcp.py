"""`brigade mcp`."""

import gc
import logging

import click


@click.command()
def mcp() -> None:
    """Run the stdio MCP server. Claude Code starts this itself."""
    logging.basicConfig(format="brigade: %(message)s")
    # Importing the SDK builds hundreds of models and no garbage: collecting meanwhile only delays the start.
    gc.disable()
    from brigade_mcp.server.app import run

    gc.freeze()
    gc.enable()
    run()
