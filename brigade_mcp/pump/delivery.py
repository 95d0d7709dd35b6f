"""The half of the pump that faces the host: from a message's arrival to the model's request."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import anyio

from brigade_mcp.host.protocol import EventKind, HookAnswer, Host, HostEvent
from brigade_mcp.local.seen import Seen
from brigade_mcp.pump import frame
from brigade_mcp.pump.calls import WaitingCalls
from brigade_mcp.pump.courier import Context, Courier
from brigade_mcp.pump.intake import Intake, IntakeLimits, number_setting
from brigade_mcp.pump.mailbox import Handover, Mailbox
from brigade_mcp.pump.policy import Policy
from brigade_mcp.pump.receipts import Receipts
from brigade_mcp.pump.reminders import Reminders
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.text import fold

SKIPPED_POST = "Brigade skipped a copy of team mail that is not due here now. Nothing is lost."


@dataclass(frozen=True)
class Response:
    """The answer to a hook, and the mail that depends on the answer reaching the host."""

    answer: HookAnswer
    handover: Handover | None = None


NO_RESPONSE = Response(HookAnswer())


class Delivery:
    """Joins the mailbox, the policy and the intake limits, and applies the host's events."""

    def __init__(
        self,
        host: Host,
        seen: Seen,
        receipts: Receipts,
        intake_limits: IntakeLimits,
        *,
        clock: Callable[[], float] = anyio.current_time,
    ) -> None:
        self._host = host
        self._intake = Intake(intake_limits)
        burst = number_setting("BRIGADE_POST_BURST", host.limits.post_burst)
        self._policy = Policy(
            replace(host.limits, post_burst=burst),
            self._intake,
            can_post=host.post_address is not None and not host.state.one_shot,
        )
        self.mailbox = Mailbox(self._policy, seen, receipts)
        self.reminders = Reminders(self.mailbox, seen)
        self.calls = WaitingCalls(host, self.mailbox, self._intake, clock=clock)
        self.courier = Courier(
            host=host,
            policy=self._policy,
            intake=self._intake,
            mailbox=self.mailbox,
            receipts=receipts,
            clock=clock,
        )
        self._is_paused = False
        self._turn_extensions = 0
        # This context went with a prompt that an interruption can still take back.
        self._provisional: Context | None = None
        # These are the markers of that prompt, if it was a post.
        self._provisional_post: list[str] = []
        # The host has yet to show this context as a prompt. The keys are the markers.
        self._unconfirmed: dict[str, Handover] = {}

    def is_over_hourly_limit(self) -> bool:
        if not self.mailbox:
            return False
        return any(item.obstacle == "hourly_limit" for item in self._policy.waiting())

    def observe(self) -> None:
        """Take in the host's state, and whatever room time or an event has made."""
        self.courier.observe()
        self.calls.offer()

    def is_in_doubt(self) -> bool:
        """Whether mail went with a prompt that the host may not have kept. This may read a file."""
        if self._provisional and self._host.has_kept(self._provisional.marker):
            self._settle(is_kept=True)
        return self._provisional is not None or bool(self._unconfirmed)

    def note_interruption(self) -> None:
        """The turn is over with no event, so mail that is still in doubt was taken back."""
        if self.is_in_doubt():
            self._settle(is_kept=False)
            self._take_back_unconfirmed()

    def respond(self, event: HostEvent, markers: list[str], *, is_paused: bool = False) -> Response:
        """Apply one event. `markers` are those of this session's posts in a prompt.

        While `is_paused`, no mail goes in, because the session may be about to leave the team.
        """
        self._is_paused = is_paused
        if event.kind is EventKind.PROMPT:
            return self._at_prompt(event, markers)
        if event.kind is EventKind.SEND_APPROVAL:
            return Response(HookAnswer(approve=self._is_agreed_reply(event)))
        if event.kind is EventKind.OTHER:
            return NO_RESPONSE
        if event.kind in (EventKind.CLEARED, EventKind.COMPACTED):
            return self._after_loss(event)

        self._settle(is_kept=True)
        if event.kind is EventKind.TOOLS_DONE:
            self._intake.note_tools_done()
            return self._with_context(event)
        self._take_back_unconfirmed()
        self._policy.turn_ended(failed=event.kind is EventKind.TURN_FAILED)
        if event.kind is EventKind.TURN_END:
            return self._at_turn_end(event)
        return NO_RESPONSE

    def _at_prompt(self, event: HostEvent, markers: list[str]) -> Response:
        if self._unconfirmed:
            for marker in self._unconfirmed.keys() & frame.markers(event.text):
                self._unconfirmed.pop(marker).sent()
        is_post = bool(markers) and not event.by_person
        # An interruption while hooks run makes the host drop their answers, and run them again.
        is_rerun = is_post and event.may_be_taken_back and self.courier.has_admitted(markers)
        if event.starts_turn:
            if not (is_post and self._follows_another_post(markers)):
                self.note_interruption()
            self._turn_extensions = 0
        if event.by_person:
            self._note_person()
        if markers:
            # A person's own words are never turned away, even if they quote a post.
            can_turn_away = not event.by_person
            if can_turn_away and self._is_paused:
                self.courier.turn_away(markers)
                return Response(HookAnswer(turn_away=SKIPPED_POST))
            is_admitted = self.courier.admit(markers, can_turn_away=can_turn_away)
            if can_turn_away and not (is_admitted or is_rerun):
                return Response(HookAnswer(turn_away=SKIPPED_POST))
        elif not event.by_person and not self._host.limits.posts_only_ring:
            return NO_RESPONSE  # Another hook may drop a notification, and any context with it.
        if not event.starts_turn:
            return NO_RESPONSE  # A prompt that is queued can still be edited or dropped.
        if self._provisional:
            return NO_RESPONSE  # An earlier post of the same turn has brought the context.
        self._provisional_post = markers if is_post else []
        return self._with_context(event)

    def _follows_another_post(self, markers: list[str]) -> bool:
        """Posts that were queued start one turn together, though each seems to start its own.

        So a second post is no sign that the first one's context was taken back.
        """
        if not self.is_in_doubt() or self._provisional is None:
            return False
        return self._provisional_post not in ([], markers)

    def _after_loss(self, event: HostEvent) -> Response:
        """The conversation has lost all that it was given, so its pins are due again."""
        is_compaction = event.kind is EventKind.COMPACTED
        if is_compaction and self._host.state.busy:
            self._settle(is_kept=True)  # The prompt of the running turn is in the summary.
        self.note_interruption()
        self._intake.note_all_seen()
        self.reminders.note_conversation_lost()
        # A turn can go on straight after a compaction, with no other event before its request.
        return self._with_context(event) if is_compaction else NO_RESPONSE

    def _note_person(self) -> None:
        self._intake.note_person()
        for item in self._policy.waiting():
            if item.obstacle == "hourly_limit":
                self.mailbox.report_obstacle([item], "request_full")

    def _at_turn_end(self, event: HostEvent) -> Response:
        most = self._host.limits.turn_extensions
        if self._turn_extensions >= most:
            return NO_RESPONSE
        response = self._with_context(event)
        if response.handover and response.handover.mails:
            self._turn_extensions += 1
        elif response.handover:
            # All that is left is too long for a hook. Saying so once is enough.
            self._turn_extensions = most
        return response

    def _with_context(self, event: HostEvent) -> Response:
        if not self.mailbox or self._is_paused or self._host.state.one_shot:
            return NO_RESPONSE
        context = self.courier.context(turn_is_ending=event.kind is EventKind.TURN_END)
        if context is None:
            return NO_RESPONSE
        handover = context.handover
        if self._host.limits.confirms_context and handover.mails:
            self._unconfirmed[context.marker] = handover
            handover = replace(handover, sent=lambda: None)
        elif event.may_be_taken_back and handover.mails:
            self._provisional = context
            handover = replace(handover, sent=lambda: None)
        return Response(HookAnswer(context=context.text), handover)

    def _settle(self, *, is_kept: bool) -> None:
        context = self._provisional
        self._provisional = None
        if context and is_kept:
            context.handover.sent()
        elif context:
            context.handover.lost()

    def _take_back_unconfirmed(self) -> None:
        while self._unconfirmed:
            _, handover = self._unconfirmed.popitem()
            handover.lost()

    def _is_agreed_reply(self, event: HostEvent) -> bool:
        """Listening covers a reply to mail that this session received, to its sender alone."""
        sender = self.mailbox.sender_of(normal_id(event.reply_to))
        if not self._host.state.listening or sender is None:
            return False
        session_id, member = sender
        return all(
            normal_id(address) == session_id or fold(address) == fold(f"@{member}")
            for address in event.recipients
        )
