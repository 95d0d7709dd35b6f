"""What a member lets in. It is applied here, so held or refused mail never reaches a session at all."""

from brigade_mcp.relay.services import deliveries
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import member_named, quoted
from brigade_mcp.relay.services.sending import HELD, REFUSED
from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.wire.errors import InvalidInput, NotFound
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import Changed, Inbound, Inbox, Mute, Release
from brigade_mcp.wire.model import Empty


def _on_its_way(tx: Tx, caller: Caller) -> list[Row]:
    rows = deliveries.waiting_for_member(tx, caller.member_id)
    return [
        row
        for row in rows
        if row["kind"] in deliveries.SPOKEN
        and row["stage"] == "ready"
        and row["status"] != "posted"
    ]


def set_inbound(tx: Tx, caller: Caller, request: Inbound) -> Empty:
    """Also applies to mail that is on its way. What is already held stays held until it is released."""
    if not tx.run(
        "UPDATE members SET inbound = ? WHERE id = ? AND inbound <> ?",
        request.policy,
        caller.member_id,
        request.policy,
    ):
        return Empty()
    if request.policy == "hold":
        deliveries.mark(tx, _on_its_way(tx, caller), "held", "held", HELD)
    elif request.policy == "refuse":
        deliveries.give_up(tx, _on_its_way(tx, caller), "refused", REFUSED)
    return Empty()


def mute(tx: Tx, caller: Caller, request: Mute) -> Empty:
    other = member_named(tx, caller.team_id, request.member)["id"]
    if other == caller.member_id:
        raise InvalidInput("You cannot mute yourself. `brigade inbound refuse` stops all mail.")
    tx.run("DELETE FROM mutes WHERE member_id = ? AND muted_id = ?", caller.member_id, other)
    if request.muted:
        tx.insert("mutes", member_id=caller.member_id, muted_id=other)
        theirs = [row for row in _on_its_way(tx, caller) if row["from_member_id"] == other]
        deliveries.give_up(tx, theirs, "refused", REFUSED)
    return Empty()


def held(tx: Tx, caller: Caller, _: Empty) -> Inbox:
    condition, *values = deliveries.inboxes_of(caller.member_id)
    rows = tx.all(f"{deliveries.MAIL} AND d.stage = 'held' AND {condition} ORDER BY d.seq", *values)
    return Inbox(messages=list({row[0]: deliveries.as_mail(row) for row in rows}.values()))


def release(tx: Tx, caller: Caller, request: Release) -> Changed:
    rows = [
        row for row in deliveries.waiting_for_member(tx, caller.member_id) if row["stage"] == "held"
    ]
    if request.message_ids is not None:
        wanted = set(map(normal_id, request.message_ids))
        if unknown := wanted - {row["id"] for row in rows}:
            raise NotFound(
                f"You hold no message {quoted(min(unknown))}. `brigade inbox --held` shows what you hold."
            )
        rows = [row for row in rows if row["id"] in wanted]
    deliveries.mark(tx, rows, "ready", "accepted")
    return Changed(count=len({row["id"] for row in rows}))
