"""Accepting a message. This is the relay's busiest path: measure any change to it."""

import zlib
from typing import NamedTuple

from brigade_mcp.relay.services import (
    access,
    addressing,
    deliveries,
    guards,
    history,
    online,
    receipts,
    replies,
    screening,
    sessions,
    tokens,
    topics,
)
from brigade_mcp.relay.services.addressing import SESSION_PREFIXES, Target
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import WRITTEN
from brigade_mcp.relay.services.history import Envelope
from brigade_mcp.relay.services.names import check_length
from brigade_mcp.relay.services.screening import Screen
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import MessageRow
from brigade_mcp.wire import ids, reasons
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

_NOBODY: frozenset[str] = frozenset()


class _Verdict(NamedTuple):
    target: Target
    status: str
    reason: str | None = None
    turn: int | None = None


def _hash(*parts: str) -> int:
    return int(ids.digest(*parts)[:15], 16)


def _check_request(request: Send, body: bytes, limits: Limits) -> None:
    if len(body) > limits.body_bytes:
        raise TooLarge(
            f"The body has {len(body)} bytes; the limit is {limits.body_bytes} (body_bytes). "
            "Send less."
        )
    if request.body.isspace():
        raise InvalidInput("The body is blank. Say something.")
    if request.summary:
        check_length("summary", request.summary, limits.summary_chars, "summary_chars")
    if request.for_person and request.kind not in WRITTEN:
        raise InvalidInput(f"A {request.kind} is between sessions, so it cannot be for_person.")


