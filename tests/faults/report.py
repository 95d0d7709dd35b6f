"""What a run prints while it goes, and at its end."""

import resource
import sys
import time
from collections import defaultdict

from tests.faults import checker

_SECONDS_BETWEEN_LINES = 15
_EXAMPLES_OF_A_KIND = 5


class Progress:
    """Prints a line now and then, and notices when a count has stopped rising."""

    def __init__(self, record, patience_seconds):
        self._record = record
        self._patience_seconds = patience_seconds
        self._count = None
        self._changed_at = time.monotonic()
        self._printed_at = time.monotonic()

    def is_moving(self, count):
        now = time.monotonic()
        if now > self._printed_at + _SECONDS_BETWEEN_LINES:
            self._printed_at = now
            line = f"{self._record.counts['accepted']:,} accepted"
            if self._record.handovers:
                line += f", {len(self._record.handovers):,} handed over"
            print(time.strftime("%H:%M:%S"), line, file=sys.stderr, flush=True)
        if count != self._count:
            self._count = count
            self._changed_at = now
        return now < self._changed_at + self._patience_seconds


def describe(record, violation):
    """A violation, with all that is known of its message."""
    message = record.messages.get(violation.number)
    return {
        "violation": str(violation),
        "message": str(message),
        "handovers": str(record.handovers_of(message)) if message else None,
        "receipt": record.receipts.get((violation.number, violation.who)),
    }


def _cpu_seconds(who):
    usage = resource.getrusage(who)
    return round(usage.ru_utime + usage.ru_stime)


def report(record, *, seconds):
    violations = checker.violations(record)
    by_kind = defaultdict(list)
    for violation in violations:
        by_kind[violation.kind].append(violation)
    examples = [each for alike in by_kind.values() for each in alike[:_EXAMPLES_OF_A_KIND]]
    return {
        "violations": {kind: len(alike) for kind, alike in by_kind.items()},
        "examples": [describe(record, violation) for violation in examples],
        **checker.totals(record),
        "events": dict(sorted(record.counts.items())),
        "seconds": round(seconds),
        "cpu_seconds_of_this_process": _cpu_seconds(resource.RUSAGE_SELF),
        "cpu_seconds_of_its_children": _cpu_seconds(resource.RUSAGE_CHILDREN),
    }
