"""The mail that has reached this process and not yet the model, and the tool calls that wait for some of it."""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import anyio

from brigade_mcp.local.seen import Seen
from brigade_mcp.pump import frame
from brigade_mcp.pump.policy import Item, Policy
from brigade_mcp.pump.receipts import Receipts
from brigade_mcp.pump.signal import Signal
from brigade_mcp.wire.messages import Mail


@dataclass(frozen=True)
class Entry:
    mail: Mail
    item: Item
    returned: bool = False  # acknowledged, then given back: the relay no longer lists it


@dataclass
class Handover:
    """Mail on its way out in a call's result. It is delivered once that is written, and comes back if it is not."""

    mails: list[Mail]
    sent: Callable[[], None]
    lost: Callable[[], None]


Pick = Callable[[list[Entry]], list[Entry]]


@dataclass(eq=False)
class Waiter:
    own: Pick  # mail meant for this call alone, which it gets ahead of every other call
    shared: Pick
    done: anyio.Event = field(default_factory=anyio.Event)
    handover: Handover | None = None

    def collect(self) -> Handover | None:
        """Take charge of the mail. What is not collected goes back when the wait ends."""
        handover, self.handover = self.handover, None
        return handover


class Mailbox:
    def __init__(self, policy: Policy, seen: Seen, receipts: Receipts) -> None:
        self.changed = Signal()
        self._policy, self._seen, self._receipts = policy, seen, receipts
        self._entries: dict[str, Entry] = {}
        self._leaving: set[str] = set()
        self._waiters: list[Waiter] = []
        self._order = itertools.count()

    def __len__(self) -> int:
        return len(self._entries)

    def has_any(self, ids: Sequence[str]) -> bool:
        return any(message_id in self._entries or message_id in self._leaving for message_id in ids)

    def mails(self, ids: Sequence[str]) -> list[Mail]:
        return [self._entries[message_id].mail for message_id in ids]

    def receive(self, mails: Sequence[Mail]) -> None:
        if not mails:
            return
        self._seen.catch_up()
        for mail in mails:
            message_id, status = mail.message_id, self._seen.status(mail.message_id) or mail.status
            if self.has_any([message_id]):
                continue
            if status == "delivered" or mail.kind == "pong":
                self._receipts.report([message_id], "delivered")
            elif mail.kind == "ping":
                self._receipts.answer_ping(mail)
            else:
                post = 0 if status == "posted" else None
                item = Item(
                    next(self._order),
                    message_id,
                    mail.from_session_id,
                    frame.size(mail),
                    mail.wake,
                    post,
                )
                self._add(Entry(mail, item))
        self._offer()

    def _add(self, entry: Entry) -> None:
        self._entries[entry.item.id] = entry
        self._policy.add(entry.item)

    def _remove(self, ids: Collection[str]) -> None:
        self._policy.remove(set(ids))
        for message_id in ids:
            self._entries.pop(message_id, None)
        self.changed.set()

    def forget(self, ids: Iterable[str]) -> None:
        """The relay has taken this mail back: it was held, refused, expired or given to another session."""
        if known := [
            key for key in ids if key in self._entries and not self._entries[key].returned
        ]:
            self._remove(known)

    def keep_only(self, ids: Iterable[str]) -> None:
        self.forget(self._entries.keys() - set(ids))

    def delivered(self, ids: Sequence[str]) -> None:
        self._receipts.report(list(ids), "delivered")
        self._remove(ids)

    def hand_over(self, ids: Sequence[str]) -> Handover:
        entries = [self._entries[message_id] for message_id in ids]
        self._remove(ids)
        self._leaving.update(ids)

        def sent() -> None:
            self._leaving.difference_update(ids)
            self._receipts.report(list(ids), "delivered")

        def lost() -> None:
            self._leaving.difference_update(ids)
            for entry in entries:
                status = self._seen.status(entry.item.id)
                if status != "posted":
                    entry.item.post = (
                        None  # a post that held it may have been turned away meanwhile
                    )
                self._add(replace(entry, returned=status == "delivered"))
            self._offer()

        return Handover([entry.mail for entry in entries], sent, lost)

    def _offer(self) -> None:
        """Waiting calls choose first. What they leave goes to the host."""
        for waiter, pick in [(each, each.own) for each in self._waiters] + [
            (each, each.shared) for each in self._waiters
        ]:
            if not self._entries:
                break
            if not waiter.done.is_set() and (
                chosen := pick([self._entries[item.id] for item in self._policy.waiting()])
            ):
                waiter.handover = self.hand_over([entry.item.id for entry in chosen])
                waiter.done.set()
        self.changed.set()

    @contextmanager
    def waiting(self, *, own: Pick = lambda entries: [], shared: Pick) -> Iterator[Waiter]:
        waiter = Waiter(own, shared)
        self._waiters.append(waiter)
        try:
            self._offer()
            yield waiter
        finally:
            self._waiters.remove(waiter)
            if handover := waiter.collect():
                handover.lost()
