"""The delivery policy: what to hand the host and when, as a function of events and a clock.

A host may drop a post without a word, so a post counts only when a hook shows it on its way to the
model. That hook can also turn a post away, which gives one rule for both order and duplicates:
**a post is let in only if it holds exactly the oldest mail that its sender has waiting.** Posting
again is therefore always safe.

Until a hook has fired there is no such evidence. Each message is then posted once, which is called
a blind post, and goes on waiting.
"""

from bisect import insort
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from brigade_mcp.host.protocol import HostLimits
from brigade_mcp.pump.frame import OVERHEAD
from brigade_mcp.pump.intake import Intake
from brigade_mcp.wire.messages import Obstacle

EARLIER_POST = 0
"""The number given to a post that an earlier process made."""

_TRIES = 3
_PATIENCE_SECONDS = 2.0  # An idle host gets this long to confirm a post, times the tries so far.
_WRITE_RETRY_SECONDS = 5.0
_QUIET_SECONDS = 2.5  # A host that is idle this long after it took mail has made its request.
_QUIET_AFTER_FAILURE_SECONDS = 60.0


@dataclass(frozen=True, kw_only=True)
class Post:
    """Some of one sender's mail, handed to the host as one text."""

    number: int
    sender: str
    ids: tuple[str, ...]
    size: int
    blind: bool


@dataclass
class Item:
    """All that the policy knows of a waiting message."""

    order: int
    id: str
    sender: str
    size: int
    wake: bool

    post: int | None = None
    """The number of the unconfirmed post that holds it."""

    held: bool = False
    """Whether the host has ignored every try to post it."""

    obstacle: Obstacle | None = None
    """The last reason for its wait that its sender was given."""


@dataclass
class Plan:
    """What to do now."""

    posts: list[Post] = field(default_factory=list)

    held: list[str] = field(default_factory=list)
    """The mail that the policy has just given up posting."""

    waiting: list[Item] = field(default_factory=list)
    """The mail that would be posted but for `obstacle`."""

    obstacle: Obstacle | None = None

    again_at: float | None = None
    """When to plan again, if nothing happens before."""

    def wait_until(self, moment: float) -> None:
        if self.again_at is None or moment < self.again_at:
            self.again_at = moment


@dataclass
class _SenderQueue:
    """One sender's waiting mail, oldest first, and the state of its latest post."""

    items: list[Item] = field(default_factory=list)
    posted_at: float = 0.0
    idle_seconds: float = 0.0  # The host has been idle for this long in all since `posted_at`.
    tries: int = 0

    @property
    def has_unconfirmed_post(self) -> bool:
        return any(item.post is not None for item in self.items)

    @property
    def patience_left(self) -> float:
        return round(_PATIENCE_SECONDS * max(1, self.tries) - self.idle_seconds, 3)


def fitting(items: Iterable[Item], room: int) -> Iterator[Item]:
    """The first items whose sizes add up to no more than `room`."""
    for item in items:
        room -= item.size
        if room < 0:
            return
        yield item


