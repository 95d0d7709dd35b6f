"""`brigade watch`."""

from contextlib import aclosing

import anyio
import click

from brigade_mcp.cli.common import json_option, team_option, with_client
from brigade_mcp.cli.output import emit, record_text, roster_table, say
from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.host.settings import inside_claude_code
from brigade_mcp.local.credentials import find_credentials
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import Unauthenticated, Unavailable
from brigade_mcp.wire.messages import HistoryQuery
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import Roster, RosterQuery

_RECENT = 10
_FOLLOWED = 200
_REFRESH_SECONDS = 0.1


class _Screen:
    """Prints what has changed since the last look. It scrolls, so it works as well in a pipe as on a terminal."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._roster: Roster | None = None
        self._fates: dict[str, list[str]] | None = None

    async def refresh(self, client: RelayClient) -> None:
        roster = await client.call(api.ROSTER, RosterQuery())
        roster.sessions.sort(key=lambda session: (session.member, session.session_id))
        if roster != self._roster:
            emit(roster) if self._as_json else say(f"\n{roster_table(roster.sessions)}\n")
        query = HistoryQuery(limit=_FOLLOWED, unread_bodies=not inside_claude_code())
        records = (await client.call(api.HISTORY, query)).messages
        fates = {record.message_id: [to.status for to in record.recipients] for record in records}
        for record in records[-_RECENT:] if self._fates is None else records:
            before = (self._fates or {}).get(record.message_id)
            if before != fates[record.message_id]:
                text = record_text(record)
                emit({"message": record.model_dump()}) if self._as_json else say(
                    text.partition("\n")[0] if before else text
                )
        self._roster, self._fates = roster, fates


@click.command()
@team_option
@json_option
def watch(team: str | None, as_json: bool) -> None:
    """Show the roster and your own traffic as they change, until Ctrl-C."""

    async def work(client: RelayClient) -> None:
        screen, waits, connected = _Screen(as_json), backoff(), None
        while True:
            try:
                async with aclosing(client.events(api.CHANGES, Empty())) as ticks:
                    async for _ in ticks:
                        await screen.refresh(client)
                        waits, connected = backoff(), True
                        await anyio.sleep(_REFRESH_SECONDS)
            except Unauthenticated:
                membership = client.credentials.membership
                if (
                    not membership
                    or (now := find_credentials(None, membership.team_id)) == client.credentials
                ):
                    raise
                client.credentials = now  # the token was rotated
            except Unavailable as error:
                if connected is None:
                    raise
                if connected:
                    say(f"brigade: {error} Reconnecting.", err=True)
                connected = False
                await anyio.sleep(next(waits))

    with_client(team, work)
