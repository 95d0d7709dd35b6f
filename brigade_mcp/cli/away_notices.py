"""`brigade away-notices`."""

import click

from brigade_mcp.cli.common import call, json_option, team_option
from brigade_mcp.cli.output import emit, say
from brigade_mcp.wire import api, features
from brigade_mcp.wire.away import AwayNotices
from brigade_mcp.wire.model import Empty


@click.command("away-notices")
@click.argument("choice", type=click.Choice(["on", "off"], case_sensitive=False), required=False)
@team_option
@json_option
def away_notices(choice: str | None, team: str | None, as_json: bool) -> None:
    """Turn on or off the notices that tell you of mail while you are away."""
    if choice:
        request = AwayNotices(enabled=choice == "on")
        call(team, api.AWAY_NOTICES, request, feature=features.GATEWAYS)
    me = call(team, api.ME, Empty())
    features.require(features.GATEWAYS, me.features)
    if as_json:
        emit({"team": me.team, "away_notices": me.away_notices})
    elif me.away_notices:
        say("Away notices are on. They come if your admin has given a gateway your address.")
    else:
        say("Away notices are off.")
