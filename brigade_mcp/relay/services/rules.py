"""Which rule answers each endpoint, and the one way in which a rule is run."""

from collections.abc import Awaitable, Callable
from typing import Any, cast

from brigade_mcp.relay.services import (
    access,
    activity,
    aliases,
    audit,
    away,
    channels,
    claims,
    control,
    edit_notes,
    edit_views,
    edits,
    history,
    inbox,
    invites,
    members,
    pins,
    search,
    sending,
    sessions,
    spreading,
    task_adding,
    task_views,
    tasks,
    timeline,
    tokens,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.interface import Store
from brigade_mcp.wire import api
from brigade_mcp.wire.activity import TIMELINE
from brigade_mcp.wire.api import Endpoint, Q, R
from brigade_mcp.wire.errors import Conflict
from brigade_mcp.wire.messages import Ack, Send
from brigade_mcp.wire.search import SearchQuery

AnyEndpoint = Endpoint[Any, Any]

_READS: dict[AnyEndpoint, Callable[[Tx, Caller, Any], Any]] = {}
_WRITES: dict[AnyEndpoint, Callable[[Batch, Caller, Any], Any]] = {}
_MAY_RETURN_REFUSAL: set[AnyEndpoint] = set()


# These let the type checker hold each rule to its endpoint's models.
def _reads(endpoint: Endpoint[Q, R], rule: Callable[[Tx, Caller, Q], R]) -> None:
    _READS[endpoint] = rule


def _writes(endpoint: Endpoint[Q, R], rule: Callable[[Batch, Caller, Q], R]) -> None:
    _WRITES[endpoint] = rule


def _writes_even_if_refused(
    endpoint: Endpoint[Q, R], rule: Callable[[Batch, Caller, Q], R | Conflict]
) -> None:
    """Raising would undo what the rule wrote, so it returns its refusal, to be raised later."""
    _WRITES[endpoint] = rule
    _MAY_RETURN_REFUSAL.add(endpoint)


_writes(api.ACK, inbox.acknowledge)
_writes(api.PRESENCE, sessions.report)
_writes(api.DEPART, sessions.depart)
_writes(api.INBOUND, control.set_inbound)
_writes(api.MUTE, control.mute)
_writes(api.RELEASE, control.release)
_writes(api.AWAY_NOTICES, away.set_notices)
_writes(api.SUBSCRIBE, pins.subscribe)
_writes(api.UNPIN, pins.unpin)
_writes(api.LEAVE, members.leave)
_writes(api.ROLE, members.set_role)
_writes(api.ALIAS, aliases.change)
_writes(api.REMOVE, members.remove)
_writes(api.INVITE, invites.create)
_writes(api.UNINVITE, invites.revoke)
_writes(api.NEW_TOKEN, tokens.create)
_writes(api.ROTATE, tokens.rotate)
_writes(api.REVOKE, tokens.revoke)
_writes(api.ADD_TASK, task_adding.add)
_writes(api.TAKE_TASK, tasks.take)
_writes(api.RELEASE_TASK, tasks.release)
_writes_even_if_refused(api.FINISH_TASK, tasks.finish)
_writes_even_if_refused(api.FAIL_TASK, tasks.fail)
_writes(api.ASSIGN_TASK, task_adding.assign)
_writes(api.CLOSE_TASK, tasks.close)
_writes(api.SHARE_EDITS, edits.share)
_writes(api.TOUCH, edit_notes.touch)
_writes(api.CLAIM, claims.claim)
_writes(api.UNCLAIM, claims.release)

_reads(api.ROSTER, sessions.roster)
_reads(api.INBOX, inbox.read)
_reads(api.HISTORY, history.history)
_reads(api.HELD, control.held)
_reads(api.CHANNELS, channels.list_channels)
_reads(api.PINS, pins.list_pins)
_reads(api.SESSION_PINS, pins.had_by_session)
_reads(api.ME, members.me)
_reads(api.WAITING, away.waiting)
_reads(api.MEMBERS, members.list_members)
_reads(api.INVITES, invites.list_invites)
_reads(api.TOKENS, tokens.list_tokens)
_reads(api.AUDIT, audit.entries)
_reads(api.ACTIVITY, activity.activity)
_reads(TIMELINE, timeline.timeline)
_reads(api.TASKS, task_views.list_tasks)
_reads(api.TASK, task_views.one_task)
_reads(api.EDITS, edit_views.differences)
_reads(api.OVERLAPS, edit_views.overlaps)
_reads(api.CLAIMS, claims.list_claims)

# The endpoints that `run` answers. The busiest come first, as routes are tried in order.
CALLS: list[AnyEndpoint] = [api.SEND, *_WRITES, *_READS, api.SEARCH]
STREAMS: list[AnyEndpoint] = [api.STREAM, api.CHANGES]
ENDPOINTS: list[AnyEndpoint] = [*CALLS, *STREAMS, api.JOIN]


def run(store: Store, endpoint: Endpoint[Q, R], caller: Caller, request: Q) -> Awaitable[R]:
    """Run an endpoint's rule, in a transaction that first checks its caller again."""
    if endpoint is api.SEND:
        # A send checks its caller itself, from what the batch has read ahead.
        draft = sending.Draft(caller, cast(Send, request))
        return cast("Awaitable[R]", spreading.send(store, draft))
    if endpoint is api.SEARCH:
        # A search takes several transactions, and checks its caller in each that reads.
        return cast("Awaitable[R]", search.search(store, caller, cast(SearchQuery, request)))

    def read(tx: Tx) -> Any:
        return _READS[endpoint](tx, access.recheck(tx, caller, endpoint.access), request)

    def write(tx: Batch) -> Any:
        return _WRITES[endpoint](tx, access.recheck(tx, caller, endpoint.access), request)

    if endpoint in _READS:
        return store.read(read)
    if endpoint is api.ACK:
        ack = cast(Ack, request)
        return store.write(write, caller.team_id, lambda tx: inbox.expect_ack(tx, caller, ack))
    if endpoint in _MAY_RETURN_REFUSAL:
        return _raising_refusal(store.write(write, caller.team_id))
    return store.write(write, caller.team_id)


async def _raising_refusal(committed: Awaitable[R | Conflict]) -> R:
    result = await committed
    if isinstance(result, Conflict):
        raise result
    return result
