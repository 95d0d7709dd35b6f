"""Listing pins, lifting one, and giving a session its pins again."""

from typing import NamedTuple

from brigade_mcp.relay.services import (
    audit,
    channels,
    pages,
    pin_delivery,
    pin_ending,
    posts,
    sessions,
    traits,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.pin_delivery import EVERYONE, HAD, REPO, Pinned
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import DELIVERIES
from brigade_mcp.wire.channels import GENERAL, Channel, Subscription
from brigade_mcp.wire.errors import NotFound, Unauthorized
from brigade_mcp.wire.ids import digest, normal_id
from brigade_mcp.wire.messages import Inbox
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.pins import Pin, PinRef, Pins
from brigade_mcp.wire.sessions import AsSession

_PINS_LISTED = 100
_HIDDEN_REPOSITORY = f"{REPO}(hidden)"


class Text(NamedTuple):
    """The body of a message."""

    seq: int
    body: bytes


TEXTS = Select(Text, "messages m")

# The session that wrote a pin has no copy of it, so this reads the message alone.
PINS_AS_MAIL = Select(
    pages.StoredMail,
    "messages m JOIN members p ON p.id = m.from_member_id",
    from_member="p.name",
    from_role="p.role",
    status="'delivered'",
    member_id="p.id",
    inbox="p.id",
)


def _withheld(tx: Tx, caller: Caller, pins: list[Pinned]) -> set[int]:
    authors = {pin.seq: pin.from_member_id for pin in pins}
    return posts.withheld(tx, screen_of(tx, caller.member_id), authors)


def _may_manage(caller: Caller, pin: Pinned) -> bool:
    return caller.role == "admin" or pin.from_member_id == caller.member_id


def list_pins(tx: Tx, caller: Caller, _: Empty) -> Pins:
    pins = pin_delivery.in_force(tx, caller.team_id)
    # If some must be left out, those for everyone and the caller's own are kept first.
    pins.sort(key=lambda pin: (pin.scope != EVERYONE, pin.from_member_id != caller.member_id))
    shown = sorted(pins[:_PINS_LISTED], key=lambda pin: pin.seq)
    withheld = _withheld(tx, caller, shown)
    readable = [pin.seq for pin in shown if pin.seq not in withheld]
    bodies = {text.seq: text.body.decode() for text in TEXTS.among(tx, "WHERE seq IN", readable)}
    return Pins(
        pins=[_describe(tx, caller, pin, bodies.get(pin.seq)) for pin in shown],
        left_out=len(pins) - len(shown),
    )


def _describe(tx: Tx, caller: Caller, pin: Pinned, body: str | None) -> Pin:
    # A repository's name is a teammate's text too.
    hides_scope = body is None and pin.scope != EVERYONE
    return Pin(
        scope=_HIDDEN_REPOSITORY if hides_scope else pin.scope,
        expires_at=pin.expires_at,
        message_id=pin.message_id,
        from_member=pin.from_member,
        body=body,
        sent_at=pin.sent_at,
        seen_by=_seen_by(tx, pin) if _may_manage(caller, pin) else None,
    )


def _seen_by(tx: Tx, pin: Pinned) -> list[str]:
    return tx.texts(
        "SELECT name FROM members WHERE removed_at IS NULL AND id IN "
        f"(SELECT member_id FROM deliveries WHERE seq = ? AND status IN ({marks(HAD)})) "
        "ORDER BY name_key",
        pin.seq,
        *HAD,
    )


def unpin(tx: Batch, caller: Caller, request: PinRef) -> Empty:
    message_id = normal_id(request.message_id)
    pins = {pin.message_id: pin for pin in pin_delivery.in_force(tx, caller.team_id)}
    pin = pins.get(message_id)
    if pin is None:
        raise NotFound("No pin with that id is in force. `brigade pins` lists those that are.")
    if not _may_manage(caller, pin):
        raise Unauthorized(f"Only its author, {pin.from_member}, or an admin can lift this pin.")
    pin_ending.end(tx, pin, f"was lifted by {caller.member}")
    if pin.from_member_id != caller.member_id:
        audit.record(tx, caller, "pin.lift", f"{pin.message_id} of {pin.from_member}")
    return Empty()


def subscribe(tx: Batch, caller: Caller, request: Subscription) -> Channel:
    """Join or leave a channel. A bot that joins #general comes into the scope of its pins."""
    channel = channels.subscribe(tx, caller, request)
    if channel.name == GENERAL:
        pin_delivery.offer_to_member(tx, caller.member_id)
    return channel


def had_by_session(tx: Tx, caller: Caller, request: AsSession) -> Inbox:
    """The pins to give again to a session whose model has lost its context."""
    session = sessions.own(tx, caller, request)
    pins = pin_delivery.in_force_for(tx, session)
    copies = DELIVERIES.among(
        tx, "WHERE lane = ? AND seq IN", [pin.seq for pin in pins], session.id
    )
    had = {copy.seq for copy in copies if copy.status in HAD}
    had.update(pin.seq for pin in pins if pin.from_session_id == session.id)
    seqs = list(had - _withheld(tx, caller, pins))
    shows = traits.shown_by(request.shows)
    stored = sorted(PINS_AS_MAIL.among(tx, "WHERE m.seq IN", seqs), key=lambda row: row.seq)
    return Inbox(
        messages=[pages.as_mail(tx, row) for row in stored if traits.can_show(shows, row.traits)]
    )


def stamp(tx: Tx, caller: Caller) -> str | None:
    """A word that changes whenever the pins that the caller's sessions may be given do."""
    pins = pin_delivery.in_force(tx, caller.team_id)
    if not pins:
        return None
    withheld = _withheld(tx, caller, pins)
    return digest(*(f"{pin.message_id} {pin.seq in withheld}" for pin in pins))[:16]
