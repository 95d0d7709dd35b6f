"""Where a reply goes, and what it says of the message before it."""

from brigade_mcp.relay.services import deliveries, history, repositories, task_threads, traits
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.history import Envelope
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import DELIVERIES
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.ids import normal_id, terminal_id
from brigade_mcp.wire.messages import Send

_ON_A_BOARD = traits.POST | traits.PIN


def address_of(tx: Tx, caller: Caller, sender: str, request: Send, parent: Envelope | None) -> str:
    """The address that a send means, where it gives none or gives a message's id."""
    to = request.to
    if to and request.reply_all and parent and parent.traits & _ON_A_BOARD:
        if normal_id(to) not in (parent.id, parent.from_session_id, normal_id(parent.address)):
            raise InvalidInput("reply_all on a post goes to its channel, so name no recipient.")
        return parent.address
    if to and normal_id(to).startswith("msg_"):
        parent = history.readable(tx, caller, to)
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
    copies = DELIVERIES.all(tx, "WHERE seq = ? LIMIT 2", parent.seq)
    if len(copies) == 1:
        inbox = copies[0].inbox
        if inbox != copies[0].member_id and not repositories.is_inbox(inbox):
            return inbox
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
    copies = deliveries.COPIES.all(
        tx,
        "WHERE d.seq = ? AND d.member_id = ? AND d.sender <> ? "
        "AND (d.status = 'delivered' OR (d.inbox = ? AND d.stage = 'ready'))",
        parent.seq,
        caller.member_id,
        sender,
        sender,
    )
    own = [copy for copy in copies if copy.inbox == sender]
    deliveries.mark(tx, own or copies, stage=None, status="answered")
