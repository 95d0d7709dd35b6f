"""Accepting a message."""

from typing import NamedTuple

from brigade_mcp.relay.services import deliveries, guards, history, sessions
from brigade_mcp.relay.services.addressing import Target, resolve
from brigade_mcp.relay.services.context import Caller, check_length, traffic_topic
from brigade_mcp.relay.services.deliveries import SPOKEN
from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.wire import ids
from brigade_mcp.wire.errors import Conflict, InvalidInput, LoopDetected, RateLimited, TooLarge, Unavailable
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Recipient, Send, Sent

HELD = "the recipient holds incoming mail for review"
REFUSED = "the recipient does not accept this mail"
_SENDER = (
    "SELECT s.team_id, s.member_id, s.name, s.window_at, s.window_sends, m.window_at AS member_window_at, "
    "m.window_sends AS member_window_sends, (SELECT fingerprint FROM messages WHERE id = ?) AS earlier "
    "FROM sessions s JOIN members m ON m.id = s.member_id WHERE s.id = ?"
)


class _Verdict(NamedTuple):
    target: Target
    status: str
    reason: str | None = None
    turn: int = 0


def _hash(*parts: str) -> int:
    return int(ids.digest(*parts)[:15], 16)


def _check_text(request: Send, limits: Limits) -> None:
    if (size := len(request.body.encode())) > limits.body_bytes:
        raise TooLarge(f"The body has {size} bytes; the limit is {limits.body_bytes} (body_bytes). Send less.")
    if request.body.isspace():
        raise InvalidInput("The body is blank. Say something.")
    check_length("summary", request.summary, limits.summary_chars, "summary_chars")


def send(tx: Tx, caller: Caller, request: Send) -> Sent:
    limits, sender = caller.limits, request.from_session_id or ids.terminal_id(caller.member_id)
    _check_text(request, limits)
    message_id = ids.message_id(sender, request.idempotency_key)
    session = sessions.check_owner(caller, tx.one(_SENDER, message_id, sender))
    fingerprint = _hash(repr((request.to, request.summary, request.reply_to, request.kind, request.wake)), request.body)
    if session["earlier"] is not None:
        if session["earlier"] != fingerprint:
            raise Conflict("This idempotency key was already used for another message. Use a new key.")
        return Sent(message_id=message_id, recipients=history.recipients_of(tx, message_id))

    parent = history.readable(tx, caller, request.reply_to) if request.reply_to else None
    address = request.to or _reply_address(tx, sender, parent)
    if ids.normal_id(address).startswith("msg_"):
        address = _reply_address(tx, sender, history.readable(tx, caller, address))
    targets = resolve(tx, caller, sender, address)
    if request.kind == "pong" and not (parent and parent["kind"] == "ping" and request.idempotency_key == parent["id"]):
        raise InvalidInput("A pong answers one ping, and takes that ping's id as its idempotency key.")
    echo = _hash(repr((targets[0].inbox if len(targets) == 1 else "", parent and parent["id"])), request.body)
    if request.kind in SPOKEN:
        guards.check_echo(tx, limits, sender, echo)
    windows = None if request.kind == "pong" else _count(tx, limits, session)
    verdicts = [_judge(tx, caller, sender, request, target, alone=len(targets) == 1) for target in targets]

    message = deliveries.Message(
        *(message_id, sender, caller.member_id, session["name"], address, request.kind, int(request.wake)),
        body=request.body.encode(),
        summary=request.summary.encode() if request.summary else None,
        reply_to=parent and parent["id"],
        thread_id=parent and (parent["thread_id"] or parent["id"]),
        fingerprint=fingerprint,
        echo=echo,
    )
    _deliver(tx, caller, request, deliveries.store(tx, message), sender, verdicts)
    if windows:
        tx.run(
            "UPDATE sessions SET window_at = ?, window_sends = ?, active_at = ? WHERE id = ?",
            *windows[0],
            tx.now,
            sender,
        )
        tx.run("UPDATE members SET window_at = ?, window_sends = ? WHERE id = ?", *windows[1], caller.member_id)
    if parent:
        _mark_answered(tx, caller, sender, parent)
    tx.wake(traffic_topic(caller.member_id))
    recipients = [
        Recipient(session_id=to.session_id, member=to.member, name=to.name, state=to.state, status=status, reason=why)
        for to, status, why, _ in verdicts
    ]
    return Sent(message_id=message_id, recipients=recipients)


