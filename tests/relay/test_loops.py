"""The loop guard stops rings and groups, and lets honest work pass."""

import itertools
import random

import pytest

from brigade_mcp.wire.errors import LoopDetected
from tests.support.rules import DirectTeam

pytestmark = pytest.mark.parametrize(
    "database", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)], indirect=True
)

LIMIT = 12


class Sessions:
    """Sessions known by their numbers, each of another member's."""

    def __init__(self, store, count, automatic_replies=LIMIT):
        self.team = DirectTeam(
            store, automatic_replies=automatic_replies, session_sends_per_minute=1000
        )
        self.callers = [self.team.add(f"member{number}") for number in range(count)]
        self.ids = [self.team.session(caller) for caller in self.callers]
        self.last = None

    def send(self, sender, recipient, **fields):
        to = self.ids[recipient] if isinstance(recipient, int) else recipient
        caller = self.callers[sender]
        self.last = self.team.send(caller, to, from_session_id=self.ids[sender], **fields)

    def start_group(self):
        self.send(0, ",".join(caller.member for caller in self.callers))

    def reply_all(self, sender, **fields):
        self.send(sender, None, reply_to=self.last.message_id, reply_all=True, **fields)

    def prompt(self, number):
        self.team.session(self.callers[number], self.ids[number], prompted=True)


def passed_before_a_stop(send):
    """How many times `send` can be called with its number before the guard stops it."""
    for number in range(10 * LIMIT):
        try:
            send(number)
        except LoopDetected as error:
            assert "automatic_replies" in error.message
            return number
    pytest.fail("The loop was never stopped.")


@pytest.mark.parametrize(("size", "replying"), [(3, False), (3, True), (5, False)])
def test_a_ring_is_stopped_until_a_prompt_in_any_of_its_sessions(store, size, replying):
    ring = Sessions(store, size)

    def pass_on(number):
        reply_to = ring.last.message_id if replying and ring.last else None
        ring.send(number % size, (number + 1) % size, reply_to=reply_to)

    passed = passed_before_a_stop(pass_on)
    assert LIMIT < passed <= LIMIT + 2 * size
    with pytest.raises(LoopDetected):
        pass_on(passed)
    # This session is neither end of the message that was stopped.
    ring.prompt((passed + 2) % size)
    assert passed_before_a_stop(lambda number: pass_on(passed + number)) > LIMIT


def test_a_ring_is_stopped_though_another_session_keeps_writing_to_all_of_it(store):
    ring = Sessions(store, 4)

    def pass_on(number):
        ring.send(3, number % 3)
        ring.send(number % 3, (number + 1) % 3)

    assert passed_before_a_stop(pass_on) <= LIMIT + 6


def test_a_stopped_ring_may_go_on_after_the_pause(store):
    ring = Sessions(store, 3)
    passed = passed_before_a_stop(lambda number: ring.send(number % 3, (number + 1) % 3))
    ring.send(passed % 3, (passed + 1) % 3, later=ring.team.limits.loop_pause_seconds + 60)


@pytest.mark.parametrize("size", [3, 5])
def test_a_group_that_answers_itself_is_stopped_for_all_of_its_members(store, size):
    group = Sessions(store, size)
    group.start_group()

    def answer(number):
        group.reply_all((number + 1) % size)
        assert {recipient.status for recipient in group.last.recipients} == {"accepted"}

    assert LIMIT <= passed_before_a_stop(answer) <= LIMIT + 3 * size


@pytest.mark.parametrize("shape", ["ring", "group"])
@pytest.mark.parametrize("shown_by", ["presence", "message"])
def test_an_exchange_in_which_a_person_now_and_then_takes_part_passes(store, shape, shown_by):
    three = Sessions(store, 3, automatic_replies=6)
    three.start_group()
    for number in range(1, 31):
        sender = number % 3
        has_person = number % 6 == 0
        if has_person and shown_by == "presence":
            three.prompt(sender)
        prompted = has_person and shown_by == "message"
        if shape == "ring":
            three.send(sender, (sender + 1) % 3, prompted=prompted)
        else:
            three.reply_all(sender, prompted=prompted)
        assert {recipient.status for recipient in three.last.recipients} == {"accepted"}


def test_any_twenty_messages_among_four_sessions_pass_at_the_default_limit(store):
    four = Sessions(store, 4, automatic_replies=32)
    chance = random.Random(0)
    for _ in range(3):
        for _ in range(20):
            four.send(*chance.sample(range(4), 2))
            assert four.last.recipients[0].status == "accepted"
        for number in range(4):
            four.prompt(number)


def test_a_hub_may_hand_out_more_work_than_the_limit(store):
    hub = Sessions(store, 5, automatic_replies=6)
    for _, worker in itertools.product(range(3), range(1, 5)):
        hub.send(0, worker)
        hub.send(worker, 0)
    assert len(hub.team.bodies(hub.callers[0], hub.ids[0])) == 12


def test_jobs_that_go_out_together_and_come_back_through_a_reviewer_make_one_lap(store):
    hub = Sessions(store, 6, automatic_replies=6)
    reviewer = 1
    workers = range(2, 6)
    for _ in range(3):
        for worker in workers:
            hub.send(0, worker)
        for worker in workers:
            hub.send(worker, reviewer)
            hub.send(reviewer, 0)
    assert len(hub.team.bodies(hub.callers[0], hub.ids[0])) == 12


def test_a_pipeline_that_never_comes_back_has_no_limit(store):
    line = Sessions(store, 3, automatic_replies=2)
    for _ in range(8):
        line.send(0, 1)
        line.send(1, 2)
    assert len(line.team.bodies(line.callers[2], line.ids[2])) == 8
