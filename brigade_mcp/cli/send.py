"""`brigade send`."""

import click

from brigade_mcp.cli.common import (
    Duration,
    json_option,
    require_person_to_attach,
    team_option,
    with_team,
)
from brigade_mcp.cli.output import emit, say
from brigade_mcp.cli.progress import progress_line
from brigade_mcp.cli.receipt_view import receipt_text
from brigade_mcp.cli.text_input import read_body, read_text
from brigade_mcp.client.team import Team
from brigade_mcp.wire.messages import Sent

_ADDRESS_PREFIXES = ("@", "#", "repo:", "ses_", "cli_")

reply_to_option = click.option("--reply-to", metavar="ID", help="The message that this answers.")
summary_option = click.option("--summary", help="One line for the recipient's terminal.")


def _is_address(argument: str) -> bool:
    return argument.startswith(_ADDRESS_PREFIXES) and len(argument.split()) == 1


def _body_of_reply_to_all(first: str | None, second: str | None) -> str | None:
    """The thread decides who gets a reply to all, so the command may leave TO out."""
    if first is None or (second is None and not _is_address(first)):
        return first
    say("brigade: --reply-all answers everyone in the thread, so TO is not used.", err=True)
    return second


def _text(body: str | None, *, has_files: bool) -> str:
    if not has_files:
        return read_body(body, "message")
    # Files need no text, and a script's standard input may stay open for ever.
    return "" if body is None else read_text(body, "message")


@click.command()
@click.argument("to", required=False, metavar="TO")
@click.argument("body", required=False)
@click.option(
    "--attach", "paths", metavar="FILE", multiple=True, help="Send this file too. Repeatable."
)
@click.option(
    "--pin",
    type=Duration(),
    help="Pin it in '#general' or a repo: for this long, such as 2d.",
)
@summary_option
@reply_to_option
@click.option(
    "--reply-all", is_flag=True, help="With --reply-to, and no TO: answer everyone in the thread."
)
@click.option("--wake/--no-wake", default=True, help="--no-wake leaves a note that starts no turn.")
@click.option("--for-person", is_flag=True, help="Notify the person, and wake no model.")
@click.option(
    "--key",
    metavar="TEXT",
    help="An idempotency key: however often this is run, one message is sent.",
)
@team_option
@json_option
def send(
    to: str | None,
    body: str | None,
    paths: tuple[str, ...],
    pin: int | None,
    summary: str | None,
    reply_to: str | None,
    reply_all: bool,
    wake: bool,
    for_person: bool,
    key: str | None,
    team: str | None,
    as_json: bool,
) -> None:
    """Send a message, with or without files.

    TO is a session's id or name, @member, @member/REPO, an alias, repo:NAME, a group such as
    @bob,@carol, a '#channel' in quotes, or @all.

    With no BODY, standard input is sent. With --attach it is read only if BODY is -.
    """
    require_person_to_attach(paths)
    if reply_all:
        if not reply_to:
            raise click.UsageError("--reply-all needs --reply-to, with the id of a message.")
        body = _body_of_reply_to_all(to, body)
        to = None
    elif to is None:
        raise click.MissingParameter(param=click.Argument(["to"]))
    text = _text(body, has_files=bool(paths))

    async def work(connected: Team) -> Sent:
        with progress_line() as progress:
            return await connected.send(
                to,
                text,
                summary=summary or None,
                reply_to=reply_to,
                reply_all=reply_all,
                wake=wake,
                for_person=for_person,
                pin_for=pin,
                files=paths,
                progress=progress,
                key=key,
            )

    sent = with_team(team, work)
    if as_json:
        emit(sent)
    else:
        say(receipt_text(sent, for_person=for_person))
