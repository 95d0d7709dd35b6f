"""What became of each copy of a message, and why, as its sender is told."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import browser_mail, online, repositories, traits
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import TERMINAL
from brigade_mcp.relay.services.screening import Screen, screen_of
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire import reasons
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Recipient
from brigade_mcp.wire.text import fold

_FINISHED = ("answered", "refused", "expired")


class Receipt(NamedTuple):
    """A copy of a message, with the session that has it. That is absent for a member's inbox."""

    seq: int
    inbox: str
    member_id: str
    member: str
    repo: str | None
    status: str
    reason: str | None
    created_at: float
    message_id: str
    from_member_id: str
    wake: int
    for_person: int
    traits: int
    team_id: str
    name: str | None
    busy: int | None
    blocked: str | None
    delivery: str | None
    lease_until: float | None
    shows: int | None


RECEIPTS = Select(
    Receipt,
    "deliveries d JOIN messages m ON m.seq = d.seq JOIN members p ON p.id = d.member_id "
    "LEFT JOIN sessions s ON s.id = d.inbox",
    member="CASE WHEN substr(d.inbox, 1, 5) = 'repo:' THEN 'repo:' || d.repo ELSE p.name END",
    message_id="m.id",
    from_member_id="m.from_member_id",
    wake="m.wake",
    for_person="m.for_person",
    traits="m.traits",
    team_id="p.team_id",
    shows="s.shows",
    name="s.name",
    busy="s.busy",
    blocked="s.blocked",
    delivery="s.delivery",
    lease_until="s.lease_until",
)


def of_messages(
    tx: Tx, seqs: Sequence[int], member_id: str | None = None
) -> dict[int, list[Receipt]]:
    """The copies of each of these messages, or only those that one member has."""
    if member_id is None:
        found = RECEIPTS.among(tx, "WHERE d.seq IN", seqs)
    else:
        found = RECEIPTS.among(tx, "WHERE d.member_id = ? AND d.seq IN", seqs, member_id)
    receipts: dict[int, list[Receipt]] = {seq: [] for seq in seqs}
    for receipt in found:
        receipts[receipt.seq].append(receipt)
    return receipts


def first_of(tx: Tx, seq: int, count: int) -> list[Receipt]:
    return RECEIPTS.all(tx, "WHERE d.seq = ? ORDER BY d.lane LIMIT ?", seq, count)


def count_by_status(tx: Tx, seq: int) -> Counter[str]:
    rows = tx.all("SELECT status, count(*) FROM deliveries WHERE seq = ? GROUP BY status", seq)
    return Counter(dict(rows))


def recipients_of(tx: Tx, caller: Caller, message_id: str) -> list[Recipient]:
    screen = screen_of(tx, caller.member_id)
    receipts = RECEIPTS.all(tx, "WHERE m.id = ? ORDER BY p.name_key, d.lane", message_id)
    return [as_recipient(tx, receipt, screen, caller.limits) for receipt in receipts]


def _awaits_session(receipt: Receipt) -> bool:
    return receipt.inbox == receipt.member_id or repositories.is_inbox(receipt.inbox)


def _is_showable(receipt: Receipt) -> bool:
    return traits.can_show(receipt.shows or 0, receipt.traits)


def as_recipient(tx: Tx, receipt: Receipt, screen: Screen, limits: Limits) -> Recipient:
    session_id = None if _awaits_session(receipt) else receipt.inbox
    state = online.state(tx, receipt.lease_until, receipt.busy)
    may_answer = state != "offline" and receipt.status not in _FINISHED
    return Recipient(
        session_id=session_id,
        member=receipt.member,
        name=session_id if screen.hides(receipt.member_id) else receipt.name,
        state=state,
        status=receipt.status,
        reason=reason_of(tx, receipt, limits),
        blocked=reasons.blocked(receipt.blocked) if may_answer else None,
    )


def reason_of(tx: Tx, receipt: Receipt, limits: Limits) -> str | None:
    """The recorded reason, or for mail that waits, the one that the relay can see."""
    if receipt.status != "accepted":
        return receipt.reason
    # Mail that was stamped while the clock was ahead counts as old too.
    is_stuck = abs(tx.now - receipt.created_at) >= limits.stuck_seconds
    awaits_repository = receipt.repo is not None and _awaits_session(receipt)
    if receipt.reason or is_stuck or awaits_repository or not _is_showable(receipt):
        return why_waiting(tx, receipt)
    return None


def why_waiting(tx: Tx, receipt: Receipt) -> str:
    """Why an accepted copy has not been handed over. The first cause that holds is the one told."""
    is_members_own = receipt.delivery == TERMINAL or receipt.inbox == receipt.member_id
    if is_members_own and browser_mail.has_only_browsers(tx, receipt.member_id):
        return reasons.ONLY_A_BROWSER
    if receipt.delivery == TERMINAL and not _is_showable(receipt):
        return reasons.UPGRADE_TERMINAL
    if receipt.for_person:
        return reasons.FOR_PERSON
    if _awaits_session(receipt):
        return _why_no_session(tx, receipt)
    if receipt.delivery == TERMINAL:
        return reasons.AT_TERMINAL
    if online.state(tx, receipt.lease_until, receipt.busy) == "offline":
        return reasons.OFFLINE_IN_REPOSITORY if receipt.repo else reasons.OFFLINE
    if not _is_showable(receipt):
        return reasons.UPGRADE
    if receipt.reason:
        return receipt.reason
    if receipt.blocked:
        return f"that session is {reasons.blocked(receipt.blocked)}"
    if receipt.delivery == "inbox":
        return reasons.NOT_PUSHED
    if not receipt.wake:
        return reasons.NOTE
    if receipt.busy:
        return reasons.BUSY
    if receipt.delivery == "hooks":
        return reasons.NOT_WOKEN
    return reasons.NOT_TAKEN


def _why_no_session(tx: Tx, receipt: Receipt) -> str:
    for_anyone = repositories.is_inbox(receipt.inbox)
    if not _is_showable(receipt):
        if for_anyone:
            sessions = online.in_team(tx, receipt.team_id)
        else:
            sessions = online.of_member(tx, receipt.member_id)
        for session in sessions:
            is_there = receipt.repo is None or fold(session.repo or "") == receipt.repo
            if is_there and not traits.can_show(session.shows, receipt.traits):
                return reasons.UPGRADE
    if for_anyone:
        return reasons.NO_SESSION_IN_REPOSITORY
    return reasons.MEMBER_NOT_IN_REPOSITORY if receipt.repo else reasons.NO_SESSION
