"""`brigade ask` and `brigade ping`."""

from dataclasses import asdict
from typing import NoReturn

import click

from brigade_mcp.cli.common import (
    Duration,
    json_option,
    say_answer,
    team_option,
    terminal,
    with_team,
)
from brigade_mcp.cli.mail_view import file_lines
from brigade_mcp.cli.output import emit, say
from brigade_mcp.cli.send import reply_to_option, summary_option
from brigade_mcp.cli.text_input import read_body
from brigade_mcp.client import exchange
from brigade_mcp.client.message import Message, NoAnswer, Pong
from brigade_mcp.client.receipts import Receipts
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.client.team import Team

NO_ANSWER = 3


def _show_answer(answer: Message, *, as_json: bool) -> None:
    if as_json:
        messages = [answer.model_dump()]
        emit({"message_id": answer.reply_to, "status": "answered", "messages": messages})
    else:
        say_answer(answer.body)
        for line in file_lines(answer.files):
            say(line, err=True)
    if answer.kind == "question":
        command = f"brigade ask {answer.from_session_id} --reply-to {answer.message_id}"
        say(f"{answer.from_member} asks back. Go on with: {command}", err=True)


def _exit_pending(pending: NoAnswer, *, as_json: bool) -> NoReturn:
    question_id = pending.sent.message_id
    if as_json:
        emit(
            {
                "message_id": question_id,
                "status": "pending",
                "messages": [],
                "note": pending.message,
                "recipients": [each.model_dump() for each in pending.sent.recipients],
            }
        )
    hint = f"See `brigade inbox` and `brigade history {question_id}`."
    say(f"brigade: pending: {pending.message} {hint}", err=True)
    raise click.exceptions.Exit(NO_ANSWER)


@click.command()
@click.argument("to")
@click.argument("body", required=False)
@summary_option
@reply_to_option
@click.option(
    "--timeout", type=Duration(), default="90", show_default=True, help="How long to wait."
)
@team_option
@json_option
def ask(
    to: str,
    body: str | None,
    summary: str | None,
    reply_to: str | None,
    timeout: int,
    team: str | None,
    as_json: bool,
) -> None:
    """Ask a session, and print its answer.

    TO is as for `send`. With no BODY, standard input is sent. If no answer comes in time, or the
    session is offline or blocked, the exit status is 3. A late answer goes to `brigade inbox`.
    """
    question = read_body(body, "question")

    async def work(connected: Team) -> None:
        answer = await connected.ask(
            to,
            question,
            summary=summary or None,
            reply_to=reply_to,
            timeout=timeout,
            acknowledge=False,
        )
        # The answer is acknowledged only once it is printed, so a broken pipe loses nothing.
        _show_answer(answer, as_json=as_json)
        await answer.acknowledge()

    try:
        with_team(team, work)
    except NoAnswer as pending:
        _exit_pending(pending, as_json=as_json)


async def round_trip(client: RelayClient, to: str, seconds: float) -> tuple[Pong, float]:
    """Ping over a client that is already open. Returns the pong, and the milliseconds it took."""
    receipts = Receipts(client, await terminal(client))
    pong = await exchange.ping(client, receipts, to, timeout=seconds)
    return pong, pong.milliseconds


@click.command()
@click.argument("to")
@click.option(
    "--timeout", type=Duration(), default="10", show_default=True, help="How long to wait."
)
@team_option
@json_option
def ping(to: str, timeout: int, team: str | None, as_json: bool) -> None:
    """Check that a session can be reached. Its model is not woken."""
    pong = with_team(team, lambda connected: connected.ping(to, timeout=timeout))
    if as_json:
        emit(asdict(pong))
    else:
        say(f"pong from {pong.member} ({pong.session_id}) in {pong.milliseconds} ms")