def _count(tx: Tx, limits: Limits, session: Row) -> tuple[tuple[float, int], tuple[float, int]]:
    own, member = (session[3], session[4]), (session[5], session[6])
    return (
        guards.count_send(tx, *own, limits.session_sends_per_minute, "session_sends_per_minute"),
        guards.count_send(tx, *member, limits.member_sends_per_minute, "member_sends_per_minute"),
    )


def _reply_address(tx: Tx, sender: str, parent: Row | None) -> str:
    if parent is None:
        raise InvalidInput("Name a recipient: a session id, @member, repo:NAME or @all. Or give reply_to.")
    if parent["kind"] == "notice":
        raise InvalidInput("That is a notice from the relay, which takes no reply. Name a recipient.")
    if parent["from_session_id"] != sender:
        return str(parent["from_session_id"])
    first, *rest = history.recipients_of(tx, parent["id"])  # a follow-up goes where the message itself went
    return first.session_id if first.session_id and not rest else str(parent["address"])


def _is_human(caller: Caller, request: Send) -> bool:
    return request.prompted and caller.role != "bot"


def _judge(tx: Tx, caller: Caller, sender: str, request: Send, target: Target, *, alone: bool) -> _Verdict:
    spoken = request.kind in SPOKEN
    if spoken and target.inbox == sender:
        raise InvalidInput("That is this session's own address. Name another.")
    if request.kind == "ping" and target.state == "offline" and target.inbox != sender:
        raise Unavailable(
            f"That session of {target.member}'s is offline, so nothing would answer a ping.", retry_after=30
        )
    muted = tx.one("SELECT 1 FROM mutes WHERE member_id = ? AND muted_id = ?", target.member_id, caller.member_id)
    if muted or (spoken and target.inbound == "refuse"):
        return _Verdict(target, "refused", REFUSED)
    try:
        turn = guards.admit(
            tx, caller.limits, sender, target.inbox, automatic=spoken and not _is_human(caller, request)
        )
    except (LoopDetected, RateLimited) as error:
        if alone:
            raise
        return _Verdict(target, "refused", str(error))
    if spoken and target.inbound == "hold":
        return _Verdict(target, "held", HELD, turn)
    return _Verdict(target, "accepted", None, turn if spoken else 0)


def _deliver(tx: Tx, caller: Caller, request: Send, seq: int, sender: str, verdicts: list[_Verdict]) -> None:
    for target, status, reason, turn in verdicts:
        if request.kind in SPOKEN and _is_human(caller, request):
            guards.forget_turns(tx, sender, target.inbox)
        deliveries.enqueue(
            tx,
            seq,
            sender,
            target.inbox,
            target.member_id,
            status=status,
            reason=reason,
            movable=target.movable,
            turn=turn,
        )
        if status == "refused":
            refused = tx.all(f"{deliveries.WAITING} AND d.seq = ? AND d.lane = ?", seq, target.inbox)
            deliveries.give_up(tx, refused, status, reason or REFUSED)


def _mark_answered(tx: Tx, caller: Caller, sender: str, parent: Row) -> None:
    """A reply shows that its own session has read the message. It says nothing of copies still on their way."""
    rows = tx.all(
        f"SELECT {deliveries.COLUMNS} WHERE d.seq = ? AND d.member_id = ? AND d.sender <> ? AND "
        "(d.status = 'delivered' OR (d.inbox = ? AND d.stage = 'ready'))",
        *(parent["seq"], caller.member_id, sender, sender),
    )
    deliveries.mark(tx, [row for row in rows if row["inbox"] == sender] or rows, None, "answered")
