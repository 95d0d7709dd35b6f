"""`brigade notifications`."""

import click

from brigade_mcp.local.settings import edit_settings, load_settings


@click.command()
@click.argument("choice", type=click.Choice(["on", "off"], case_sensitive=False), required=False)
def notifications(choice: str | None) -> None:
    """Turn desktop and terminal notifications on or off."""
    if choice:
        with edit_settings() as settings:
            settings.notifications = choice == "on"
    if load_settings().notifications:
        click.echo("Notifications are on.")
    else:
        click.echo("Notifications are off. Mail for you still shows in the status line.")
