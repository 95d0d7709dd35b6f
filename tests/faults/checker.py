"""Reads the record of a run, and says which promises were broken.

It allows only two things. A copy may be missing if its sender is shown a reason that is true. And
docs/delivery.md lists, under "Where the promise ends", what a process's death can do.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from typing import NamedTuple

from brigade_mcp.wire.limits import Limits

UNREAD_POSTS = Limits().unread_posts


class Violation(NamedTuple):
    """A broken promise. `who` is the member or the reader to whom it was made."""

    kind: str
    number: int
    who: str


class Excuses:
    """Says why a copy may rightly be missing."""

    def __init__(self, record):
        self._record = record
        self._ends_of_posts = defaultdict(list)
        for message in list(record.messages.values()):
            if message.channel:
                self._ends_of_posts[message.channel].append(message.ended)
        for numbers in self._ends_of_posts.values():
            numbers.sort()
        self._last_from_sender = {
            (each.server, record.messages[each.number].sender): each.number
            for each in list(record.handovers)
            if each.number in record.messages
        }

    def find(self, message, copy):
        record = self._record
        if any(self._died_with_it(message, reader) for reader in copy.readers):
            return "a cancellation crossed its result, and the server died"
        receipt = record.receipts.get((message.number, copy.member))
        if receipt is None or receipt.status in ("delivered", "answered"):
            return None
        reason = receipt.reason or ""
        if copy.readers <= record.removed and (reason or receipt.status == "posted"):
            return "the member was removed"
        is_new_kind = message.channel or message.file_hash
        if "upgrade" in reason and is_new_kind and copy.readers <= record.old_readers:
            return "the client must be upgraded"
        gave_way = "newer posts" in reason or receipt.status == "posted"
        if gave_way and self._newer_posts(message) >= UNREAD_POSTS:
            return "newer posts took its place"
        return None

    def _died_with_it(self, message, reader):
        """A server that went on to the sender's later mail had its chance to give this again."""
        server = self._record.cancelled.get((message.number, reader))
        if server not in self._record.killed:
            return False
        return self._last_from_sender.get((server, message.sender), 0) < message.number

    def _newer_posts(self, message):
        """How many other posts in its channel can have been stored after this one."""
        if not message.channel:
            return 0
        ends = self._ends_of_posts[message.channel]
        return len(ends) - bisect_right(ends, message.number) - 1


def missing(record, messages):
    """Each copy of these messages that is owed, and that no model has been given."""
    return [
        (message, copy)
        for message in messages
        if message.id
        for copy in message.copies
        if copy.required and not record.handovers_of(message, copy)
    ]


def _lost(record):
    excuses = Excuses(record)
    for message, copy in missing(record, list(record.messages.values())):
        if not excuses.find(message, copy):
            was_cancelled = any((message.number, each) in record.cancelled for each in copy.readers)
            kind = "lost after a cancellation" if was_cancelled else "lost"
            yield Violation(kind, message.number, copy.member)


def _duplicates(record):
    for message in list(record.messages.values()):
        for copy in message.copies:
            if sum(each.recorded for each in record.handovers_of(message, copy)) > 1:
                yield Violation("duplicate", message.number, copy.member)


def _is_after_revocation(record, server, number):
    return number > record.revoked.get(server, number)


def _faults_of(record, handover):
    message = record.messages.get(handover.number)
    if message is None:
        yield "never sent"
        return
    if not any(handover.reader in copy.readers for copy in message.copies):
        yield "wrong session"
    if handover.checksum != message.checksum:
        yield "damaged"
    if _is_after_revocation(record, handover.server, message.number):
        yield "read after a revocation"
    if bool(handover.file_id) != bool(message.file_hash):
        yield "file missing" if message.file_hash else "wrong file"
    elif handover.file_id:
        saved = record.downloads.get((handover.reader, handover.file_id))
        if saved is None and handover.reader not in record.removed:
            yield "file missing"
        elif saved not in (None, message.file_hash):
            yield "wrong file"


def _out_of_order(record):
    latest = defaultdict(int)
    for handover in record.handovers:
        message = record.messages.get(handover.number)
        # A send that got no answer was never accepted, and has no place in the order.
        if not (message and message.id and handover.recorded):
            continue
        pair = (message.sender, handover.reader)
        if message.number < latest[pair]:
            yield Violation("out of order", message.number, handover.reader)
        latest[pair] = max(latest[pair], message.number)


def violations(record):
    """Compare what senders were told with what models were given."""
    return [
        *_lost(record),
        *_duplicates(record),
        *(
            Violation(kind, handover.number, handover.reader)
            for handover in record.handovers
            for kind in _faults_of(record, handover)
        ),
        *_out_of_order(record),
        *(
            Violation("sent after a revocation", message.number, message.sender)
            for message in list(record.messages.values())
            if message.id and _is_after_revocation(record, message.server, message.number)
        ),
    ]


def totals(record):
    """The counts that go with a verdict, with all that the checker has allowed."""
    messages = record.messages.values()
    excuses = Excuses(record)
    repeats = (
        max(0, len(record.handovers_of(message, copy)) - 1)
        for message in messages
        for copy in message.copies
    )
    return {
        "accepted": sum(bool(message.id) for message in messages),
        "not_accepted": sum(not message.id for message in messages),
        "handovers": len(record.handovers),
        "files_checked": len(record.downloads),
        "repeats": sum(repeats),
        "not_delivered": dict(
            Counter(excuses.find(*each) or "lost" for each in missing(record, messages))
        ),
    }
