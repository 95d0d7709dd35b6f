"""`brigade watch`."""

from contextlib import aclosing

import anyio
import click

from brigade_mcp.cli.common import json_option, run_by_person, team_option, with_mail_client
from brigade_mcp.cli.mail_view import record_heading, record_text, roster_table
from brigade_mcp.cli.output import emit, say
from brigade_mcp.client import pages
from brigade_mcp.client.connection import reload_token
from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import Unauthenticated, Unavailable
from brigade_mcp.wire.messages import HistoryQuery, Record
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import Roster, RosterQuery

_SHOWN_AT_START = 10
_MESSAGES_FOLLOWED = 200
_REFRESH_SECONDS = 0.1


def _progress(record: Record) -> list[tuple[str, str | None]]:
    return [(recipient.status, recipient.reason) for recipient in record.recipients]


class _Screen:
    """Prints what has changed since the last look. It scrolls, so it also works in a pipe."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._roster: Roster | None = None
        self._records: dict[str, Record] | None = None

    async def refresh(self, client: RelayClient) -> None:
        self._show_roster(await client.call(api.ROSTER, RosterQuery()))
        query = HistoryQuery(limit=_MESSAGES_FOLLOWED, unread_bodies=run_by_person())
        records = (await pages.read_history(client, query)).messages
        if self._records is None:
            for record in records[-_SHOWN_AT_START:]:
                self._show_record(record, before=None)
        else:
            for record in records:
                self._show_record(record, before=self._records.get(record.message_id))
        self._records = {record.message_id: record for record in records}

    def _show_roster(self, roster: Roster) -> None:
        roster.sessions.sort(key=lambda session: (session.member, session.session_id))
        if roster == self._roster:
            return
        self._roster = roster
        if self._as_json:
            emit(roster)
        else:
            say(f"\n{roster_table(roster.sessions)}\n")

    def _show_record(self, record: Record, *, before: Record | None) -> None:
        # Inside a coding agent, a message's text can be read only once it has been handed over.
        has_new_text = before is None or (before.body is None and record.body is not None)
        if before and not has_new_text and _progress(before) == _progress(record):
            return
        if self._as_json:
            emit({"message": record.model_dump()})
        elif has_new_text:
            say(record_text(record))
        else:
            say(record_heading(record))


async def _follow(client: RelayClient, screen: _Screen) -> None:
    waits = backoff()
    has_connected = False
    is_connected = False
    while True:
        credentials = client.credentials
        try:
            async with aclosing(client.events(api.CHANGES, Empty())) as ticks:
                async for _ in ticks:
                    await screen.refresh(client)
                    waits = backoff()
                    has_connected = True
                    is_connected = True
                    await anyio.sleep(_REFRESH_SECONDS)
        except Unauthenticated:
            if not await reload_token(client, credentials):
                raise
        except Unavailable as error:
            if not has_connected:
                raise
            if is_connected:
                say(f"brigade: {error} Reconnecting.", err=True)
            is_connected = False
            await anyio.sleep(next(waits))


@click.command()
@team_option
@json_option
def watch(team: str | None, as_json: bool) -> None:
    """Show the roster, and your own messages with their text, as they change, until Ctrl-C."""
    screen = _Screen(as_json=as_json)
    with_mail_client(team, lambda client: _follow(client, screen))