class Policy:
    """Decides which waiting mail is posted or given as context. It does no I/O."""

    def __init__(self, limits: HostLimits, intake: Intake, *, can_post: bool) -> None:
        self._limits = limits
        self._intake = intake
        self._queues: dict[str, _SenderQueue] = {}
        self._last_post_number = EARLIER_POST
        self._hooks_fire = False
        self._busy = False
        self._takes_posts = True
        self._last_turn_failed = False
        self._idleness_counted_until = 0.0
        self._allowance_full_at = float("-inf")
        self._can_post_at = float("-inf") if can_post else float("inf")

    # These methods take in events.

    def add(self, item: Item) -> None:
        queue = self._queues.setdefault(item.sender, _SenderQueue())
        insort(queue.items, item, key=lambda each: each.order)

    def remove(self, ids: Collection[str]) -> None:
        for sender, queue in list(self._queues.items()):
            queue.items = [item for item in queue.items if item.id not in ids]
            if not queue.items:
                del self._queues[sender]

    def observe(
        self, now: float, *, hooks_fire: bool, busy: bool, takes_posts: bool = True
    ) -> None:
        self._count_idleness(now)
        if hooks_fire and not self._hooks_fire:
            # Blind posts were counted when they went. From now on each counts when it is shown.
            self._intake.note_all_seen()
            self._intake.note_person()
        self._hooks_fire = hooks_fire
        self._busy = busy
        self._takes_posts = takes_posts
        self._notice_quiet(now)

    def turn_ended(self, *, failed: bool) -> None:
        """A failed request has shown the model nothing, so its mail still fills the next one."""
        self._last_turn_failed = failed
        if not failed:
            self._intake.note_all_seen()

    def shown(self, now: float, post: Post, *, can_turn_away: bool = True) -> bool:
        """A hook shows this post. If this returns True it is let in, and its mail is delivered."""
        queue = self._queues.get(post.sender, _SenderQueue())
        queue.tries = 0
        self.retry_held()

        oldest = tuple(item.id for item in queue.items[: len(post.ids)])
        # A tool's result may have used up the room since the post was made.
        is_over_limit = can_turn_away and self._intake.obstacle(now, post.size) is not None
        if oldest != post.ids or is_over_limit:
            self.recall(post)
            return False
        self._intake.take(now, post.size)
        self.remove(set(post.ids))
        return True

    def retry_held(self) -> None:
        """The host takes posts again, so the mail that it ignored deserves another try."""
        for item in self._items():
            item.held = False

    def write_failed(self, now: float, post: Post) -> None:
        self.recall(post)
        self._can_post_at = now + _WRITE_RETRY_SECONDS

    def recall(self, post: Post) -> None:
        """The post is known not to reach the model, so its mail can go again."""
        queue = self._queues.get(post.sender, _SenderQueue())
        queue.tries = 0
        for item in queue.items:
            if item.post == post.number:
                item.post = None

    def _count_idleness(self, now: float) -> None:
        """Short spells add up, or a host with a turn every second would never get a post again."""
        if self._should_confirm_now():
            for queue in self._queues.values():
                queue.idle_seconds += now - self._idleness_counted_until
        self._idleness_counted_until = now

    def _quiet_at(self) -> float:
        seconds = _QUIET_AFTER_FAILURE_SECONDS if self._last_turn_failed else _QUIET_SECONDS
        return self._intake.last_taken_at + seconds

    def _notice_quiet(self, now: float) -> None:
        """No event ends a turn that is interrupted, or any turn of a host that has no hooks."""
        if not self._busy and now >= self._quiet_at():
            self._intake.note_all_seen()

    # These methods make decisions.

    def plan(self, now: float) -> Plan:
        plan = Plan()
        self._count_idleness(now)
        self._notice_quiet(now)
        if self._should_confirm_now():
            for queue in self._queues.values():
                if queue.has_unconfirmed_post:
                    self._check_patience(now, queue, plan)

        # The sender who has waited longest goes first, so that a flood cannot starve the others.
        for queue in sorted(self._queues.values(), key=lambda each: each.posted_at):
            self._plan_posts(now, queue, plan)

        if plan.obstacle == "hourly_limit":
            plan.wait_until(self._intake.hour_eases_at())
        elif plan.obstacle and not self._busy and now < self._quiet_at():
            plan.wait_until(self._quiet_at())
        return plan

    def waiting(self) -> list[Item]:
        """All the waiting mail, oldest first."""
        return sorted(self._items(), key=lambda item: item.order)

    def for_context(self, now: float, *, turn_is_ending: bool) -> list[list[Item]]:
        """Each sender's mail that may go in as context: only notes, unless posts are impossible."""
        if any(item.held for item in self._items()):
            return []  # The host turns mail away, and context must not go round that.
        can_post = now >= self._can_post_at and not self._posts_must_wait()
        chosen = []
        for queue in self._queues.values():
            wakes = any(item.wake for item in queue.items)
            if queue.has_unconfirmed_post or (wakes and can_post):
                continue
            if wakes or not turn_is_ending:
                chosen.append(queue.items)
        return chosen

    def promised_chars(self) -> int:
        """The size of the unconfirmed posts, all of which may join the model's next request."""
        if not self._hooks_fire:
            return 0
        posted = [item for item in self._items() if item.post is not None]
        frames = {(item.sender, item.post) for item in posted}
        return sum(item.size for item in posted) + OVERHEAD * len(frames)

    def _items(self) -> Iterator[Item]:
        for queue in self._queues.values():
            yield from queue.items

    def _posts_must_wait(self) -> bool:
        return not self._takes_posts or (self._busy and not self._limits.posts_join_turns)

    def _should_confirm_now(self) -> bool:
        return self._hooks_fire and not self._busy

    def _check_patience(self, now: float, queue: _SenderQueue, plan: Plan) -> None:
        if queue.patience_left > 0:
            plan.wait_until(now + queue.patience_left)
            return
        for item in queue.items:
            item.post = None
        if queue.tries < _TRIES:
            return
        queue.tries = 0
        for item in queue.items:
            if not item.held:
                item.held = True
                plan.held.append(item.id)

    def _plan_posts(self, now: float, queue: _SenderQueue, plan: Plan) -> None:
        while True:
            items = self._postable(queue)
            if not items:
                return
            if now < self._next_post_at():
                plan.wait_until(self._next_post_at())
                return

            # Once one message waits, all do. Short ones could otherwise keep a long one out.
            promised = self.promised_chars()
            if not plan.obstacle:
                first_size = OVERHEAD + items[0].size
                plan.obstacle = self._intake.obstacle(now, first_size, promised=promised)
            if plan.obstacle:
                plan.waiting += items
                return

            room = self._intake.room(now, promised=promised) - OVERHEAD
            packed = list(fitting(items, min(room, self._limits.post_chars))) or items[:1]
            plan.posts.append(self._make_post(now, queue, packed))
            if self._should_confirm_now():
                plan.wait_until(now + queue.patience_left)

    def _postable(self, queue: _SenderQueue) -> list[Item]:
        """Notes start no turn, but they go along with mail that does."""
        if self._posts_must_wait() or (self._hooks_fire and queue.has_unconfirmed_post):
            return []
        items = [item for item in queue.items if item.post is None]
        if not any(item.wake and not item.held for item in items):
            return []
        if self._hooks_fire and self._host_queue_is_full():
            return []
        return items

    def _host_queue_is_full(self) -> bool:
        unconfirmed = sum(queue.has_unconfirmed_post for queue in self._queues.values())
        return unconfirmed >= self._limits.unconfirmed_posts

    def _next_post_at(self) -> float:
        spare_seconds = (self._limits.post_burst - 1) * self._limits.post_refill_seconds
        return max(self._can_post_at, self._allowance_full_at - spare_seconds)

    def _make_post(self, now: float, queue: _SenderQueue, items: list[Item]) -> Post:
        self._last_post_number += 1
        post = Post(
            number=self._last_post_number,
            sender=items[0].sender,
            ids=tuple(item.id for item in items),
            size=OVERHEAD + sum(item.size for item in items),
            blind=not self._hooks_fire,
        )
        for item in items:
            item.post = post.number
        queue.posted_at = now
        queue.idle_seconds = 0.0
        if post.blind:
            self._intake.take(now, post.size)
        else:
            queue.tries += 1
        refill_starts_at = max(self._allowance_full_at, now)
        self._allowance_full_at = refill_starts_at + self._limits.post_refill_seconds
        return post
