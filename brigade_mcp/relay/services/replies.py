"""Where a reply goes, and what it says of the message before it."""

from collections.abc import Iterator
from typing import NamedTuple

from brigade_mcp.relay.services import deliveries, history, repositories, task_threads, traits
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.history import ENVELOPES, Envelope
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.lookup import Lookup, first
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.ids import normal_id, terminal_id
from brigade_mcp.wire.messages import Send

_ON_A_BOARD = traits.POST | traits.PIN


class Place(NamedTuple):
    """Where a copy of a message is now."""

    seq: int
    inbox: str
    member_id: str


PLACES = Select(Place, "deliveries d")

_ENVELOPE: Lookup[str, Envelope | None] = Lookup(ENVELOPES, "WHERE id IN ({id})", first, about=str)
_ONLY_COPY: Lookup[int, Place | None] = Lookup(
    PLACES,
    "WHERE d.seq IN ({seq}) AND NOT EXISTS "
    "(SELECT 1 FROM deliveries other WHERE other.seq = d.seq AND other.lane <> d.lane)",
    first,
    about=int,
)


def prefetch(tx: Batch, caller: Caller, sender: str, message_id: str) -> Iterator[None]:
    """Say, step by step, what a reply to this message will read of it."""
    message_id = normal_id(message_id)
    _ENVELOPE.expect(tx, message_id)
    deliveries.expect_of_member(tx, caller.member_id, [message_id])
    yield
    parent = _ENVELOPE.get(tx, message_id)
    if parent and parent.from_session_id == sender:
        _ONLY_COPY.expect(tx, parent.seq)
        yield


def parent_of(tx: Batch, caller: Caller, message_id: str) -> Envelope:
    """What `history.readable` gives. For the caller's own mail, sends share the reads."""
    parent = _ENVELOPE.get(tx, normal_id(message_id))
    member_id = caller.member_id
    if parent and (
        parent.from_member_id == member_id or deliveries.of_member(tx, member_id, parent.id)
    ):
        return parent
    return history.readable(tx, caller, message_id)


def address_of(
    tx: Batch, caller: Caller, sender: str, request: Send, parent: Envelope | None
) -> str:
    """The address that a send means, where it gives none or gives a message's id."""
    to = request.to
    if to and request.reply_all and parent and parent.traits & _ON_A_BOARD:
        if normal_id(to) not in (parent.id, parent.from_session_id, normal_id(parent.address)):
            raise InvalidInput("reply_all on a post goes to its channel, so name no recipient.")
        return parent.address
    if to and normal_id(to).startswith("msg_"):
        parent = parent_of(tx, caller, to)
    elif to:
        return to
    if parent is None:
        raise InvalidInput(
            "Name a recipient: a session id, @member, repo:NAME or @all. Or give reply_to."
        )
    if parent.kind == "notice":
        raise InvalidInput(
            "That is a notice from the relay, which takes no reply. Name a recipient."
        )
    if parent.traits & traits.TASK_ROOT:
        addresses = task_threads.addresses(tx, caller, sender, parent)
        if not addresses:
            raise InvalidInput(task_threads.NOBODY)
        return addresses[0]
    is_own = parent.from_session_id == sender
    if parent.traits & _ON_A_BOARD and (is_own or request.reply_all):
        return parent.address
    if not is_own:
        return parent.from_session_id
    # A follow-up to one's own message goes where that message went.
    copy = _ONLY_COPY.get(tx, parent.seq)
    if copy and copy.inbox != copy.member_id and not repositories.is_inbox(copy.inbox):
        return copy.inbox
    return parent.address


def check_pong(request: Send, parent: Envelope | None) -> None:
    if not (parent and parent.kind == "ping" and request.idempotency_key == parent.id):
        raise InvalidInput(
            "A pong answers one ping, and takes that ping's id as its idempotency key."
        )


def mark_answered(tx: Batch, caller: Caller, sender: str, parent: Envelope) -> None:
    """A reply shows that its own session has read the message, but not that any other has."""
    session = tx.party(sender)
    is_agent = sender != terminal_id(caller.member_id)
    if session and is_agent and not traits.can_show(session.shows, parent.traits):
        return
    copies = [
        copy
        for copy in deliveries.of_member(tx, caller.member_id, parent.id)
        if copy.sender != sender
        and (copy.status == "delivered" or (copy.inbox == sender and copy.stage == "ready"))
    ]
    own = [copy for copy in copies if copy.inbox == sender]
    deliveries.mark(tx, own or copies, stage=None, status="answered")
