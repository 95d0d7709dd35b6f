"""`brigade watch`."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import aclosing

import anyio
import click

from brigade_mcp.cli.common import json_option, run_by_person, team_option, with_mail_client
from brigade_mcp.cli.mail_view import record_heading, record_text, roster_table
from brigade_mcp.cli.output import counted, emit, say
from brigade_mcp.client import pages
from brigade_mcp.client.connection import reload_token
from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.client.roster_copy import RosterCopy
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import Unauthenticated, Unavailable
from brigade_mcp.wire.messages import HistoryQuery, Record
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import Roster, Session

_SHOWN_AT_START = 10
_MESSAGES_FOLLOWED = 200
_REFRESH_SECONDS = 0.1
# A longer roster is printed whole only once. After that, only its rows that change are.
_SHORT_ROSTER = 20
# What becomes of a copy with one of these statuses may depend on who is online.
_OPEN = ("accepted", "held", "posted")


def _progress(record: Record) -> list[tuple[str, str | None]]:
    fates = [(recipient.status, recipient.reason) for recipient in record.recipients]
    return [(record.status, None), *fates]


def _in_order(sessions: Iterable[Session]) -> list[Session]:
    return sorted(sessions, key=lambda session: (session.member, session.session_id))


def _has_open_mail(records: Iterable[Record]) -> bool:
    return any(record.status in _OPEN for record in records)


class _Screen:
    """Prints what has changed since the last look. It scrolls, so it also works in a pipe."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self.roster = RosterCopy()
        self._has_shown_roster = False
        self._records: dict[str, Record] | None = None

    async def refresh(self, client: RelayClient, *, only_roster: bool) -> None:
        self._show_roster(await self.roster.update(client))
        known = self._records
        if only_roster and known is not None and not _has_open_mail(known.values()):
            return
        query = HistoryQuery(
            limit=_MESSAGES_FOLLOWED, unread_bodies=run_by_person(), few_recipients=True
        )
        records = (await pages.read_history(client, query)).messages
        if self._records is None:
            for record in records[-_SHOWN_AT_START:]:
                self._show_record(record, before=None)
        else:
            for record in records:
                self._show_record(record, before=self._records.get(record.message_id))
        self._records = {record.message_id: record for record in records}

    def _show_roster(self, changed: list[Session]) -> None:
        if self._has_shown_roster and not changed:
            return
        sessions = self.roster.sessions.values()
        if self._as_json:
            emit(Roster(sessions=_in_order(sessions)))
        elif self._has_shown_roster and len(sessions) > _SHORT_ROSTER:
            heading = f"{counted(len(changed), 'session')} changed; {len(sessions)} are online."
            say(f"\n{heading}\n{roster_table(_in_order(changed))}\n")
        else:
            say(f"\n{roster_table(_in_order(sessions))}\n")
        self._has_shown_roster = True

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


class _Ticks:
    """The relay's ticks, of which all that come while the screen is busy count as one."""

    def __init__(self) -> None:
        self._arrived = anyio.Event()
        self._only_roster = True
        self._failure: Exception | None = None

    async def collect(self, client: RelayClient) -> None:
        try:
            async with aclosing(client.events(api.CHANGES, Empty())) as events:
                async for event in events:
                    self._only_roster = self._only_roster and event.only_roster
                    self._arrived.set()
        except Exception as error:
            self._failure = error
            self._arrived.set()

    async def take(self) -> bool:
        """Wait for a tick. Return whether the caller's own mail has stayed as it was."""
        await self._arrived.wait()
        if self._failure:
            raise self._failure
        only_roster = self._only_roster
        self._arrived = anyio.Event()
        self._only_roster = True
        return only_roster


async def _follow(client: RelayClient, screen: _Screen) -> None:
    waits = backoff()
    has_connected = False
    is_connected = False
    while True:
        credentials = client.credentials
        ticks = _Ticks()
        collecting = asyncio.create_task(ticks.collect(client))
        try:
            await screen.roster.connect(client)
            while True:
                only_roster = await ticks.take()
                started = time.monotonic()
                await screen.refresh(client, only_roster=only_roster)
                waits = backoff()
                has_connected = True
                is_connected = True
                # Resting for as long as it worked keeps it from ever being busy all the time.
                await anyio.sleep(max(_REFRESH_SECONDS, time.monotonic() - started))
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
        finally:
            collecting.cancel()


@click.command()
@team_option
@json_option
def watch(team: str | None, as_json: bool) -> None:
    """Show the roster, and your own messages with their text, as they change, until Ctrl-C."""
    screen = _Screen(as_json=as_json)
    with_mail_client(team, lambda client: _follow(client, screen))
