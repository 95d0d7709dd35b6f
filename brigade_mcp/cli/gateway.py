"""`brigade gateway`. It gives each gateway its team, its state file, its log and its stop."""

import json
import logging
import os
import time
from collections.abc import Awaitable, Callable
from importlib.util import find_spec
from pathlib import Path

import anyio
import click

from brigade_mcp.cli.output import say
from brigade_mcp.client.team import Team
from brigade_mcp.local.files import home, private_folder
from brigade_mcp.local.system.signals import stop_requests
from brigade_mcp.wire import features
from brigade_mcp.wire.errors import InvalidInput, Unauthenticated, Unauthorized
from brigade_mcp.wire.secrets import redact
from brigade_mcp.wire.text import one_line

_CONFIG_FILE = click.Path(dir_okay=False, path_type=Path)


class _LogLine(logging.Formatter):
    """One line an event, and never a traceback, which could quote a destination."""

    def format(self, record: logging.LogRecord) -> str:
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        return f"{moment} {record.levelname.lower()} {one_line(redact(record.getMessage()))}"


def _start_log() -> None:
    """Only Brigade's own lines are shown. Those of the libraries hold URLs and tokens."""
    logging.getLogger().addHandler(logging.NullHandler())
    logging.captureWarnings(True)
    handler = logging.StreamHandler()
    handler.setFormatter(_LogLine())
    logger = logging.getLogger("brigade_mcp")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)


def _require_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InvalidInput(
            f"This gateway needs the extra `{extra}`. Install brigade-mcp[{extra}], "
            "or run bin/brigade, which installs it."
        )


async def _state_file(team: Team, kind: str) -> Path:
    """Check that the token is this gateway's, and say where its bot keeps its state."""
    me = await team.whoami()
    features.require(features.GATEWAYS, me.features)
    if me.gateway != kind:
        raise Unauthorized(_how_to_get_a_token(kind))
    return private_folder(home() / "gateways") / f"{kind}-{me.member_id}.db"


def _how_to_get_a_token(kind: str) -> str:
    return (
        "This gateway needs a token of its own in BRIGADE_URL and BRIGADE_TOKEN. "
        f"An admin makes one with `brigade token create {kind} --gateway {kind}`."
    )


def _serve(kind: str, run: Callable[[Team, Path], Awaitable[None]]) -> None:
    """Run a gateway until it fails or is told to stop."""

    async def connect_and_run() -> None:
        try:
            async with Team.connect(name="gateway") as team:
                await run(team, await _state_file(team, kind))
        except Unauthenticated as error:
            if "brigade join" not in error.message:
                raise
            # The usual advice, to join with an invite, is for people.
            cause = error.message.partition(". ")[0]
            raise Unauthenticated(f"{cause}. {_how_to_get_a_token(kind)}") from None

    async def main() -> None:
        with stop_requests() as requests:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(connect_and_run)
                await anext(requests)
                tasks.cancel_scope.cancel()

    anyio.run(main)


@click.group()
def gateway() -> None:
    """Reach people outside Brigade."""
    _start_log()


@gateway.command()
@click.option("--config", "path", type=_CONFIG_FILE, required=True, help="A TOML file.")
@click.option(
    "--test", "member", metavar="MEMBER", help="Send this member a trial notice, and end."
)
def notify(path: Path, member: str | None) -> None:
    """Tell people, by mail, ntfy, Slack, Teams or a webhook, of what waits while they are away."""
    _require_extra("notify", "apprise")
    from brigade_mcp.gateways.notify import notifier
    from brigade_mcp.gateways.notify.config import read_config

    config = read_config(path)
    if member:
        for line in notifier.send_trial(config, member):
            say(line)
        return
    _serve("notify", lambda team, state_file: notifier.run(team, config, state_file))


@gateway.command()
@click.option("--config", "path", type=_CONFIG_FILE, help="A TOML file.")
@click.option("--manifest", is_flag=True, help="Print the manifest for Slack's app, and end.")
def slack(path: Path | None, manifest: bool) -> None:
    """Let people ask sessions from Slack, and link channels.

    It reads its tokens for Slack from SLACK_BOT_TOKEN and SLACK_APP_TOKEN.
    """
    from brigade_mcp.gateways.slack.config import Config, read_config, read_tokens
    from brigade_mcp.gateways.slack.manifest import manifest_for

    if manifest:
        click.echo(json.dumps(manifest_for(read_config(path) if path else Config()), indent=2))
        return
    if path is None:
        raise click.UsageError("Give --config FILE, or --manifest to start by making Slack's app.")
    config = read_config(path)
    tokens = read_tokens(os.environ)
    _require_extra("slack", "slack_sdk", "aiohttp")
    from brigade_mcp.gateways.slack.running import run

    _serve("slack", lambda team, state_file: run(team, config, tokens, state_file))
