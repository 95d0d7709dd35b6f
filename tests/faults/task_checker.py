"""Reads what happened in a race for tasks, and says which promises were broken."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

_EVENTS = {"done": "done", "fail": "failed", "release": "released"}


class Hold(NamedTuple):
    """A session was told at `since` that it had a task, and began to let go of it at `until`.

    `step` is done, fail or release, and `text` is its result or reason, which no other hold has.
    `answer` is accepted or refused. It is unknown if a try got no answer and the next was refused.
    """

    session: int
    since: float
    until: float
    step: str
    text: str
    answer: str


class Told(NamedTuple):
    """News of a task that a session's model was given. `recorded` is as in `checker.Handover`."""

    session: int
    event: str
    text: str
    recorded: bool = True


class Story(NamedTuple):
    """All that the sessions saw of one task, and how the board has it in the end."""

    author: int
    holds: list[Hold]
    told: list[Told]
    status: str
    result: str | None
    late_results: list[str]


def violations(story):
    told = [each for each in story.told if each.session == story.author]
    checks = {
        "two holders": _had_two_holders(story, told),
        "not finished once": not _was_finished_once(story),
        "late result lost": any(hold.text not in story.late_results for hold in _late(story)),
        "author not told": bool(_owed(story) - {(each.event, each.text) for each in told}),
        "author told twice": _was_told_twice(told),
    }
    return [name for name, is_broken in checks.items() if is_broken]


def _had_two_holders(story, told):
    # A session whose last step was accepted has had the task all along.
    whole = sorted((hold.since, hold.until) for hold in story.holds if hold.answer == "accepted")
    if any(later[0] < earlier[1] for earlier, later in pairwise(whole)):
        return True
    # And the task must have come back to the board between any two takes.
    released = {each.text for each in told if each.event == "released"}
    abandoned = {each.text for each in told if each.event == "abandoned"}
    return len(story.holds) > 1 + len(released) + len(abandoned)


def _was_finished_once(story):
    endings = [hold for hold in story.holds if hold.step != "release"]
    accepted = [hold for hold in endings if hold.answer == "accepted"]
    possible = accepted or [hold for hold in endings if hold.answer == "unknown"]
    on_board = (story.status, story.result)
    return len(accepted) <= 1 and on_board in [(_EVENTS[hold.step], hold.text) for hold in possible]


def _late(story):
    return [hold for hold in story.holds if hold.step != "release" and hold.answer == "refused"]


def _owed(story):
    """The news that the author must have had."""
    owed = {(_EVENTS[hold.step], hold.text) for hold in story.holds if hold.answer == "accepted"}
    owed |= {("late", text) for text in story.late_results}
    if story.result:
        owed.add((story.status, story.result))
    return owed


def _was_told_twice(told):
    counts = Counter((each.event, each.text) for each in told if each.recorded)
    endings = {each.text for each in told if each.event in ("done", "failed")}
    return len(endings) > 1 or any(count > 1 for count in counts.values())
