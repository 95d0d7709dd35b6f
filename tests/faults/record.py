"""What happened in a run: what was sent, and what each model was given.

Readers are named by the run, and not by the relay, so that no expectation comes from the product.
"""

import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple


class Copy(NamedTuple):
    """What a message owes one addressee: exactly one of `readers` must be given it.

    One that is not `required` may go missing, as for a session that was offline during `@all`.
    """

    member: str
    readers: frozenset[str]
    required: bool = True


@dataclass(kw_only=True, slots=True)
class Message:
    """One message. `number` rises as sends begin, and `server` is the process that sent it.

    It has an `id` only if its sender was told that it was accepted. `ended` is then a number from
    that moment.
    """

    number: int
    sender: str
    copies: list[Copy]
    checksum: int
    form: str = "id"
    server: int = 0
    channel: str | None = None
    file_hash: str | None = None
    id: str | None = None
    ended: float = math.inf


@dataclass(kw_only=True, slots=True)
class Handover:
    """A message that a reader's model was given, by the process `server`.

    `recorded` is false in the documented window: the host went on with the mail, and the server
    died before it could record that.
    """

    number: int
    reader: str
    checksum: int
    server: int = 0
    file_id: str | None = None
    recorded: bool = True


class Receipt(NamedTuple):
    """What a sender sees of one copy."""

    status: str
    reason: str | None = None


@dataclass(kw_only=True)
class Record:
    """All that the checker reads. Threads only add to it."""

    messages: dict[int, Message] = field(default_factory=dict)

    # Each reader's, in the order in which it got them.
    handovers: list[Handover] = field(default_factory=list)

    # The numbers of the messages that were in the result of a cancelled call, with their reader.
    # The value is the server that wrote the result.
    cancelled: dict[tuple[int, str], int] = field(default_factory=dict)

    # The hash of what a reader saved, by the reader and the file's id.
    downloads: dict[tuple[str, str], str] = field(default_factory=dict)

    # By a message's number and a member's name. Only those of missing copies are looked up.
    receipts: dict[tuple[int, str], Receipt] = field(default_factory=dict)

    # For each server whose token was ended, a number below that of every later message.
    revoked: dict[int, int] = field(default_factory=dict)

    killed: set[int] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    old_readers: set[str] = field(default_factory=set)

    numbers: itertools.count = field(default_factory=lambda: itertools.count(1))
    counts: Counter = field(default_factory=Counter)
    _by_number: dict[int, list[Handover]] = field(default_factory=lambda: defaultdict(list))

    def chance_of(self, event, usual):
        """A rare event is likely until it has happened a few times, so that a short run has it."""
        return usual if self.counts[event] >= 3 else max(usual, 0.4)

    def hand_over(self, handover):
        self.handovers.append(handover)
        self._by_number[handover.number].append(handover)

    def handovers_of(self, message, copy=None):
        handovers = self._by_number.get(message.number, [])
        return [each for each in handovers if copy is None or each.reader in copy.readers]
