"""The delivery policy: what to hand the host and when, as a function of events and a clock. No I/O.

The host drops posts without a word, so a post counts only when a hook shows it on its way to the model. That hook can
also turn a post away, which gives one rule for both order and duplicates: **a post is let in only if it holds exactly
the oldest mail that its sender has waiting.** Posting again is therefore always safe.

Until a hook has fired there is no such evidence. Then each message is posted once, blind, and stays waiting.
"""

from bisect import insort
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Rules:
    burst: int  # posts at once
    refill_seconds: float  # then one more in each such time
    queue: int  # senders with an unconfirmed post
    post_chars: int  # a backlog is packed up to this size
    tries: int = 3
    patience_seconds: float = 2.0  # of an idle host, times the tries so far
    socket_rest_seconds: float = 5.0


@dataclass(frozen=True)
class Post:
    number: int
    sender: str
    ids: tuple[str, ...]
    blind: bool


@dataclass
class Item:
    order: int
    id: str
    sender: str
    size: int
    wake: bool
    post: int | None = (
        None  # the number of the unconfirmed post that holds it; 0 for an earlier process's
    )
    held: bool = False


@dataclass
class _Lane:
    items: list[Item] = field(default_factory=list)
    posted_at: float = 0.0
    idle_for: float = 0.0  # how long the host has been idle since then, in all
    tries: int = 0

    @property
    def in_flight(self) -> bool:
        return any(item.post is not None for item in self.items)


@dataclass
class Plan:
    posts: list[Post] = field(default_factory=list)
    held: list[str] = field(default_factory=list)
    again_at: float | None = None  # when to plan again, if nothing happens before

    def wait_until(self, moment: float) -> None:
        self.again_at = moment if self.again_at is None else min(self.again_at, moment)


def fitting(items: Iterable[Item], room: int) -> Iterator[Item]:
    for item in items:
        room -= item.size
        if room < 0:
            return
        yield item


class Policy:
    def __init__(self, rules: Rules, *, has_socket: bool) -> None:
        self._rules = rules
        self._lanes: dict[str, _Lane] = {}
        self._posts = 0
        self._hooks_fire = self._busy = False
        self._counted_until = 0.0
        self._allowance_full_at = float("-inf")
        self._socket_usable_at = float("-inf") if has_socket else float("inf")

    # Events

    def add(self, item: Item) -> None:
        insort(
            self._lanes.setdefault(item.sender, _Lane()).items, item, key=lambda each: each.order
        )

    def remove(self, ids: Collection[str]) -> None:
        for sender, lane in list(self._lanes.items()):
            lane.items = [item for item in lane.items if item.id not in ids]
            if not lane.items:
                del self._lanes[sender]

    def observe(self, now: float, *, hooks_fire: bool, busy: bool) -> None:
        self._count_idleness(now)
        self._hooks_fire, self._busy = hooks_fire, busy

    def _count_idleness(self, now: float) -> None:
        """Short spells add up, or a session that takes a turn every second would never get a dropped post again."""
        if self._hooks_fire and not self._busy:
            for lane in self._lanes.values():
                lane.idle_for += now - self._counted_until
        self._counted_until = now

    def shown(self, post: Post) -> bool:
        """A hook showed this post. True: let it in, and its mail is delivered. False: turn it away."""
        lane = self._lanes.get(post.sender, _Lane())
        lane.tries = 0
        for (
            each
        ) in self._lanes.values():  # the host takes posts, so what it held deserves another go
            for item in each.items:
                item.held = False
        if tuple(item.id for item in lane.items[: len(post.ids)]) != post.ids:
            self._recall(post)
            return False
        self.remove(set(post.ids))
        return True

    def write_failed(self, now: float, post: Post) -> None:
        self._recall(post)
        self._lanes.get(post.sender, _Lane()).tries = 0
        self._socket_usable_at = now + self._rules.socket_rest_seconds

    def _recall(self, post: Post) -> None:
        for item in self._lanes.get(post.sender, _Lane()).items:
            if item.post == post.number:
                item.post = None

    # Decisions

    def plan(self, now: float) -> Plan:
        plan = Plan()
        self._count_idleness(now)
        for lane in self._lanes.values():
            if self._hooks_fire and not self._busy and lane.in_flight:
                self._lose_patience(now, lane, plan)
        # The sender who has waited longest goes first, so that a flood from one cannot starve another.
        for sender, lane in sorted(self._lanes.items(), key=lambda entry: entry[1].posted_at):
            while (items := self._postable(lane)) and self._may_post(now, plan):
                self._posts += 1
                packed = list(fitting(items, self._rules.post_chars)) or items[:1]
                for item in packed:
                    item.post = self._posts
                lane.posted_at, lane.idle_for, lane.tries = now, 0.0, lane.tries + self._hooks_fire
                plan.posts.append(
                    Post(
                        self._posts, sender, tuple(item.id for item in packed), not self._hooks_fire
                    )
                )
                if self._hooks_fire and not self._busy:
                    plan.wait_until(now + self._patience_left(lane))
        return plan

    def _patience_left(self, lane: _Lane) -> float:
        return round(self._rules.patience_seconds * max(1, lane.tries) - lane.idle_for, 3)

    def _lose_patience(self, now: float, lane: _Lane, plan: Plan) -> None:
        if (left := self._patience_left(lane)) > 0:
            plan.wait_until(now + left)
            return
        for item in lane.items:
            item.post = None
            if lane.tries >= self._rules.tries and not item.held:
                item.held = True
                plan.held.append(item.id)
        if lane.tries >= self._rules.tries:
            lane.tries = 0

    def _postable(self, lane: _Lane) -> list[Item]:
        """Notes start no turn, but go along with mail that does."""
        if self._hooks_fire and (lane.in_flight or self._queue_is_full()):
            return []
        items = [item for item in lane.items if item.post is None]
        return items if any(item.wake and not item.held for item in items) else []

    def _queue_is_full(self) -> bool:
        return sum(lane.in_flight for lane in self._lanes.values()) >= self._rules.queue

    def _may_post(self, now: float, plan: Plan) -> bool:
        """Spends one post of the allowance, if the socket works and there is one."""
        rules = self._rules
        ready_at = max(
            self._socket_usable_at,
            self._allowance_full_at - (rules.burst - 1) * rules.refill_seconds,
        )
        if now < ready_at:
            plan.wait_until(ready_at)
            return False
        self._allowance_full_at = max(self._allowance_full_at, now) + rules.refill_seconds
        return True

    def waiting(self) -> list[Item]:
        return sorted(
            (item for lane in self._lanes.values() for item in lane.items),
            key=lambda item: item.order,
        )

    def for_context(self, now: float, *, turn_is_ending: bool) -> list[list[Item]]:
        """Each sender's mail that may go in as hook context: all of it where there is no socket, else only notes."""
        lanes = [lane.items for lane in self._lanes.values() if not lane.in_flight]
        if any(item.held for lane in self._lanes.values() for item in lane.items):
            return []  # the host turns mail away, and context must not go round it
        if now >= self._socket_usable_at:
            lanes = [items for items in lanes if not any(item.wake for item in items)]
        return [items for items in lanes if not turn_is_ending or any(item.wake for item in items)]
