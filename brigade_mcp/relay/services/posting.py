"""Sending a post or a pin."""

from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import (
    channels,
    files,
    online,
    pin_delivery,
    posts,
    receipts,
    replies,
    repositories,
    screening,
    spreads,
    traits,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.history import Envelope
from brigade_mcp.relay.services.names import check_length, quoted
from brigade_mcp.relay.services.outgoing import Outgoing
from brigade_mcp.relay.services.pin_delivery import EVERYONE, REPO
from brigade_mcp.relay.services.spreads import Spreading
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.channel_tables import PINS, POSTS, PinRow, PostRow
from brigade_mcp.relay.store.tables import MessageRow
from brigade_mcp.wire.channels import GENERAL
from brigade_mcp.wire.errors import InvalidInput, NotFound, RateLimited
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Send, Sent
from brigade_mcp.wire.text import fold


class _Destination(NamedTuple):
    # It is `#name` or `repo:name`, folded.
    address: str
    channel: str | None


def is_channel(tx: Tx, team_id: str, address: str) -> bool:
    """Whether an address means a channel, which may not exist.

    A session may be named after a ticket, such as `#123`. It keeps that address unless a channel
    has the same name.
    """
    to = fold(address)
    if not to.startswith("#"):
        return False
    if channels.exists(tx, team_id, channels.name_in(to)):
        return True
    return all(fold(party.name) != to for party in online.in_team(tx, team_id))


def send(tx: Batch, outgoing: Outgoing, address: str, parent: Envelope | None) -> Sent | Spreading:
    """Store a post or a pin. Give out its copies, or list them for later if they are many."""
    caller = outgoing.caller
    request = outgoing.request
    _check_is_note(request)
    if request.pin_seconds:
        destination = _pin_destination(tx, caller, address)
        _check_pin(tx, caller, request, destination.address)
    else:
        channel = channels.channel_named(tx, caller, address)
        destination = _Destination(address=f"#{channel}", channel=channel)
    duplicate_hash = outgoing.duplicate_hash(destination.address)
    windows = outgoing.check(tx, duplicate_hash)

    its_traits = traits.POST if destination.channel else 0
    if request.pin_seconds:
        its_traits |= traits.PIN
    message = outgoing.store(
        tx,
        windows=windows,
        duplicate_hash=duplicate_hash,
        address=destination.address,
        parent=parent,
        more_traits=its_traits,
        may_wake=False,
    )
    if destination.channel:
        post = PostRow(
            seq=message.seq, team_id=caller.team_id, channel=destination.channel, created_at=tx.now
        )
        POSTS.insert(tx, post)
    if request.pin_seconds:
        pin = PinRow(
            seq=message.seq,
            team_id=caller.team_id,
            scope=destination.address,
            expires_at=tx.now + request.pin_seconds,
        )
        PINS.insert(tx, pin)
        pin_delivery.announce(tx, caller.team_id)
        recipients = pin_delivery.sessions_for(tx, pin, message)
    else:
        recipients = posts.members_for(tx, caller, channel)
    if parent and not request.keep_unread:
        replies.mark_answered(tx, caller, outgoing.sender, parent)
    # A few copies wait their turn too, as a channel's posts must reach an inbox in their order.
    if spreads.is_large(recipients) or (recipients and spreads.oldest(tx, caller.team_id)):
        return spreads.plan(tx, caller.team_id, message, recipients, prompted=False)
    give(tx, caller.limits, message, recipients)
    return receipt(tx, caller, message.seq)


def give(tx: Batch, limits: Limits, message: MessageRow, recipients: Sequence[str]) -> None:
    """Give a pin to these sessions, or a post to these members."""
    if not recipients:
        return
    if message.traits & traits.PIN:
        pin_delivery.give(tx, message, recipients)
    else:
        posts.give(tx, limits, message, recipients)


def find(tx: Tx, message_id: str) -> int | None:
    """The number of the post or the pin with this id. None for any other message."""
    seqs = tx.numbers(
        f"SELECT seq FROM messages WHERE id = ? AND (traits & {traits.POST | traits.PIN}) <> 0",
        message_id,
    )
    return seqs[0] if seqs else None


def receipt(tx: Tx, caller: Caller, seq: int) -> Sent:
    """The receipt of a post or a pin, which names only its first few recipients."""
    (message_id,) = tx.texts("SELECT id FROM messages WHERE seq = ?", seq)
    count = tx.number("SELECT count(*) FROM deliveries WHERE seq = ?", seq)
    copies = receipts.RECEIPTS.all(
        tx, "WHERE d.seq = ? ORDER BY p.name_key, d.lane LIMIT ?", seq, posts.RECIPIENTS_SHOWN
    )
    screen = screening.screen_of(tx, caller.member_id)
    return Sent(
        message_id=message_id,
        recipients=[receipts.as_recipient(tx, copy, screen, caller.limits) for copy in copies],
        recipients_left_out=count - len(copies),
        files=files.of_messages(tx, [seq]).get(seq, []),
        channel=posts.channels_of(tx, [seq]).get(seq),
        pin=pin_delivery.mark_of(tx, seq),
    )


def _check_is_note(request: Send) -> None:
    what = "A pin" if request.pin_seconds else "A post to a channel"
    if request.kind != "message":
        raise InvalidInput(
            f"{what} wakes no model, so nothing would answer a {request.kind}. "
            "Send it as a message, or ask a member or a repo: instead."
        )
    if request.for_person:
        raise InvalidInput(
            f"{what} notifies nobody, so it cannot be for_person. "
            "Send it without, or name the people, as in @bob,@carol."
        )


def _pin_destination(tx: Tx, caller: Caller, address: str) -> _Destination:
    to = fold(address)
    if to == EVERYONE:
        return _Destination(address=EVERYONE, channel=GENERAL)
    if not to.startswith(REPO):
        raise InvalidInput(f"A pin goes to #general or to repo:NAME, not to {quoted(address)}.")
    repo = to.removeprefix(REPO).strip()
    if not repositories.is_known(tx, caller.team_id, repo):
        raise NotFound(
            f"The team has had no session in {quoted(address)}, so nothing was pinned. "
            "Check the name, or open a session there first."
        )
    return _Destination(address=REPO + repo, channel=None)


def _check_pin(tx: Tx, caller: Caller, request: Send, scope: str) -> None:
    limits = caller.limits
    check_length("pin", request.body, limits.pin_chars, "pin_chars")
    if request.pin_seconds and request.pin_seconds > limits.pin_seconds:
        raise InvalidInput(
            f"The pin would last {request.pin_seconds} s; the limit is {limits.pin_seconds} s "
            "(pin_seconds). Pin it for less."
        )
    if len(pin_delivery.in_force(tx, caller.team_id, [scope])) >= limits.pins_per_scope:
        raise RateLimited(
            f"{quoted(scope)} has {limits.pins_per_scope} pins in force (pins_per_scope). "
            "Lift one with `brigade unpin`; `brigade pins` lists them."
        )
