"""Accepting a message."""

import zlib
from typing import NamedTuple

from brigade_mcp.relay.services import access, deliveries, guards, history, ledger, sessions
from brigade_mcp.relay.services.addressing import SESSION_PREFIXES, Target, resolve
from brigade_mcp.relay.services.context import Caller, check_length, traffic_topic
from brigade_mcp.relay.services.deliveries import SPOKEN
from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.wire import ids
from brigade_mcp.wire.errors import (
    Conflict,
    InvalidInput,
    LoopDetected,
    RateLimited,
    TooLarge,
    Unavailable,
)
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Recipient, Send, Sent

HELD = "the recipient holds incoming mail for review"
REFUSED = "the recipient does not accept this mail"


class _Verdict(NamedTuple):
    target: Target
    status: str
    reason: str | None = None
    turn: int | None = None

    def describe(self) -> Recipient:
        to, status, reason, _ = self
        return Recipient(
            session_id=to.session_id,
            member=to.member,
            name=to.name,
            state=to.state,
            status=status,
            reason=reason,
        )


def _hash(*parts: str) -> int:
    return int(ids.digest(*parts)[:15], 16)


def _check_text(request: Send, limits: Limits) -> None:
    if (size := len(request.body.encode())) > limits.body_bytes:
        raise TooLarge(
            f"The body has {size} bytes; the limit is {limits.body_bytes} (body_bytes). Send less."
        )
    if request.body.isspace():
        raise InvalidInput("The body is blank. Say something.")
    check_length("summary", request.summary, limits.summary_chars, "summary_chars")


class Draft:
    """A message to send, with all that can be worked out before the transaction."""

    __slots__ = ("_caller", "_fingerprint", "_id", "_recheck", "_request", "_said", "_sender")

    def __init__(self, caller: Caller, request: Send, *, recheck_token: bool = False) -> None:
        _check_text(request, caller.limits)
        self._caller, self._request, self._recheck = caller, request, recheck_token
        self._sender = request.from_session_id or ids.terminal_id(caller.member_id)
        self._id = ids.message_id(self._sender, request.idempotency_key)
        self._said = _hash(self._sender, ids.normal_id(request.reply_to or ""), request.body)
        rest = (request.to, request.summary, request.kind, request.wake)
        self._fingerprint = _hash(repr((self._said, *rest)))

    def _echo(self, inbox: str) -> int:
        return self._said ^ zlib.crc32(inbox.encode())

    def foresee(self, tx: Tx) -> None:
        to = ids.normal_id(self._request.to or "")
        both = (self._sender, to) if to.startswith(SESSION_PREFIXES) else (self._sender,)
        if self._recheck:
            tx.expect(access.token_ends, self._caller.token_id)
        tx.expect(ledger.parties, *both)
        tx.expect(ledger.lanes, *both)
        tx.expect(ledger.senders, self._caller.member_id)
        tx.expect(ledger.fingerprints, self._id)
        tx.expect(ledger.echoes, self._echo(to))

    def send(self, tx: Tx) -> Sent:
        caller, request, sender = self._caller, self._request, self._sender
        if self._recheck:
            access.check_token(tx, *tx.get(access.token_ends, caller.token_id))
        party = tx.get(ledger.parties, sender)
        name = sessions.check_owner(caller, party and party.row)["name"]
        if (earlier := tx.get(ledger.fingerprints, self._id)) is not None:
            if earlier != self._fingerprint:
                raise Conflict(
                    "This idempotency key was already used for another message. Use a new key."
                )
            return Sent(message_id=self._id, recipients=history.recipients_of(tx, self._id))

        parent = history.readable(tx, caller, request.reply_to) if request.reply_to else None
        address = request.to or _reply_address(tx, sender, parent)
        if ids.normal_id(address).startswith("msg_"):
            address = _reply_address(tx, sender, history.readable(tx, caller, address))
        targets = resolve(tx, caller, sender, address)
        alone = len(targets) == 1
        echo = self._echo(targets[0].inbox if alone else "")
        if request.kind == "pong":
            _check_pong(request, parent)
        else:
            guards.check_rates(tx, caller, sender, echo if request.kind in SPOKEN else None)
        verdicts = [_judge(tx, caller, sender, request, target, alone=alone) for target in targets]

        if request.kind != "pong":
            ledger.count_send(tx, sender, caller.member_id, echo)
        message = deliveries.Message(
            *(self._id, sender, caller.member_id, name, address, request.kind, int(request.wake)),
            request.body.encode(),
            request.summary.encode() if request.summary else None,
            parent and parent["id"],
            parent and (parent["thread_id"] or parent["id"]),
            self._fingerprint,
            echo,
        )
        _deliver(tx, caller, request, deliveries.store(tx, message), sender, verdicts)
        if parent:
            _mark_answered(tx, caller, sender, parent)
        tx.wake(traffic_topic(caller.member_id))
        return Sent(message_id=self._id, recipients=[verdict.describe() for verdict in verdicts])


