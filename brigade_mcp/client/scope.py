"""Leading every token of one member to the same local sessions."""

from dataclasses import replace

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.local import scopes
from brigade_mcp.local.credentials import Credentials
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import Me
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import RosterQuery


async def identify(credentials: Credentials) -> Credentials:
    """The same credentials, with a `scope` that stays the same when the token is rotated.

    A token from the environment does not say whose it is. The relay is asked the first time that
    one is seen, and the answer is kept.
    """
    if credentials.membership:
        return credentials
    scope = scopes.lookup(credentials.token)
    if scope is None:
        try:
            scope = await _find_and_record(credentials)
        except BrigadeError:
            # A token that already has a folder of its own needs no relay to find it.
            if not scopes.exists(credentials.scope):
                raise
    return replace(credentials, known_scope=scope)


async def _find_and_record(credentials: Credentials) -> str:
    async with RelayClient(credentials) as client:
        me = await client.call(api.ME, Empty(), attempts=2)
        if scopes.exists(credentials.scope):
            scope = credentials.scope
        else:
            earlier = scopes.lookup(me.member_id) or await _find_by_sessions(client, me)
            scope = earlier or credentials.scope
    scopes.record(me.member_id, scope)
    scopes.record(credentials.token, scope)
    return scope


async def _find_by_sessions(client: RelayClient, me: Me) -> str | None:
    """The first release kept no index, but the relay knows which sessions are this member's."""
    if me.send_only or not scopes.any_exists():
        return None
    roster = await client.call(api.ROSTER, RosterQuery(include_offline=True))
    return scopes.holding(each.session_id for each in roster.sessions if each.member == me.member)
