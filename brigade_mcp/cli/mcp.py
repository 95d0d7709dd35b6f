"""`brigade mcp`."""

import gc
import logging

import click


@click.command()
def mcp() -> None:
    """Run the stdio MCP server. Your coding agent starts this itself."""
    logging.basicConfig(format="brigade: %(message)s")
    # Importing the SDK builds hundreds of models and no garbage, so collecting would only delay it.
    gc.disable()
    from brigade_mcp.server.app import run

    gc.freeze()
    gc.enable()
    run()