def _check_pong(request: Send, parent: Row | None) -> None:
    if not (parent and parent["kind"] == "ping" and request.idempotency_key == parent["id"]):
        raise InvalidInput(
            "A pong answers one ping, and takes that ping's id as its idempotency key."
        )


def _reply_address(tx: Tx, sender: str, parent: Row | None) -> str:
    if parent is None:
        raise InvalidInput(
            "Name a recipient: a session id, @member, repo:NAME or @all. Or give reply_to."
        )
    if parent["kind"] == "notice":
        raise InvalidInput(
            "That is a notice from the relay, which takes no reply. Name a recipient."
        )
    if parent["from_session_id"] != sender:
        return str(parent["from_session_id"])
    first, *rest = history.recipients_of(
        tx, parent["id"]
    )  # a follow-up goes where the message itself went
    return first.session_id if first.session_id and not rest else str(parent["address"])


def _is_human(caller: Caller, request: Send) -> bool:
    return request.prompted and caller.role != "bot"


def _judge(
    tx: Tx, caller: Caller, sender: str, request: Send, target: Target, *, alone: bool
) -> _Verdict:
    spoken = request.kind in SPOKEN
    if spoken and target.inbox == sender:
        raise InvalidInput("That is this session's own address. Name another.")
    if request.kind == "ping" and target.state == "offline" and target.inbox != sender:
        raise Unavailable(
            f"That session of {target.member}'s is offline, so nothing would answer a ping.",
            retry_after=30,
        )
    muted = target.member_id in tx.get(ledger.senders, caller.member_id).muted_by
    if muted or (spoken and target.inbound == "refuse"):
        return _Verdict(target, "refused", REFUSED)
    try:
        turn = guards.admit(
            tx,
            caller.limits,
            sender,
            target.inbox,
            automatic=spoken and not _is_human(caller, request),
        )
    except (LoopDetected, RateLimited) as error:
        if alone:
            raise
        return _Verdict(target, "refused", str(error))
    if spoken and target.inbound == "hold":
        return _Verdict(target, "held", HELD, turn)
    return _Verdict(target, "accepted", None, turn if spoken else None)


def _deliver(
    tx: Tx, caller: Caller, request: Send, seq: int, sender: str, verdicts: list[_Verdict]
) -> None:
    for target, status, reason, turn in verdicts:
        if request.kind in SPOKEN and _is_human(caller, request):
            ledger.change_lane(tx, sender, target.inbox, turn=0)
            turn = 1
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
            refused = tx.all(
                f"{deliveries.WAITING} AND d.seq = ? AND d.lane = ?", seq, target.inbox
            )
            deliveries.give_up(tx, refused, status, reason or REFUSED)


def _mark_answered(tx: Tx, caller: Caller, sender: str, parent: Row) -> None:
    """A reply shows that its own session has read the message. It says nothing of copies still on their way."""
    rows = tx.all(
        f"SELECT {deliveries.COLUMNS} WHERE d.seq = ? AND d.member_id = ? AND d.sender <> ? AND "
        "(d.status = 'delivered' OR (d.inbox = ? AND d.stage = 'ready'))",
        *(parent["seq"], caller.member_id, sender, sender),
    )
    deliveries.mark(tx, [row for row in rows if row["inbox"] == sender] or rows, None, "answered")
