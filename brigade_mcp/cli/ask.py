"""`brigade ask` and `brigade ping`."""

import sys

import anyio
import click

from brigade_mcp.cli.common import (
    Duration,
    json_option,
    read_text,
    team_option,
    terminal,
    with_client,
)
from brigade_mcp.cli.messaging import reply_to_option, summary_option
from brigade_mcp.cli.output import emit, say
from brigade_mcp.client.exchange import Exchange
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.settings import inside_claude_code
from brigade_mcp.wire.errors import Unavailable
from brigade_mcp.wire.messages import Mail, why_no_answer_soon

NO_ANSWER = 3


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

    TO is as for `send`. With no BODY, standard input is sent. With no answer the exit status is 3, and a late one goes
    to `brigade inbox`.
    """
    fields = {
        "to": to,
        "body": read_text(body, "question"),
        "summary": summary or None,
        "reply_to": reply_to,
    }
    replies: list[Mail] = []

    def show(reply: Mail) -> None:
        replies.append(reply)
        if reply.kind == "notice":
            return
        if as_json:
            emit(
                {
                    "message_id": reply.reply_to,
                    "status": "answered",
                    "messages": [reply.model_dump()],
                }
            )
        elif sys.stdout.isatty() or inside_claude_code():
            say(reply.body)
        else:
            click.echo(
                reply.body.encode(), nl=not reply.body.endswith("\n")
            )  # a program gets it exactly
        if reply.kind == "question":
            say(
                f"{reply.from_member} asks back. Go on with: "
                f"brigade ask {reply.from_session_id} --reply-to {reply.message_id}",
                err=True,
            )

    async def work(client: RelayClient) -> None:
        exchange = Exchange(
            client,
            await terminal(client),
            **fields,
            kind="question",
            prompted=not inside_claude_code(),
        )
        sent = await exchange.run(timeout, show)
        if replies and replies[0].kind != "notice":
            return
        note = (
            replies[0].body
            if replies
            else why_no_answer_soon(sent.recipients) or f"No answer within {timeout} s."
        )
        if as_json:
            emit({"message_id": sent.message_id, "status": "pending", "messages": [], "note": note})
        say(
            f"brigade: pending: {note} See `brigade inbox` and `brigade history {sent.message_id}`.",
            err=True,
        )
        raise click.exceptions.Exit(NO_ANSWER)

    with_client(team, work)


async def round_trip(client: RelayClient, to: str, seconds: float) -> tuple[Mail, float]:
    """The reply to a ping, and the milliseconds that it took."""
    exchange = Exchange(client, await terminal(client), to=to, body="ping", kind="ping", wake=False)
    replies: list[tuple[Mail, float]] = []
    sent = await exchange.run(
        seconds, lambda mail: replies.append((mail, anyio.current_time() - exchange.sent_at))
    )
    if not replies:
        raise Unavailable(
            f"No reply to the ping: {sent.recipients[0].reason or f'nothing came within {seconds} s'}."
        )
    return replies[0][0], round(replies[0][1] * 1000, 1)


@click.command()
@click.argument("to")
@click.option(
    "--timeout", type=Duration(), default="10", show_default=True, help="How long to wait."
)
@team_option
@json_option
def ping(to: str, timeout: int, team: str | None, as_json: bool) -> None:
    """Check that a session can be reached. Its model is not woken."""
    pong, milliseconds = with_client(team, lambda client: round_trip(client, to, timeout))
    if as_json:
        emit(
            {
                "session_id": pong.from_session_id,
                "member": pong.from_member,
                "milliseconds": milliseconds,
            }
        )
    else:
        say(f"pong from {pong.from_member} ({pong.from_session_id}) in {milliseconds} ms")
