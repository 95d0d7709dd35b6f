import sys

import pytest

from tests.faults.checker import Handover, Message, violations
from tests.faults.run import Run
from tests.support.processes import ROOT

# The real server, but for one fault: it takes a write to the socket as proof of delivery.
CREDULOUS_SERVER = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
from brigade_mcp.cli.main import main
from brigade_mcp.pump.courier import Courier

async def post(self, post, marker, text):
    await self._host.post(text.replace(marker, "0"))
    self._mailbox.delivered(post.ids)

Courier._post = post
main(["mcp"])
"""


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_nothing_is_lost_repeated_reordered_or_misdirected_under_faults(database, tmp_path):
    result = Run(tmp_path, database, sessions=4, messages=1200, seed=1).go(seconds=400)
    assert (result["accepted"], result["violations"]) == (1200, [])
    assert len(result["faults"]) >= 6, (
        "too few kinds of fault happened for the run to show anything"
    )


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_run_catches_a_server_that_trusts_the_socket(tmp_path):
    planted = [sys.executable, "-c", CREDULOUS_SERVER]
    run = Run(
        tmp_path,
        tmp_path / "relay.db",
        sessions=3,
        messages=450,
        seed=1,
        quiet_seconds=5,
        command=planted,
    )
    assert "lost" in {kind for kind, _ in run.go(seconds=400)["violations"]}


FIRST = Message(0, 1, 1)
SECOND = Message(0, 1, 2)


@pytest.mark.parametrize(
    ("seen", "broken"),
    [
        ([(FIRST, 1, True), (SECOND, 1, True)], []),
        ([(FIRST, 1, False), (FIRST, 1, True), (SECOND, 1, True)], []),
        ([(FIRST, 1, True)], [("lost", SECOND)]),
        ([(FIRST, 1, True), (SECOND, 1, True), (SECOND, 1, True)], [("duplicate", SECOND)]),
        ([(SECOND, 1, True), (FIRST, 1, True)], [("out of order", FIRST)]),
        ([(FIRST, 1, True), (SECOND, 2, True)], [("wrong session", SECOND)]),
    ],
)
def test_the_checker_finds_each_kind_of_broken_promise(seen, broken):
    assert violations([FIRST, SECOND], [Handover(*each) for each in seen]) == broken
