"""`brigade pins` and `brigade unpin`."""

import click

from brigade_mcp.cli.common import json_option, team_option, with_team
from brigade_mcp.cli.mail_view import pin_text
from brigade_mcp.cli.output import emit, say
from brigade_mcp.wire.ids import normal_id


@click.command()
@team_option
@json_option
def pins(team: str | None, as_json: bool) -> None:
    """Show the pins in force. A pin's author and admins also see who has had it."""
    found = with_team(team, lambda connected: connected.pins())
    if as_json:
        emit(found)
        return
    paragraphs = [pin_text(pin) for pin in found.pins]
    if found.left_out:
        paragraphs.append(f"({found.left_out} more are left out.)")
    say("\n\n".join(paragraphs) or "No pins. `brigade send '#general' TEXT --pin 2d` makes one.")


@click.command()
@click.argument("message_id", metavar="ID")
@team_option
@json_option
def unpin(message_id: str, team: str | None, as_json: bool) -> None:
    """Lift a pin of your own or, as an admin, anyone's."""
    with_team(team, lambda connected: connected.unpin(message_id))
    if as_json:
        emit({"message_id": normal_id(message_id)})
    else:
        say(f"Lifted {normal_id(message_id)}. The sessions that had it are told.")
