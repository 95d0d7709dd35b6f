"""Carries out the policy: it makes posts, checks those that a hook shows, and writes context."""

import logging
import secrets
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import anyio

from brigade_mcp.host.protocol import Host
from brigade_mcp.local.files import home
from brigade_mcp.pump import frame, sizing
from brigade_mcp.pump.intake import Intake
from brigade_mcp.pump.mailbox import Handover, Mailbox
from brigade_mcp.pump.policy import Item, Policy, Post, fitting
from brigade_mcp.pump.receipts import Receipts
from brigade_mcp.wire.ids import digest

log = logging.getLogger(__name__)

_POINTER_CHARS = 200  # This is room for the line that counts the mail which did not fit.
_REMEMBERED_POSTS = 100  # This is more than a host queues.


def marker_prefix(host: Host) -> str:
    """The start of every post's marker. A restarted server makes the same one."""
    return digest(str(home()), *(host.post_address or "").split("\0"))[:8]


@dataclass(frozen=True, kw_only=True)
class Context:
    """The text for one hook's answer, and the mail in it."""

    text: str
    marker: str
    handover: Handover


class Courier:
    """Takes mail to the host by the two ways that need no tool call: posts and context."""

    def __init__(
        self,
        *,
        host: Host,
        policy: Policy,
        intake: Intake,
        mailbox: Mailbox,
        receipts: Receipts,
        clock: Callable[[], float] = anyio.current_time,
    ) -> None:
        self._host = host
        self._policy = policy
        self._intake = intake
        self._mailbox = mailbox
        self._receipts = receipts
        self._clock = clock
        self._posts: dict[str, Post] = {}
        self._admitted: deque[str] = deque(maxlen=_REMEMBERED_POSTS)
        self._prefix = marker_prefix(host)

    def observe(self) -> None:
        """Take in the host's state."""
        state = self._host.state
        self._policy.observe(
            self._clock(),
            hooks_fire=state.hooks_fire,
            busy=state.busy,
            takes_posts=state.takes_posts,
        )
        if self._mailbox:
            self._mailbox.changed.set()

    async def run(self) -> None:
        self.observe()
        while True:
            again_at = await self.post_what_is_due()
            seconds = None if again_at is None else again_at - self._clock()
            await self._mailbox.changed.wait(seconds)

    async def post_what_is_due(self) -> float | None:
        """Return when to do this again, if the mailbox does not change before."""
        plan = self._policy.plan(self._clock())
        if plan.held:
            held = [item for item in self._policy.waiting() if item.id in plan.held]
            unexplained = [item for item in held if item.obstacle != "host_setting"]
            self._mailbox.report_obstacle(unexplained, "unconfirmed")
        if plan.obstacle:
            self._mailbox.report_obstacle(plan.waiting, plan.obstacle)

        # All are framed before any is sent, because the mailbox can change during a write.
        framed = []
        for post in plan.posts:
            marker = self._prefix + secrets.token_hex(6)
            framed.append((post, marker, self._render(post.ids, marker)))
        for post, marker, text in framed:
            await self._post(post, marker, text)

        for marker, post in list(self._posts.items()):
            if not self._mailbox.has_any(post.ids):
                del self._posts[marker]
        return plan.again_at

    def check_host_settings(self) -> None:
        """Tell senders at once if the host's settings keep posts out, and post again once not.

        This reads files, but only while a post is unconfirmed or held.
        """
        waiting = self._policy.waiting()
        posted = [item for item in waiting if item.post and item.obstacle != "host_setting"]
        kept_out = [item for item in waiting if item.held and item.obstacle == "host_setting"]
        if not posted and not kept_out:
            return
        if not self._host.accepts_mail():
            self._mailbox.report_obstacle(posted, "host_setting")
        elif kept_out:
            for item in kept_out:
                item.obstacle = None
            self._policy.retry_held()
            self._mailbox.changed.set()

    def admit(self, markers: Sequence[str], *, can_turn_away: bool) -> bool:
        """A hook shows these posts on their way to the model. Return whether to let them in."""
        is_admitted = False
        for marker in markers:
            post = self._posts.pop(marker, None)
            if post and self._policy.shown(self._clock(), post, can_turn_away=can_turn_away):
                self._mailbox.delivered(post.ids, trace=marker)
                self._admitted.append(marker)
                is_admitted = True
        self._mailbox.changed.set()
        return is_admitted

    def has_admitted(self, markers: Sequence[str]) -> bool:
        """Whether one of these posts was let in a short while ago."""
        return any(marker in self._admitted for marker in markers)

    def turn_away(self, markers: Sequence[str]) -> None:
        """These posts are kept from the model, whatever they hold."""
        for marker in markers:
            post = self._posts.pop(marker, None)
            if post:
                self._policy.recall(post)

    def context(self, *, turn_is_ending: bool) -> Context | None:
        """The frames that fit in one hook's answer and in the intake limits."""
        now = self._clock()
        queues = self._policy.for_context(now, turn_is_ending=turn_is_ending)
        if not queues:
            return None
        if not self._host.accepts_mail():
            for items in queues:
                self._mailbox.report_obstacle(items, "host_setting")
            return None

        marker = secrets.token_hex(10)
        frames: list[str] = []
        ids: list[str] = []
        readable_count = 0
        for items in queues:
            used = sum(sizing.text_size(text) + len("\n") for text in frames)
            chosen = [item.id for item in self._fit_context(now, items, used=used)]
            if chosen:
                frames.append(self._render(chosen, marker))
                ids += chosen
            readable_count += self._leave_out(now, items[len(chosen) :], used=used)

        charge = self._intake.take(now, sizing.text_size("\n".join(frames)))
        handover = self._mailbox.hand_over(
            ids, on_lost=lambda: self._intake.refund(charge), trace=marker
        )
        if readable_count:
            frames.append(frame.more_waiting(readable_count))
        if not frames:
            return None
        return Context(text="\n".join(frames), marker=marker, handover=handover)

    def _context_room(self) -> int:
        return self._host.limits.context_chars - _POINTER_CHARS - frame.OVERHEAD

    def _fit_context(self, now: float, items: list[Item], *, used: int) -> list[Item]:
        promised = self._policy.promised_chars() + used
        first_size = frame.OVERHEAD + items[0].size
        if self._intake.obstacle(now, first_size, promised=promised):
            return []
        intake_room = max(self._intake.room(now, promised=promised), first_size) - frame.OVERHEAD
        return list(fitting(items, min(intake_room, self._context_room() - used)))

    def _leave_out(self, now: float, items: list[Item], *, used: int) -> int:
        """Tell the sender why this mail waits. Return how much of it the model could ask for."""
        if not items:
            return 0
        if self._intake.is_over_hour(now, used + frame.OVERHEAD + items[0].size):
            self._mailbox.report_obstacle(items, "hourly_limit")
            return 0
        is_too_long = items[0].size > self._context_room()
        self._mailbox.report_obstacle(items, "too_long" if is_too_long else "request_full")
        return len(items)

    def _render(self, ids: Sequence[str], marker: str) -> str:
        return frame.render(self._mailbox.mails(ids), marker, self._host.wording)

    async def _post(self, post: Post, marker: str, text: str) -> None:
        self._posts[marker] = post
        try:
            await self._host.post(text)
        except OSError as error:
            log.warning("cannot post to %s: %s", self._host.name, error)
            self._policy.write_failed(self._clock(), post)
            self._mailbox.changed.set()
            return
        if self._host.limits.posts_only_ring:
            self.turn_away([marker])
            self.observe()
        elif post.blind and self._host.accepts_mail():
            self._receipts.report(post.ids, "posted")
