import sys

import pytest

from tests.faults.task_checker import Hold, Story, Told, violations
from tests.faults.task_race import Race
from tests.support.processes import ROOT

# The real program, but for one fault: its relay lets anyone take a task that is already taken.
CARELESS_RELAY = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
from brigade_mcp.cli.main import main

if sys.argv[1] == "serve":
    from brigade_mcp.relay.services import tasks

    check = tasks._check_can_take
    tasks._check_can_take = lambda tx, who, task: task.status == "taken" or check(tx, who, task)
main(sys.argv[1:])
"""


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_20_sessions_race_for_500_tasks_and_each_has_one_holder_and_one_end(
    postgres, tmp_path, assert_none_broken
):
    result = Race(tmp_path, postgres.new_database(), sessions=20, tasks=500, seed=1).go(900)
    assert_none_broken(result["violations"])
    assert result["finished"] == 500
    # Without these, the race would show nothing.
    for kind in ("nodes killed", "servers killed", "takes lost", "offers answered", "late results"):
        assert result.get(kind), result


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_race_catches_a_relay_that_gives_a_task_to_two(postgres, tmp_path):
    planted = [sys.executable, "-c", CARELESS_RELAY]
    race = Race(tmp_path, postgres.new_database(), sessions=4, tasks=40, seed=1, program=planted)
    found = race.go(400, quiet_seconds=2)["violations"]
    assert "two holders" in {kind for kind, *_ in found}


GAVE_BACK = Hold(session=1, since=1, until=2, step="release", text="a", answer="accepted")
LATE = Hold(session=2, since=3, until=9, step="done", text="b", answer="refused")
FINISHED = Hold(session=3, since=5, until=6, step="done", text="c", answer="accepted")
NEWS = [Told(0, "released", "a"), Told(0, "abandoned", ""), Told(0, "late", "b")]
ENDING = Told(0, "done", "c")
SOUND = Story(
    author=0,
    holds=[GAVE_BACK, LATE, FINISHED],
    told=[*NEWS, ENDING],
    status="done",
    result="c",
    late_results=["b"],
)


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        ({}, []),
        ({"told": [*NEWS, ENDING._replace(recorded=False), ENDING]}, []),
        ({"holds": [GAVE_BACK, LATE, FINISHED._replace(answer="unknown")]}, []),
        ({"holds": [GAVE_BACK._replace(until=6), LATE, FINISHED]}, ["two holders"]),
        ({"told": [NEWS[0], NEWS[2], ENDING]}, ["two holders"]),
        ({"status": "open", "result": None}, ["not finished once"]),
        (
            {"holds": [GAVE_BACK, LATE._replace(until=4, answer="accepted"), FINISHED]},
            ["not finished once", "author not told"],
        ),
        ({"late_results": []}, ["late result lost"]),
        ({"told": NEWS}, ["author not told"]),
        ({"told": [*NEWS, ENDING._replace(session=1)]}, ["author not told"]),
        ({"told": [*NEWS, ENDING, ENDING]}, ["author told twice"]),
    ],
)
def test_the_checker_finds_each_kind_of_broken_promise(change, broken):
    assert violations(SOUND._replace(**change)) == broken
