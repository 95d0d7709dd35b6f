"""Which rule answers each endpoint."""

from collections.abc import Callable
from typing import Any

from brigade_mcp.relay.services import (
    audit,
    control,
    history,
    inbox,
    invites,
    members,
    sessions,
    tokens,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire import api
from brigade_mcp.wire.api import Endpoint

RULES: dict[Endpoint[Any, Any], Callable[[Tx, Caller, Any], Any]] = {
    api.ACK: inbox.acknowledge,
    api.PRESENCE: sessions.report,
    api.DEPART: sessions.depart,
    api.ROSTER: sessions.roster,
    api.INBOX: inbox.read,
    api.HISTORY: history.history,
    api.INBOUND: control.set_inbound,
    api.MUTE: control.mute,
    api.HELD: control.held,
    api.RELEASE: control.release,
    api.ME: members.me,
    api.LEAVE: members.leave,
    api.MEMBERS: members.list_members,
    api.ROLE: members.set_role,
    api.REMOVE: members.remove,
    api.INVITE: invites.create,
    api.INVITES: invites.list_invites,
    api.UNINVITE: invites.revoke,
    api.TOKENS: tokens.list_tokens,
    api.NEW_TOKEN: tokens.create,
    api.ROTATE: tokens.rotate,
    api.REVOKE: tokens.revoke,
    api.AUDIT: audit.entries,
}
CALLS: list[Endpoint[Any, Any]] = [api.SEND, *RULES]
STREAMS: list[Endpoint[Any, Any]] = [api.STREAM, api.CHANGES]
ENDPOINTS: list[Endpoint[Any, Any]] = [*CALLS, *STREAMS, api.JOIN]
