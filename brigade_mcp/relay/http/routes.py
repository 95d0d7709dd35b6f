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
from brigade_mcp.wire.api import Endpoint, Q, R

Rule = Callable[[Tx, Caller, Any], Any]


def _bind(
    endpoint: Endpoint[Q, R], rule: Callable[[Tx, Caller, Q], R]
) -> tuple[Endpoint[Any, Any], Rule]:
    """Only there so that the type checker holds each rule to its endpoint's models."""
    return endpoint, rule


# Routes are tried in this order, so the busiest come first.
RULES = [
    _bind(api.ACK, inbox.acknowledge),
    _bind(api.PRESENCE, sessions.report),
    _bind(api.DEPART, sessions.depart),
    _bind(api.ROSTER, sessions.roster),
    _bind(api.INBOX, inbox.read),
    _bind(api.HISTORY, history.history),
    _bind(api.INBOUND, control.set_inbound),
    _bind(api.MUTE, control.mute),
    _bind(api.HELD, control.held),
    _bind(api.RELEASE, control.release),
    _bind(api.ME, members.me),
    _bind(api.LEAVE, members.leave),
    _bind(api.MEMBERS, members.list_members),
    _bind(api.ROLE, members.set_role),
    _bind(api.REMOVE, members.remove),
    _bind(api.INVITE, invites.create),
    _bind(api.INVITES, invites.list_invites),
    _bind(api.UNINVITE, invites.revoke),
    _bind(api.TOKENS, tokens.list_tokens),
    _bind(api.NEW_TOKEN, tokens.create),
    _bind(api.ROTATE, tokens.rotate),
    _bind(api.REVOKE, tokens.revoke),
    _bind(api.AUDIT, audit.entries),
]
STREAMS: list[Endpoint[Any, Any]] = [api.STREAM, api.CHANGES]
ENDPOINTS: list[Endpoint[Any, Any]] = [
    api.SEND,
    *(endpoint for endpoint, _ in RULES),
    *STREAMS,
    api.JOIN,
]
