"""The `brigade` command: finds the subcommand, and turns every failure into a line on stderr.

Imports wait until they are needed, so that each command loads only its own modules.
"""

import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from brigade_mcp import __version__
from brigade_mcp.local.system import launching

_INTERRUPTED = 130

# Each command is the attribute of its name in the module given here.
COMMANDS = {
    "serve": "serve",
    "invite": "invite",
    "web": "web",
    "setup": "setup",
    "upgrade": "upgrade",
    "uninstall": "uninstall",
    "join": "join",
    "leave": "join",
    "mcp": "mcp",
    "demo": "demo",
    "sessions": "messaging",
    "send": "send",
    "inbox": "messaging",
    "history": "history",
    "file": "file",
    "channel": "channel",
    "pins": "pins",
    "unpin": "pins",
    "task": "task",
    "claim": "claim",
    "ask": "ask",
    "ping": "ask",
    "watch": "watch",
    "inbound": "control",
    "release": "control",
    "mute": "control",
    "unmute": "control",
    "away-notices": "away_notices",
    "project": "project",
    "member": "member",
    "audit": "member",
    "activity": "activity",
    "token": "token",
    "team": "team",
    "backup": "database",
    "restore": "database",
    "doctor": "doctor",
    "bridge": "bridge",
    "gateway": "gateway",
    "statusline": "statusline",
    "hook": "hook",
    "notifications": "notifications",
}


class _LazyGroup(click.Group):
    """A group that imports a subcommand only when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"brigade_mcp.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(__version__, message="brigade %(version)s")
def brigade() -> None:
    """Messaging between the Claude Code sessions of different people."""


def _may_have_lost_a_channel(error: BaseException) -> bool:
    """Whether what is missing could be a `#channel` that the shell dropped as a comment."""
    if isinstance(error, click.MissingParameter):
        return error.param is not None and error.param.name in ("to", "channel")
    return isinstance(error, click.BadOptionUsage) and error.option_name == "--channel"


def _fail(error: BaseException) -> NoReturn:
    from pydantic import ValidationError

    from brigade_mcp.wire.errors import BrigadeError, invalid
    from brigade_mcp.wire.secrets import redact
    from brigade_mcp.wire.text import one_line

    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, click.Abort | KeyboardInterrupt):
        sys.exit(_INTERRUPTED)
    if isinstance(error, click.UsageError) and error.ctx:
        text = f"{error.format_message()} See `{error.ctx.command_path} --help`."
    elif isinstance(error, ValidationError):
        text = str(invalid(error))
    elif isinstance(error, BrigadeError | OSError | click.ClickException):
        text = str(error)
    elif os.environ.get("BRIGADE_DEBUG"):
        raise error
    else:
        text = f"unexpected {type(error).__name__}. Run again with BRIGADE_DEBUG=1 for the details."
    if _may_have_lost_a_channel(error):
        text += " A shell takes an unquoted #release for a comment: write '#release'."
    click.echo(f"brigade: {one_line(redact(text))}", err=True)
    sys.exit(getattr(error, "exit_code", 1))


def main(args: list[str] | None = None) -> NoReturn:
    from brigade_mcp.host.commands import drop_project_variables

    launching.prepare_process()
    # Given no arguments, click on Windows would expand each * and %NAME% in a message.
    arguments = sys.argv[1:] if args is None else args
    try:
        drop_project_variables()
        sys.exit(brigade.main(arguments, prog_name="brigade", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except Exception as error:
        _fail(error)


def mcp_main() -> NoReturn:
    """`brigade-mcp` alone is the MCP server, as clients expect. With arguments it is `brigade`."""
    main(sys.argv[1:] or ["mcp"])
