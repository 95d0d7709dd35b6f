"""Accepting a message. This is the relay's busiest path: measure any change to it."""

from collections.abc import Iterator
from typing import NamedTuple

from brigade_mcp.relay.services import (
    access,
    addressing,
    broadcasts,
    deliveries,
    files,
    guards,
    loops,
    online,
    posting,
    receipts,
    replies,
    reply_all,
    screening,
    sessions,
    spreads,
    traits,
)
from brigade_mcp.relay.services.addressing import SESSION_PREFIXES, Route
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import WRITTEN
from brigade_mcp.relay.services.history import Envelope
from brigade_mcp.relay.services.loops import Turn
from brigade_mcp.relay.services.outgoing import Outgoing
from brigade_mcp.relay.services.receipts import Receipt
from brigade_mcp.relay.services.screening import Screen
from brigade_mcp.relay.services.spreads import Spreading, StillSpreading
from brigade_mcp.relay.services.targets import Target, people_behind
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import MessageRow
from brigade_mcp.wire import ids, reasons
from brigade_mcp.wire.errors import (
    Conflict,
    InvalidInput,
    LoopDetected,
    RateLimited,
    Unavailable,
)
from brigade_mcp.wire.messages import Recipient, Send, Sent
from brigade_mcp.wire.text import fold


class _Verdict(NamedTuple):
    target: Target
    status: str
    reason: str | None = None
    turn: Turn | None = None


