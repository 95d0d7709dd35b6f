"""The mail that has reached this process, and has not yet reached the model."""

import itertools
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from brigade_mcp.local.seen import Seen
from brigade_mcp.pump import details, frame, sizing
from brigade_mcp.pump.policy import EARLIER_POST, Item, Policy
from brigade_mcp.pump.receipts import Receipts
from brigade_mcp.pump.signal import Signal
from brigade_mcp.wire.messages import Mail, Obstacle

_REMEMBERED_SENDERS = 1000
_BEYOND_THE_MODEL = ("hourly_limit", "host_setting", "unconfirmed")


@dataclass(frozen=True)
class Entry:
    """A waiting message, and the policy's record of it."""

    mail: Mail
    item: Item

    returned: bool = False
    """Whether it came back after it was acknowledged, so that the relay no longer lists it."""

    @cached_property
    def size_in_result(self) -> int:
        return sizing.result_size(sizing.mail_in_result(self.mail)) + len(",")

    @cached_property
    def bytes_in_result(self) -> int:
        return sizing.result_bytes(sizing.mail_in_result(self.mail)) + len(",")


@dataclass(frozen=True)
class Handover:
    """Mail on its way to the host, in a result or as context.

    Call `sent` once the host has it, and `lost` if the host has dropped it, which may come later.
    """

    mails: list[Mail]
    sent: Callable[[], None]
    lost: Callable[[], None]