class Draft:
    """A message to send, with all that can be worked out before the transaction."""

    __slots__ = (
        "_body",
        "_caller",
        "_content_hash",
        "_fingerprint",
        "_id",
        "_is_prompted",
        "_request",
        "_sender",
    )

    def __init__(self, caller: Caller, request: Send) -> None:
        self._body = request.body.encode()
        _check_request(request, self._body, caller.limits)
        self._caller = caller
        self._request = request
        self._is_prompted = request.prompted and request.kind in WRITTEN and caller.role != "bot"
        self._sender = request.from_session_id or ids.terminal_id(caller.member_id)
        self._id = ids.message_id(self._sender, request.idempotency_key)
        parent_id = ids.normal_id(request.reply_to) if request.reply_to else ""
        self._content_hash = _hash(self._sender, parent_id, request.body)
        # A retry may come after an upgrade, so a new field counts only where it is set.
        repeated = repr(
            (self._content_hash, request.to, request.summary, request.kind, request.wake)
        )
        self._fingerprint = _hash(f"{repeated} for_person" if request.for_person else repeated)

    def prefetch(self, tx: Batch) -> None:
        """Say what `send` will read, assuming that the address is a session's id."""
        to = ids.normal_id(self._request.to or "")
        session_ids = (self._sender, to) if to.startswith(SESSION_PREFIXES) else (self._sender,)
        tx.expect_send(self._caller.token_id, session_ids, self._id, self._duplicate_hash(to))

    def send(self, tx: Batch) -> Sent:
        caller = self._caller
        request = self._request
        sender = self._sender
        credential = access.check_credential(tx, tx.credential(caller.token_id))
        session = sessions.check_owner(caller, tx.party(sender))
        earlier = tx.fingerprint(self._id)
        if earlier is not None:
            return self._answer_retry(tx, earlier)

        parent = history.readable(tx, caller, request.reply_to) if request.reply_to else None
        address = replies.address_of(tx, caller, sender, request.to, parent)
        targets = addressing.resolve(tx, caller, sender, address)
        if request.for_person:
            targets = addressing.people_behind(tx, targets)
        alone = len(targets) == 1
        duplicate_hash = self._duplicate_hash(targets[0].inbox if alone else "")

        # Every check comes before the first write, as a failure after one undoes the whole batch.
        windows = None
        if request.kind == "pong":
            replies.check_pong(request, parent)
        else:
            if request.kind in WRITTEN:
                guards.check_duplicates(tx, caller.limits, duplicate_hash)
            windows = guards.check_rates(tx, caller, sender)
        muted_by = screening.muted_by(tx, caller.member_id) if credential.mutes else _NOBODY
        verdicts = [self._judge(tx, target, muted_by, alone) for target in targets]

        if windows:
            tx.set_session_window(sender, windows[0])
            tx.set_member_window(caller.member_id, windows[1])
        message = self._message(tx, session.name, address, parent, duplicate_hash)
        self._deliver(tx, message, verdicts)
        if parent and request.kind != "ping" and not request.keep_unread:
            replies.mark_answered(tx, caller, sender, parent)

        screen = None
        if credential.mutes or credential.inbound != "accept":
            screen = screening.screen_of(tx, caller.member_id)
        recipients = [_as_recipient(tx, verdict, screen) for verdict in verdicts]
        return Sent(message_id=self._id, recipients=recipients)

    def _duplicate_hash(self, inbox: str) -> int:
        """What makes two messages identical: sender, parent, body and recipient."""
        return self._content_hash ^ zlib.crc32(inbox.encode())

    def _answer_retry(self, tx: Batch, earlier_fingerprint: int) -> Sent:
        if earlier_fingerprint != self._fingerprint:
            raise Conflict(
                "This idempotency key was already used for another message. Use a new key."
            )
        recipients = receipts.recipients_of(tx, self._caller, self._id)
        return Sent(message_id=self._id, recipients=recipients)

    def _judge(self, tx: Batch, target: Target, muted_by: frozenset[str], alone: bool) -> _Verdict:
        """Decide one copy's first status. A limit fails the whole send only if it is `alone`."""
        party = target.party
        is_written = self._request.kind in WRITTEN
        if target.inbox == self._sender or not is_written:
            self._check_reachable(tx, target)
        if party.member_id in muted_by or (is_written and party.inbound == "refuse"):
            return _Verdict(target, "refused", reasons.REFUSED)
        if party.role == "bot" and tokens.can_only_send(tx, party.member_id):
            return _Verdict(target, "refused", reasons.SEND_ONLY)

        limits = self._caller.limits
        turn = None
        try:
            if self._is_prompted:
                turn = 1
            elif is_written and target.inbox != self._sender:
                turn = guards.next_turn(tx, limits, self._sender, target.inbox)
            guards.check_backlog(tx, limits, self._sender, target.inbox)
        except (LoopDetected, RateLimited) as error:
            if alone:
                raise
            return _Verdict(target, "refused", str(error))
        if is_written and party.inbound == "hold":
            return _Verdict(target, "held", reasons.HELD, turn)
        return _Verdict(target, "accepted", None, turn)

    def _check_reachable(self, tx: Batch, target: Target) -> None:
        request = self._request
        if target.inbox == self._sender:
            # A script may notify the person who runs it.
            if request.kind in WRITTEN and not request.for_person:
                raise InvalidInput("That is this session's own address. Name another.")
        elif request.kind == "ping" and _is_offline(tx, target):
            raise Unavailable(
                f"That session of {target.party.member}'s is offline, "
                "so nothing would answer a ping.",
                retry_after=30,
            )

    def _message(
        self, tx: Batch, from_name: str, address: str, parent: Envelope | None, duplicate_hash: int
    ) -> MessageRow:
        request = self._request
        is_written = request.kind in WRITTEN
        return MessageRow(
            seq=tx.next_seq(),
            id=self._id,
            from_session_id=self._sender,
            from_member_id=self._caller.member_id,
            from_name=from_name,
            address=address,
            kind=request.kind,
            wake=int(request.wake and not request.for_person),
            for_person=int(request.for_person),
            reply_to=parent.id if parent else None,
            thread_id=(parent.thread_id or parent.id) if parent else None,
            created_at=tx.now,
            fingerprint=self._fingerprint,
            echo=duplicate_hash,
            summary=request.summary.encode() if request.summary and is_written else None,
            body=self._body if is_written else request.kind.encode(),
        )

    def _deliver(self, tx: Batch, message: MessageRow, verdicts: list[_Verdict]) -> None:
        tx.add_message(message)
        for target, status, reason, turn in verdicts:
            if self._is_prompted:
                guards.forget_replies(tx, self._sender, target.inbox)
            deliveries.enqueue(
                tx,
                message,
                inbox=target.inbox,
                member_id=target.party.member_id,
                status=status,
                reason=reason,
                movable=target.movable,
                repo=target.repo,
                turn=turn,
            )
        tx.wake(topics.traffic(self._caller.member_id))


def _is_offline(tx: Batch, target: Target) -> bool:
    return target.inbox != target.party.id or target.party.lease_until <= tx.now


def _as_recipient(tx: Batch, verdict: _Verdict, screen: Screen | None) -> Recipient:
    party = verdict.target.party
    session_id = None
    name = None
    state = "offline"
    if verdict.target.inbox == party.id:
        session_id = party.id
        name = party.id if screen and screen.hides(party.member_id) else party.name
        state = online.state(tx, party.lease_until, party.busy)
    blocked = None
    if party.blocked and state != "offline" and verdict.status != "refused":
        blocked = reasons.blocked(party.blocked)
    return Recipient(
        session_id=session_id,
        member=party.member,
        name=name,
        state=state,
        status=verdict.status,
        reason=verdict.reason,
        blocked=blocked,
    )
