"""Any mix of sizes, senders, notes, cancellations and interruptions keeps the promise."""

from collections import Counter

import pytest

from brigade_mcp.pump import sizing
from brigade_mcp.pump.delivery import Delivery
from brigade_mcp.pump.intake import Intake
from brigade_mcp.pump.policy import Policy
from tests.pump.simulation import Simulation


def simulate(seeds, folder):
    happened = Counter()
    for seed in seeds:
        simulation = Simulation(seed, folder)
        try:
            simulation.run(steps=40)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}: {error}") from error
        happened += simulation.happened
    return happened


@pytest.mark.timeout(600)
@pytest.mark.parametrize("seeds", [range(12), pytest.param(range(12, 80), marks=pytest.mark.slow)])
def test_each_delivered_message_is_whole_in_the_conversation_exactly_once(seeds, tmp_path):
    assert simulate(seeds, tmp_path).keys() == {
        "used result",
        "cancelled result",
        "crossed result",
        "dropped post",
        "post turned away",
        "hook timed out",
        "taken back",
    }


def admit_any_post(policy, now, post, *, can_turn_away):
    policy.remove(set(post.ids))
    return True


@pytest.mark.parametrize(
    ("owner", "name", "fault", "symptom"),
    [
        (sizing, "result_size", lambda mail: len(mail["body"]), "not whole|flooded"),
        (Delivery, "note_interruption", lambda self: self._settle(is_kept=True), "not whole"),
        (Intake, "obstacle", lambda *args, **more: None, "flooded"),
        (Policy, "shown", admit_any_post, "twice|order|flooded"),
    ],
    ids=["raw sizes", "interruptions ignored", "no intake limit", "stale posts let in"],
)
def test_a_planted_fault_is_caught(owner, name, fault, symptom, monkeypatch, tmp_path):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(AssertionError, match=symptom):
        simulate(range(120), tmp_path)
