"""What a member lets in. It is applied here, so held or refused mail never reaches a session."""

from brigade_mcp.relay.services import (
    board,
    deliveries,
    forwarding,
    pages,
    pin_delivery,
    pin_ending,
    task_offers,
    topics,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import COPIES, IN_MEMBERS_INBOXES, WRITTEN, Copy
from brigade_mcp.relay.services.directory import member_named
from brigade_mcp.relay.services.names import quoted
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import MUTES, MuteRow
from brigade_mcp.wire import reasons
from brigade_mcp.wire.errors import InvalidInput, NotFound
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import Changed, HeldQuery, Inbound, Inbox, Mute, Release
from brigade_mcp.wire.model import Empty


def set_inbound(tx: Batch, caller: Caller, request: Inbound) -> Empty:
    """This also applies to mail that is on its way. `accept` leaves held mail held."""
    changed = tx.run(
        "UPDATE members SET inbound = ? WHERE id = ? AND inbound <> ?",
        request.policy,
        caller.member_id,
        request.policy,
    )
    if not changed:
        return Empty()
    if request.policy == "hold":
        on_its_way = [
            copy
            for copy in _unread(tx, caller)
            if copy.stage == "ready" and copy.status != "posted"
        ]
        deliveries.mark(tx, on_its_way, stage="held", status="held", reason=reasons.HELD)
    _apply_controls(tx, caller)
    return Empty()


def mute(tx: Batch, caller: Caller, request: Mute) -> Empty:
    other = member_named(tx, caller.team_id, request.member)
    if other.id == caller.member_id:
        raise InvalidInput("You cannot mute yourself. `brigade inbound refuse` stops all mail.")
    tx.run("DELETE FROM mutes WHERE member_id = ? AND muted_id = ?", caller.member_id, other.id)
    if request.muted:
        MUTES.insert(tx, MuteRow(member_id=caller.member_id, muted_id=other.id))
    _apply_controls(tx, caller)
    return Empty()


def _unread(tx: Tx, caller: Caller) -> list[Copy]:
    copies = deliveries.waiting_for_member(tx, caller.member_id)
    return [copy for copy in copies if copy.kind in WRITTEN]


def _apply_controls(tx: Batch, caller: Caller) -> None:
    _refuse_unwanted(tx, caller)
    pin_delivery.offer_to_member(tx, caller.member_id)
    # The caller's sessions may now take a repository's mail that had nowhere to go.
    forwarding.retry(tx, caller.team_id)
    task_offers.refresh(tx, caller.team_id)
    # What the caller's roster shows depends on their controls too.
    tx.wake(topics.traffic(caller.member_id))


def _refuse_unwanted(tx: Batch, caller: Caller) -> None:
    """Refuse the waiting mail, held or not, that the caller's controls would not let in now."""
    screen = screen_of(tx, caller.member_id)
    unwanted = [
        copy
        for copy in _unread(tx, caller)
        if screen.inbound == "refuse" or copy.from_member_id in screen.muted
    ]
    deliveries.give_up(tx, unwanted, status="refused", reason=reasons.REFUSED)


def held(tx: Tx, caller: Caller, query: HeldQuery) -> Inbox:
    return pages.page(
        tx,
        query.after,
        caller.limits.page_bytes,
        f"d.stage = 'held' AND {IN_MEMBERS_INBOXES}",
        caller.member_id,
        caller.member_id,
    )


def release(tx: Batch, caller: Caller, request: Release) -> Changed:
    """Let held mail in, or discard it."""
    # Brigade 0.1 kept mail on hold through a mute or a refusal, and some may still be there.
    _refuse_unwanted(tx, caller)
    pin_ending.expire(tx, caller.limits, caller.team_id)
    copies = [copy for copy in _unread(tx, caller) if copy.stage == "held"]
    if request.message_ids is not None:
        wanted = {normal_id(message_id) for message_id in request.message_ids}
        _check_refused(tx, caller, wanted - {copy.message_id for copy in copies})
        copies = [copy for copy in copies if copy.message_id in wanted]
    board.record_review(tx, copies, released=not request.discard)
    if request.discard:
        deliveries.give_up(tx, copies, status="refused", reason=reasons.DISCARDED)
    else:
        deliveries.mark(tx, copies, stage="ready", status="accepted")
        forwarding.retry(tx, caller.team_id)
    return Changed(count=len({copy.message_id for copy in copies}))


def _check_refused(tx: Tx, caller: Caller, not_held: set[str]) -> None:
    """Naming mail that a mute has refused, or a post or pin that was withdrawn, is no mistake."""
    refused = COPIES.among(
        tx,
        "WHERE d.member_id = ? "
        "AND (d.status = 'refused' OR (d.status = 'expired' AND d.sender = ?)) AND m.id IN",
        list(not_held),
        caller.member_id,
        deliveries.BOARD,
    )
    unknown = not_held - {copy.message_id for copy in refused}
    if unknown:
        raise NotFound(
            f"You hold no message {quoted(min(unknown))}. "
            "`brigade inbox --held` shows what you hold."
        )
