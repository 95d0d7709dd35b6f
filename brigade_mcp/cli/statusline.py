"""`brigade statusline`. The launcher answers it sooner, without loading this module."""

import click

from brigade_mcp.local import status_line


@click.command()
@click.option("--after", metavar="COMMAND", help="Run your own status line first, and print both.")
def statusline(after: str | None) -> None:
    """Print one line for a coding agent's status bar."""
    status_line.show(after=after)
