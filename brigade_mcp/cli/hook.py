"""`brigade hook`. The launcher answers it sooner, without loading this module."""

import click

from brigade_mcp.local import hook_command


@click.command()
@click.argument("host")
@click.argument("event", required=False)
def hook(host: str, event: str | None) -> None:
    """Pass a coding agent's hook to its session. `brigade setup` makes the agent run this."""
    hook_command.main([host, event] if event else [host])