class Draft(Outgoing):
    """A message on its way to the inboxes that its address means."""

    __slots__ = ("_is_prompted",)

    def __init__(self, caller: Caller, request: Send) -> None:
        super().__init__(caller, request)
        self._is_prompted = request.prompted and request.kind in WRITTEN and caller.role != "bot"
        if request.author:
            self._is_prompted = not request.author.is_bot

    def prefetch(self, tx: Batch) -> Iterator[None] | None:
        """Say what `send` will read."""
        tx.expect_caller(self.caller.token_id, self.sender)
        tx.expect_message(self.id, self.sender)
        to = ids.normal_id(self.request.to or "")
        if to.startswith(SESSION_PREFIXES) and not self.request.reply_to:
            addressing.expect_session(tx, self, to)
            return None
        return self._prefetch_route(tx, to)

    def _prefetch_route(self, tx: Batch, to: str) -> Iterator[None]:
        """Work the route out in advance. It may yet change, so `send` does that again."""
        caller = self.caller
        request = self.request
        if request.reply_to or to.startswith("msg_"):
            yield from replies.prefetch(tx, caller, self.sender, request.reply_to or to)
        parent = replies.parent_of(tx, caller, request.reply_to) if request.reply_to else None
        address = replies.address_of(tx, caller, self.sender, request, parent)
        if request.pin_seconds or addressing.normal(address).startswith(("#", addressing.ALL)):
            # These are for many recipients, and read what they need in bulk.
            return
        if parent and reply_all.applies(self, parent):
            is_complete = yield from reply_all.prefetch(tx, self, parent)
            if is_complete:
                return
        else:
            yield from addressing.prefetch(tx, self, address)
        route = self._route(tx, address, parent)
        tx.expect_lanes(target.inbox for target in route.targets)
        tx.expect_duplicates(self._duplicate_hash_on(route))

    def _duplicate_hash_on(self, route: Route) -> int:
        if len(route.targets) == 1:
            return self.duplicate_hash(route.targets[0].inbox)
        return self.duplicate_hash(route.address if route.is_group else "")

    def send(self, tx: Batch) -> Sent | Spreading:
        caller = self.caller
        request = self.request
        sender = self.sender
        credential = access.check_credential(tx, tx.credential(caller.token_id))
        sessions.check_owner(caller, tx.party(sender))
        if credential.is_spreading:
            raise StillSpreading
        earlier = tx.fingerprint(self.id)
        if earlier is not None:
            return self._answer_retry(tx, earlier)

        parent = replies.parent_of(tx, caller, request.reply_to) if request.reply_to else None
        address = replies.address_of(tx, caller, sender, request, parent)
        if request.pin_seconds or (
            "#" in address and posting.is_channel(tx, caller.team_id, address)
        ):
            return posting.send(tx, self, address, parent)
        if addressing.is_all(address) and not (parent and reply_all.applies(self, parent)):
            inboxes = broadcasts.inboxes(tx, self)
            if spreads.is_large(inboxes) and request.kind != "pong":
                return self._broadcast(tx, address, parent, inboxes)
        route = self._route(tx, address, parent)
        targets = route.targets
        alone = len(targets) == 1
        duplicate_hash = self._duplicate_hash_on(route)
        circle = ""
        if route.is_group:
            circle = " ".join([sender, *(target.inbox for target in targets)])

        # Every check comes before the first write, as a failure after one undoes the whole batch.
        windows = None
        if request.kind == "pong":
            replies.check_pong(request, parent)
        else:
            windows = self.check(tx, duplicate_hash)
        screen, muted_by = screening.of_sender(tx, caller.team_id, credential)
        verdicts = [self._judge(tx, target, muted_by, alone, circle) for target in targets]

        message = self.store(
            tx,
            windows=windows,
            duplicate_hash=duplicate_hash,
            address=route.address,
            parent=parent,
            more_traits=traits.GROUP if circle else 0,
        )
        self._deliver(tx, message, verdicts)
        if parent and request.kind != "ping" and not request.keep_unread:
            replies.mark_answered(tx, caller, sender, parent)
        return self._receipt(tx, message, screen, route, verdicts)

    def _broadcast(
        self, tx: Batch, address: str, parent: Envelope | None, inboxes: list[str]
    ) -> Spreading:
        """Store a message for many sessions, whose copies later transactions give out."""
        duplicate_hash = self.duplicate_hash("")
        windows = self.check(tx, duplicate_hash)
        message = self.store(
            tx, windows=windows, duplicate_hash=duplicate_hash, address=address, parent=parent
        )
        if self._is_prompted:
            loops.forget_replies(tx, self.sender, [])
        if parent and self.request.kind != "ping" and not self.request.keep_unread:
            replies.mark_answered(tx, self.caller, self.sender, parent)
        return spreads.plan(tx, self.caller.team_id, message, inboxes, prompted=self._is_prompted)

    def _receipt(
        self, tx: Batch, message: MessageRow, screen: Screen, route: Route, verdicts: list[_Verdict]
    ) -> Sent:
        caller = self.caller
        if self.traits or route.is_group:
            verdicts = sorted(verdicts, key=_by_member)
        recipients = []
        for verdict in verdicts:
            if self.traits or verdict.target.inbox != verdict.target.party.id:
                # This copy may have to wait, and its receipt says why.
                receipt = _as_receipt(message, verdict)
                recipients.append(receipts.as_recipient(tx, receipt, screen, caller.limits))
            else:
                recipients.append(_as_recipient(tx, verdict, screen))
        sent = Sent(message_id=self.id, recipients=recipients, files=self.files)
        if route.is_broadcast:
            sent.not_reached = addressing.not_reached(tx, caller, self.id)
        return sent

    def _route(self, tx: Batch, address: str, parent: Envelope | None) -> Route:
        if parent and reply_all.applies(self, parent):
            route = reply_all.resolve(tx, self, parent, address)
        else:
            route = addressing.resolve(tx, self, address)
        if self.request.for_person:
            return route._replace(targets=people_behind(tx, route.targets))
        return route

    def _answer_retry(self, tx: Batch, earlier_fingerprint: int) -> Sent:
        if earlier_fingerprint != self.fingerprint:
            raise Conflict(
                "This idempotency key was already used for another message. Use a new key."
            )
        post_seq = posting.find(tx, self.id)
        if post_seq is not None:
            return posting.receipt(tx, self.caller, post_seq)
        recipients = receipts.recipients_of(tx, self.caller, self.id)
        not_reached = addressing.not_reached(tx, self.caller, self.id)
        attached = files.of_message(tx, self.id) if self.request.file_ids else []
        return Sent(
            message_id=self.id, recipients=recipients, files=attached, not_reached=not_reached
        )

    def _judge(
        self, tx: Batch, target: Target, muted_by: frozenset[str], alone: bool, circle: str
    ) -> _Verdict:
        """Decide one copy's first status.

        A limit fails the whole send if the copy is `alone`. So does a loop in a group, whose
        sessions are the `circle`, as its members must all have the same discussion.
        """
        party = target.party
        is_written = self.request.kind in WRITTEN
        if target.inbox == self.sender or not is_written:
            self._check_reachable(tx, target)
        refusal = guards.refusal(tx, party, muted_by, is_written=is_written)
        if refusal:
            return _Verdict(target, "refused", refusal)

        limits = self.caller.limits
        turn = None
        try:
            if self._is_prompted:
                turn = loops.FIRST_TURN._replace(circle=circle) if circle else loops.FIRST_TURN
            elif is_written and target.inbox != self.sender:
                turn = loops.next_turn(tx, limits, self.sender, target.inbox, circle)
            guards.check_backlog(tx, limits, self.sender, target.inbox)
        except (LoopDetected, RateLimited) as error:
            if alone or (circle and isinstance(error, LoopDetected)):
                raise
            return _Verdict(target, "refused", str(error))
        if is_written and party.inbound == "hold":
            return _Verdict(target, "held", reasons.HELD, turn)
        return _Verdict(target, "accepted", None, turn)

    def _check_reachable(self, tx: Batch, target: Target) -> None:
        request = self.request
        if target.inbox == self.sender:
            # A script may notify the person who runs it.
            if request.kind in WRITTEN and not request.for_person:
                raise InvalidInput("That is this session's own address. Name another.")
        elif request.kind == "ping" and _is_offline(tx, target):
            raise Unavailable(
                f"That session of {target.party.member}'s is offline, "
                "so nothing would answer a ping.",
                retry_after=30,
            )

    def _deliver(self, tx: Batch, message: MessageRow, verdicts: list[_Verdict]) -> None:
        if self._is_prompted:
            loops.forget_replies(tx, self.sender, [verdict.target.inbox for verdict in verdicts])
        for target, status, reason, turn in verdicts:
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


