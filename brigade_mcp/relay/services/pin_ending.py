"""The end of a pin, and the notice to the sessions that had it."""

from collections.abc import Sequence

from brigade_mcp.relay.services import board, deliveries, pin_delivery, traits
from brigade_mcp.relay.services.board import Reader
from brigade_mcp.relay.services.deliveries import Copy
from brigade_mcp.relay.services.directory import TERMINAL
from brigade_mcp.relay.services.pin_delivery import HAD, PINNED, Pinned
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import MessageRow
from brigade_mcp.relay.store.views import PARTIES
from brigade_mcp.wire.ids import new_id
from brigade_mcp.wire.limits import Limits

_RELAY = "relay"
_ENDED_UNSEEN = "the pin ended before that session was given it"


def end(tx: Batch, pin: Pinned, how: str) -> None:
    """End a pin. `how` completes the sentence "The pin …", and may hold no teammate's text."""
    tx.run("UPDATE pins SET ended_at = ? WHERE seq = ?", tx.now, pin.seq)
    board.withdraw(tx, deliveries.waiting(tx, "d.seq = ?", pin.seq), reason=_ENDED_UNSEEN)
    # A closed session is told too, as it may be resumed. A script's single run will not be.
    had_it = PARTIES.all(
        tx,
        "WHERE s.id IN (SELECT CAST(? AS TEXT) UNION ALL "
        f"SELECT inbox FROM deliveries WHERE seq = ? AND status IN ({marks(HAD)})) "
        "AND s.delivery <> ? AND (s.one_shot = 0 OR s.lease_until > ?)",
        pin.from_session_id,
        pin.seq,
        *HAD,
        TERMINAL,
        tx.now,
    )
    _notify(tx, pin, how, [Reader(inbox=party.id, member_id=party.member_id) for party in had_it])
    pin_delivery.announce(tx, pin.team_id)


def _notify(tx: Batch, pin: Pinned, how: str, readers: list[Reader]) -> None:
    """A notice passes every control, so it quotes neither the pin nor its repository's name."""
    if not readers:
        return
    body = f"The pin {pin.message_id} by {pin.from_member} {how}. It no longer applies."
    notice = MessageRow(
        seq=tx.next_seq(),
        id=new_id("msg"),
        from_session_id=_RELAY,
        from_member_id=pin.from_member_id,
        from_name=_RELAY,
        address=pin.message_id,
        kind="notice",
        wake=0,
        for_person=0,
        reply_to=pin.message_id,
        thread_id=None,
        created_at=tx.now,
        fingerprint=0,
        echo=0,
        summary=None,
        body=body.encode(),
        traits=traits.PIN,
    )
    tx.add_message(notice)
    board.give(tx, notice.seq, readers)


def notify_late_readers(tx: Batch, copies: Sequence[Copy]) -> None:
    """Tell a session that reports having had a pin only after that pin has ended.

    `copies` are those that it has just acknowledged, as they were before.
    """
    for copy in copies:
        if copy.traits & traits.PIN and copy.stage is None and copy.status not in HAD:
            pin = PINNED.one(tx, "WHERE n.seq = ? AND n.ended_at IS NOT NULL", copy.seq)
            if pin:
                _notify(tx, pin, "has ended", [Reader(inbox=copy.inbox, member_id=copy.member_id)])


def teams_with_expired_pins(tx: Tx, limits: Limits) -> list[str]:
    return tx.texts(
        "SELECT DISTINCT team_id FROM pins WHERE ended_at IS NULL AND expires_at <= ?", tx.now
    )


def expire(tx: Batch, limits: Limits, team_id: str) -> None:
    expired = PINNED.all(
        tx, "WHERE n.team_id = ? AND n.ended_at IS NULL AND n.expires_at <= ?", team_id, tx.now
    )
    for pin in expired:
        end(tx, pin, "has expired")


def end_for_member(tx: Batch, team_id: str, member_id: str) -> None:
    """Lift a removed member's pins, so that their words reach no more sessions."""
    for pin in pin_delivery.in_force(tx, team_id):
        if pin.from_member_id == member_id:
            end(tx, pin, "was lifted, as its author has left the team")