class Mailbox:
    """Holds each message from its arrival until it is delivered, or the relay takes it back."""

    def __init__(self, policy: Policy, seen: Seen, receipts: Receipts) -> None:
        self.changed = Signal()
        self.on_available: Callable[[], None] = lambda: None
        """Called when mail has come or come back, ahead of any post that could take it."""

        self._policy = policy
        self._seen = seen
        self._receipts = receipts
        self._entries: dict[str, Entry] = {}
        self._leaving: set[str] = set()
        self._withdrawn_while_leaving: set[str] = set()
        self._reminders: set[str] = set()
        self._senders: OrderedDict[str, tuple[str, str]] = OrderedDict()
        self._order = itertools.count()

    def __len__(self) -> int:
        return len(self._entries)

    def has_any(self, ids: Iterable[str]) -> bool:
        return any(each in self._entries or each in self._leaving for each in ids)

    def mails(self, ids: Sequence[str]) -> list[Mail]:
        """This mail, as it is shown when it goes in together."""
        return details.with_skipped_counted_once([self._entries[each].mail for each in ids])

    def entries(self) -> list[Entry]:
        """All the waiting mail, oldest first."""
        return [self._entries[item.id] for item in self._policy.waiting()]

    def count_withheld(self) -> int:
        """How many messages only the user can let in, by a prompt or by changing a setting."""
        return sum(entry.item.obstacle in _BEYOND_THE_MODEL for entry in self._entries.values())

    def sender_of(self, message_id: str) -> tuple[str, str] | None:
        """The session and member from whom a recent message came, if it called for a turn."""
        return self._senders.get(message_id)

    def receive(self, mails: Sequence[Mail]) -> list[Mail]:
        """Take in mail from the relay, and return that which is new and meant for the model."""
        if not mails:
            return []
        self._seen.catch_up()
        fresh = []
        for mail in mails:
            status = self._seen.status(mail.message_id) or mail.status
            if self._receipts.owes_delivery(mail.message_id):
                status = "delivered"
            if self.has_any([mail.message_id]):
                self._withdrawn_while_leaving.discard(mail.message_id)
            elif status == "delivered" or mail.kind == "pong":
                self._receipts.report([mail.message_id], "delivered")
            elif mail.kind == "ping":
                self._receipts.answer_ping(mail)
            else:
                self._add_new(mail, was_posted=status == "posted")
                fresh.append(mail)
        self._announce()
        return fresh

    def forget(self, ids: Iterable[str]) -> None:
        """The relay has taken this mail back: it was held, refused, expired or moved elsewhere."""
        gone = set(ids)
        self._withdrawn_while_leaving |= gone & self._leaving
        waiting = [each for each in gone & self._entries.keys() if not self._entries[each].returned]
        if waiting:
            self._remove(waiting)

    def remind(self, pin: Mail) -> None:
        """Take in a pin that was delivered before, and that the conversation has lost."""
        self._reminders.add(pin.message_id)
        self._add(Entry(pin, self._new_item(pin, was_posted=False), returned=True))
        self._announce()

    def withdraw(self, ids: Collection[str]) -> None:
        """This mail must not go in any more, even if it has come back after being acknowledged."""
        self._withdrawn_while_leaving |= self._leaving.intersection(ids)
        self._remove(ids)

    def withdraw_reminders(self, ids: Iterable[str]) -> list[str]:
        """Withdraw those of these pins that wait as reminders, and return their ids."""
        reminders = self._reminders.intersection(ids)
        waiting = [each for each in reminders if each in self._entries]
        if reminders:
            self.withdraw(reminders)
        return waiting

    def keep_only(self, ids: Iterable[str]) -> None:
        self.forget((self._entries.keys() | self._leaving) - set(ids))

    def delivered(self, ids: Sequence[str], *, trace: str = "") -> None:
        """`trace` is a word by which to find this mail in the host's record, if it has one."""
        self._record_delivery(ids, trace)
        self._remove(ids)

    def report_obstacle(self, items: Iterable[Item], obstacle: Obstacle) -> None:
        """Tell the senders of this mail why it waits, unless they have been told so already."""
        ids = []
        for item in items:
            if item.obstacle != obstacle:
                item.obstacle = obstacle
                ids.append(item.id)
        if ids:
            is_hosts_doing = obstacle in ("host_setting", "unconfirmed")
            self._receipts.report(ids, "held" if is_hosts_doing else "waiting", obstacle)

    def hand_over(
        self, ids: Sequence[str], *, on_lost: Callable[[], None], trace: str = ""
    ) -> Handover:
        """Take mail out, so that nothing else can have it unless the handover is lost."""
        entries = [self._entries[message_id] for message_id in ids]
        mails = self.mails(ids)
        self._remove(ids)
        self._leaving.update(ids)
        is_lost = False

        def sent() -> None:
            if not is_lost:
                self._end_leaving(ids)
                self._record_delivery(ids, trace)

        def lost() -> None:
            nonlocal is_lost
            if is_lost:
                return
            is_lost = True
            on_lost()
            for entry in entries:
                if entry.item.id not in self._withdrawn_while_leaving:
                    self._put_back(entry)
            self._end_leaving(ids)
            self._announce()

        return Handover(mails=mails, sent=sent, lost=lost)

    def _record_delivery(self, ids: Sequence[str], trace: str) -> None:
        if ids and trace:
            self._receipts.unsaved.add(ids, trace)
        self._receipts.report(ids, "delivered")
        # A receipt records only a message's first delivery.
        if self._reminders:
            self._seen.record([each for each in ids if each in self._reminders], "delivered")

    def _new_item(self, mail: Mail, *, was_posted: bool) -> Item:
        return Item(
            order=next(self._order),
            id=mail.message_id,
            sender=mail.from_session_id,
            size=frame.size(mail),
            wake=mail.wake and not details.is_announcement(mail),
            post=EARLIER_POST if was_posted else None,
        )

    def _add_new(self, mail: Mail, *, was_posted: bool) -> None:
        item = self._new_item(mail, was_posted=was_posted)
        self._add(Entry(mail, item))
        if item.wake and mail.kind != "notice":
            self._senders[mail.message_id] = (mail.from_session_id, mail.from_member)
            if len(self._senders) > _REMEMBERED_SENDERS:
                self._senders.popitem(last=False)

    def _put_back(self, entry: Entry) -> None:
        status = self._seen.status(entry.item.id)
        if status != "posted":
            entry.item.post = None  # A post that held it may have been turned away meanwhile.
        self._add(replace(entry, returned=status == "delivered"))

    def _add(self, entry: Entry) -> None:
        self._entries[entry.item.id] = entry
        self._policy.add(entry.item)

    def _remove(self, ids: Collection[str]) -> None:
        self._policy.remove(set(ids))
        for message_id in ids:
            self._entries.pop(message_id, None)
        self.changed.set()

    def _end_leaving(self, ids: Collection[str]) -> None:
        self._leaving.difference_update(ids)
        self._withdrawn_while_leaving.difference_update(ids)

    def _announce(self) -> None:
        self.on_available()
        self.changed.set()