def _is_offline(tx: Batch, target: Target) -> bool:
    return target.inbox != target.party.id or target.party.lease_until <= tx.now


def _by_member(verdict: _Verdict) -> tuple[str, str]:
    return fold(verdict.target.party.member), verdict.target.inbox


def _as_receipt(message: MessageRow, verdict: _Verdict) -> Receipt:
    """A new copy's receipt, as it would be read from the database."""
    target = verdict.target
    party = target.party
    session = party if target.inbox == party.id else None
    return Receipt(
        seq=message.seq,
        inbox=target.inbox,
        member_id=party.member_id,
        member=party.member,
        repo=target.repo,
        status=verdict.status,
        reason=verdict.reason,
        created_at=message.created_at,
        message_id=message.id,
        from_member_id=message.from_member_id,
        wake=message.wake,
        for_person=message.for_person,
        traits=message.traits,
        team_id=party.team_id,
        name=session.name if session else None,
        busy=session.busy if session else None,
        blocked=session.blocked if session else None,
        delivery=session.delivery if session else None,
        lease_until=session.lease_until if session else None,
        shows=session.shows if session else None,
    )


def _as_recipient(tx: Batch, verdict: _Verdict, screen: Screen) -> Recipient:
    """The receipt for a copy that went straight to a session, which takes no query."""
    party = verdict.target.party
    name = party.id if screen.hides(party.member_id) else party.name
    state = online.state(tx, party.lease_until, party.busy)
    blocked = None
    if party.blocked and state != "offline" and verdict.status != "refused":
        blocked = reasons.blocked(party.blocked)
    return Recipient(
        session_id=party.id,
        member=party.member,
        name=name,
        state=state,
        status=verdict.status,
        reason=verdict.reason,
        blocked=blocked,
    )
