"""Starting the Slack gateway's tasks, once all that they need has been checked."""

import logging
from contextlib import closing
from pathlib import Path

import anyio

from brigade_mcp import Team
from brigade_mcp.gateways.slack import statuses
from brigade_mcp.gateways.slack.config import Config, Tokens
from brigade_mcp.gateways.slack.context import Context
from brigade_mcp.gateways.slack.from_brigade import FromBrigade
from brigade_mcp.gateways.slack.intake import Intake
from brigade_mcp.gateways.slack.poster import Poster
from brigade_mcp.gateways.slack.socket_mode import Socket
from brigade_mcp.gateways.slack.state import State
from brigade_mcp.gateways.slack.to_brigade import ToBrigade
from brigade_mcp.gateways.slack.web_api import WebApi
from brigade_mcp.gateways.slack.workspace import check_workspace

log = logging.getLogger(__name__)

_TIDY_SECONDS = 3600


async def run(team: Team, config: Config, tokens: Tokens, state_file: Path) -> None:
    """Serve until cancelled, or until a token stops working."""
    api = WebApi(config.api_url, tokens.bot, variable="SLACK_BOT_TOKEN")
    app_api = WebApi(config.api_url, tokens.app, variable="SLACK_APP_TOKEN")
    with closing(State(state_file)) as state:
        context = Context(
            team=team,
            member=(await team.whoami()).member,
            api=api,
            workspace=await check_workspace(api, config),
            config=config,
            state=state,
        )
        intake = Intake(context)
        from_brigade = FromBrigade(context)
        socket = Socket(app_api, on_event=intake.on_event, on_hello=intake.on_hello)
        await intake.begin()
        await from_brigade.begin()
        address = await socket.new_address()

        log.info(
            "Ready. Serving %d channel(s), %d linked.", len(config.channels), len(config.links)
        )
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(socket.run, address)
            tasks.start_soon(ToBrigade(context, intake).run)
            tasks.start_soon(from_brigade.run)
            tasks.start_soon(Poster(context).run)
            tasks.start_soon(statuses.follow, context)
            while True:
                with state.transaction():
                    state.forget_old()
                await anyio.sleep(_TIDY_SECONDS)
