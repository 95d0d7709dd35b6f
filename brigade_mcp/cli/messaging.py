"""`brigade sessions`, `send`, `inbox` and `history`."""

from collections.abc import Sequence

import click

from brigade_mcp.cli.common import (
    json_option,
    require_person,
    team_option,
    with_client,
    with_team,
)
from brigade_mcp.cli.mail_view import mail_text, receipt_line, record_text, roster_table
from brigade_mcp.cli.output import emit, say
from brigade_mcp.cli.text_input import read_body
from brigade_mcp.client import pages
from brigade_mcp.client.team import Team
from brigade_mcp.wire.messages import Inbox, Mail, Record, Sent
from brigade_mcp.wire.sessions import Roster

reply_to_option = click.option("--reply-to", metavar="ID", help="The message that this answers.")
summary_option = click.option("--summary", help="One line for the recipient's terminal.")


@click.command()
@click.option(
    "--all", "--include-offline", "include_offline", is_flag=True, help="Offline sessions too."
)
@team_option
@json_option
def sessions(include_offline: bool, team: str | None, as_json: bool) -> None:
    """List the team's sessions."""
    found = with_team(team, lambda connected: connected.sessions(include_offline=include_offline))
    if as_json:
        emit(Roster(sessions=found))
    else:
        say(roster_table(found))


@click.command()
@click.argument("to")
@click.argument("body", required=False)
@summary_option
@reply_to_option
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
    to: str,
    body: str | None,
    summary: str | None,
    reply_to: str | None,
    wake: bool,
    for_person: bool,
    key: str | None,
    team: str | None,
    as_json: bool,
) -> None:
    """Send a message.

    TO is a session id, a name, @member, repo:NAME or @all. With no BODY, standard input is sent.
    """
    text = read_body(body, "message")

    async def work(connected: Team) -> Sent:
        return await connected.send(
            to,
            text,
            summary=summary or None,
            reply_to=reply_to,
            wake=wake,
            for_person=for_person,
            key=key,
        )

    sent = with_team(team, work)
    if as_json:
        emit(sent)
        return
    for recipient in sent.recipients:
        say(receipt_line(sent.message_id, recipient, for_person=for_person))


def _show_mail(mail: Sequence[Mail], *, empty: str, as_json: bool) -> None:
    if as_json:
        emit(Inbox(messages=list(mail)))
    else:
        say("\n\n".join(map(mail_text, mail)) or empty)


@click.command()
@click.option("--peek", is_flag=True, help="Leave the mail in the inbox.")
@click.option("--held", is_flag=True, help="Show what `brigade inbound hold` keeps back instead.")
@team_option
@json_option
def inbox(peek: bool, held: bool, team: str | None, as_json: bool) -> None:
    """Read mail sent to you or your terminal, and mail that waits for your next session.

    Mail that was sent with --for-person is shown only outside a coding agent.
    """
    if held:
        require_person("Reading held mail")
        _show_mail(with_client(team, pages.read_held), empty="No mail is held.", as_json=as_json)
        return

    async def work(connected: Team) -> None:
        # The mail is acknowledged only once it is printed, so a broken pipe loses nothing.
        async with connected.inbox(peek=peek) as mail:
            _show_mail(mail, empty="No mail.", as_json=as_json)
        if not as_json:
            count = await connected.count_held()
            if count:
                say(f"{count} held. `brigade inbox --held` shows them.")

    with_team(team, work)


@click.command()
@click.argument("message_id", required=False)
@click.option("--member", metavar="NAME", help="Only traffic with this member.")
@click.option("--limit", type=click.IntRange(1, 1000), default=20, show_default=True)
@click.option("--full", is_flag=True, help="Do not fold long messages.")
@team_option
@json_option
def history(
    message_id: str | None,
    member: str | None,
    limit: int,
    full: bool,
    team: str | None,
    as_json: bool,
) -> None:
    """Show your threads, and what became of each message.

    Long messages are folded. With MESSAGE_ID, that message's thread is shown whole.
    """
    found = with_team(
        team, lambda connected: connected.history(message_id, member=member, limit=limit)
    )
    if as_json:
        emit(found)
        return
    threads: dict[str, list[Record]] = {}
    for record in found.messages:
        threads.setdefault(record.thread_id, []).append(record)
    folded = not (full or message_id)
    paragraphs = ["(Older messages lie beyond --limit.)"] if found.more else []
    for thread in threads.values():
        paragraphs.append("\n".join(record_text(record, folded=folded) for record in thread))
    say("\n\n".join(paragraphs) or "No messages.")
