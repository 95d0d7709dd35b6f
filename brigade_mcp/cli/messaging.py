"""`brigade sessions`, `send`, `inbox` and `history`."""

import click

from brigade_mcp.cli.common import (
    call,
    json_option,
    read_text,
    require_person,
    team_option,
    terminal,
    with_client,
)
from brigade_mcp.cli.output import emit, fate, mail_text, record_text, roster_table, say
from brigade_mcp.client.outbox import Outbox
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.settings import inside_claude_code
from brigade_mcp.wire import api
from brigade_mcp.wire.messages import (
    ACK_BATCH,
    Ack,
    HeldQuery,
    HistoryQuery,
    Inbox,
    InboxQuery,
    Record,
    Sent,
)
from brigade_mcp.wire.sessions import RosterQuery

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
    roster = call(team, api.ROSTER, RosterQuery(include_offline=include_offline))
    emit(roster) if as_json else say(roster_table(roster.sessions))


@click.command()
@click.argument("to")
@click.argument("body", required=False)
@summary_option
@reply_to_option
@click.option("--wake/--no-wake", default=True, help="--no-wake leaves a note that starts no turn.")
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
    key: str | None,
    team: str | None,
    as_json: bool,
) -> None:
    """Send a message.

    TO is a session id, a name, @member, repo:NAME or @all. With no BODY, standard input is sent.
    """
    fields = {
        "to": to,
        "body": read_text(body, "message"),
        "summary": summary or None,
        "reply_to": reply_to,
    }

    async def work(client: RelayClient) -> Sent:
        outbox = Outbox(client)
        return await outbox.send(
            outbox.prepare(
                **fields, wake=wake, idempotency_key=key, prompted=not inside_claude_code()
            )
        )

    sent = with_client(team, work)
    if as_json:
        emit(sent)
    else:
        for each in sent.recipients:
            where = (
                f"{each.session_id}, {each.state}"
                if each.session_id
                else "waits for their next session"
            )
            say(f"{sent.message_id} to {each.member} ({where}): {fate(each)}")


@click.command()
@click.option("--peek", is_flag=True, help="Leave the mail in the inbox.")
@click.option("--held", is_flag=True, help="Show what `brigade inbound hold` keeps back instead.")
@team_option
@json_option
def inbox(peek: bool, held: bool, team: str | None, as_json: bool) -> None:
    """Read mail sent to your terminal, and mail that waits for your next session."""

    def show(found: Inbox, empty: str) -> None:
        emit(found) if as_json else say("\n\n".join(map(mail_text, found.messages)) or empty)

    async def work(client: RelayClient) -> None:
        session = await terminal(client)
        mails = (await client.call(api.INBOX, InboxQuery(session_id=session.session_id))).messages
        show(
            Inbox(messages=[mail for mail in mails if mail.kind not in ("ping", "pong")]),
            "No mail.",
        )
        # Only now that it is printed, so that a broken pipe loses nothing.
        for start in range(0, 0 if peek else len(mails), ACK_BATCH):
            ids = [mail.message_id for mail in mails[start : start + ACK_BATCH]]
            await client.call(api.ACK, Ack(session_id=session.session_id, message_ids=ids))
        if not as_json and (count := len((await client.call(api.HELD, HeldQuery())).messages)):
            say(f"{count} held. `brigade inbox --held` shows them.")

    if held:
        require_person("Reading held mail")
        show(call(team, api.HELD, HeldQuery()), "No mail is held.")
    else:
        with_client(team, work)


@click.command()
@click.argument("message_id", required=False)
@click.option("--member", metavar="NAME", help="Only traffic with this member.")
@click.option("--limit", type=click.IntRange(1, 1000), default=20, show_default=True)
@team_option
@json_option
def history(
    message_id: str | None, member: str | None, limit: int, team: str | None, as_json: bool
) -> None:
    """Show your threads, and what became of each message.

    With MESSAGE_ID, only that message's thread.
    """
    query = HistoryQuery(
        message_id=message_id, member=member, limit=limit, unread_bodies=not inside_claude_code()
    )
    found = call(team, api.HISTORY, query)
    if as_json:
        emit(found)
        return
    threads: dict[str, list[Record]] = {}
    for record in found.messages:
        threads.setdefault(record.thread_id, []).append(record)
    if found.more:
        say("(Older messages lie beyond --limit.)\n")
    say(
        "\n\n".join("\n".join(map(record_text, thread)) for thread in threads.values())
        or "No messages."
    )
