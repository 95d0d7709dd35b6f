import pytest

from tests.faults import planted, readers, sender
from tests.faults.addresses import FOR_MANY
from tests.faults.checker import totals, violations
from tests.faults.report import describe
from tests.faults.run import Run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

# What each fault in planted.py must be reported as.
PLANTED = {
    ("wrong session", "to email"),
    ("wrong session", "to #channel"),
    ("damaged", "to did"),
    ("lost", "to group"),
    ("wrong file", "for a new client"),
    ("file missing", "for an old client"),
    ("lost after a cancellation", "for a new client"),
    ("sent after a revocation", "from desk4"),
    ("duplicate", "from desk3"),
    ("lost", "for dee, well addressed"),
}


def test_nothing_is_lost_repeated_reordered_or_misdirected_under_faults(
    database, tmp_path, assert_none_broken
):
    record = Run(tmp_path, database, messages=500, seed=1).go()
    assert_none_broken([describe(record, each) for each in violations(record)[:5]])
    assert totals(record)["accepted"] >= 500


def certain_findings(record):
    """What the checker reports, less the mail that may only be on its way."""
    latest = {}
    for handover in list(record.handovers):
        latest[record.messages[handover.number].sender, handover.reader] = handover.number
    findings = set()
    for kind, number, who in violations(record):
        message = record.messages[number]
        if kind.startswith("lost"):
            owed = [name for copy in message.copies if copy.member == who for name in copy.readers]
            if any(latest.get((message.sender, name), 0) <= number for name in owed):
                continue
        client = "an old client" if who in record.old_readers else "a new client"
        to = f"to {message.form}"
        for detail in (to, f"from {message.sender}", f"for {client}"):
            findings.add((kind, detail))
        if message.form not in (*FOR_MANY, "email"):
            findings.add((kind, f"for {who}, well addressed"))
    return findings


def test_the_run_catches_a_planted_fault_of_each_kind(tmp_path, monkeypatch):
    def has_seen_enough(record):
        caught.update(certain_findings(record))
        return caught >= PLANTED or record.counts["accepted"] > 10_000

    caught = set()
    monkeypatch.setattr(sender, "FILES", 0.2)
    monkeypatch.setattr(readers, "DROPPED_POSTS", 0.2)
    monkeypatch.setattr(readers, "CANCELLED_READS", 0.5)
    run = Run(tmp_path, tmp_path / "relay.db", messages=100, seed=1, program=planted.COMMAND)
    run.go(faults=["revoke a token"], until=has_seen_enough, quiet_seconds=0)
    assert PLANTED - caught == set()
