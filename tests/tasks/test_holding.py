"""One holder at a time, and each outcome told once."""

import asyncio
from contextlib import closing

import pytest

from brigade_mcp.relay.services import rules
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import Conflict
from brigade_mcp.wire.tasks import TaskStep
from tests.support.checks import refused
from tests.tasks.people import Clock, Office


def test_of_many_takes_at_once_through_two_nodes_exactly_one_wins(postgres):
    database = postgres.new_schema()

    async def race(task):
        takes = []
        for number, session in enumerate(sessions):
            step = TaskStep(
                idempotency_key=task.task_id, from_session_id=session.id, task_id=task.task_id
            )
            takes.append(rules.run(nodes[number % 2], api.TAKE_TASK, session.member.caller, step))
        return await asyncio.gather(*takes, return_exceptions=True)

    with closing(open_store(database)) as one, closing(open_store(database)) as other:
        nodes = [one, other]
        office = Office(one, Clock())
        sessions = [member.open() for member in (office.bob, office.carol) * 3]
        for _ in range(10):
            task = office.alice.add()
            answers = asyncio.run(race(task))
            (won,) = [answer for answer in answers if not isinstance(answer, Conflict)]
            assert won.holder_session_id == office.alice.see(task).holder_session_id


def test_a_second_taker_is_told_who_has_it(office):
    task = office.alice.add()
    bobs = office.bob.open()
    assert bobs.take(task).holder == "bob"
    assert bobs.take(task).holder_session_id == bobs.id
    with refused("conflict", "bob holds it"):
        office.carol.take(task)
    with refused("conflict", f"You hold it in {bobs.id}"):
        office.bob.open().take(task)


def test_two_scripts_at_one_terminal_cannot_both_take_a_task(office):
    task = office.alice.add()
    office.bob.take(task, idempotency_key="first")
    assert office.bob.take(task, idempotency_key="first").status == "taken"
    with refused("conflict"):
        office.bob.take(task, idempotency_key="second")


def test_a_delayed_retry_neither_takes_nor_gives_back_a_second_time(office):
    task = office.alice.add()
    office.bob.take(task, idempotency_key="take")
    office.bob.release(task, idempotency_key="release")
    with refused("conflict", "no longer"):
        office.bob.take(task, idempotency_key="take")
    office.bob.take(task)
    assert office.bob.release(task, idempotency_key="release").status == "taken"
    with refused("conflict", "idempotency key"):
        office.bob.finish(task, idempotency_key="release")


@pytest.mark.parametrize(
    ("step", "status", "event", "wakes"),
    [
        ("finish", "done", "done", True),
        ("fail", "failed", "failed", True),
        ("release", "open", "released", False),
    ],
)
def test_the_author_is_told_each_outcome_once(office, step, status, event, wakes):
    alices = office.alice.open()
    task = alices.add("Fix it")
    bobs = office.bob.open()
    bobs.take(task)
    assert alices.inbox() == []

    for _ in range(2):
        assert getattr(bobs, step)(task, "Because.", idempotency_key="key").status == status
    with refused("conflict", "nothing was changed"):
        getattr(bobs, step)(task, "Because.")

    (mail,) = alices.inbox()
    assert (mail.task.event, mail.task.title, mail.wake) == (event, "Fix it", wakes)
    assert (mail.from_session_id, mail.reply_to) == (bobs.id, task.message_id)
    assert task.task_id in mail.body
    assert mail.body.endswith("\n\nBecause.")
    assert office.carol.see(task).result == (None if status == "open" else "Because.")


def test_an_outcome_follows_an_author_whose_session_has_gone(office):
    first = office.alice.open()
    before = first.add()
    after = first.add()
    office.bob.do(before)
    first.close()
    office.bob.do(after)
    assert office.alice.open().events() == [("done", before.task_id), ("done", after.task_id)]


def test_an_author_at_a_terminal_is_notified_and_no_model_is_woken(office):
    session = office.alice.open()
    office.bob.do(office.alice.add())
    (mail,) = office.alice.inbox()
    assert (mail.for_person, mail.wake) == (True, False)
    assert session.inbox() == []


def test_a_session_is_not_told_what_it_did_itself(office):
    session = office.alice.open()
    session.do(session.add())
    assert session.inbox() == []


def test_only_the_holder_ends_a_task_but_from_any_of_their_sessions(office):
    task = office.alice.add()
    with refused("conflict", "take it first"):
        office.bob.finish(task)
    office.bob.open().take(task)
    for step in (office.carol.finish, office.alice.fail, office.carol.release):
        with refused("conflict", "bob holds it"):
            step(task)
    assert office.bob.finish(task, "By hand.").result == "By hand."


def test_a_bad_result_leaves_the_task_with_its_holder(office):
    task = office.bob.take(office.alice.add())
    with refused("invalid_input", "Say why"):
        office.bob.fail(task, " ")
    with refused("invalid_input", "body_bytes"):
        office.bob.finish(task, "x" * 32_769)
    assert len(office.bob.finish(task, "x" * 32_768).result) == 32_768


def test_one_member_cannot_flood_an_author_by_taking_and_giving_back(open_office):
    office = open_office(takes_per_task=2)
    task = office.alice.add()
    for _ in range(2):
        office.bob.release(office.bob.take(task))
    with refused("conflict", "takes_per_task"):
        office.bob.take(task)
    assert office.carol.take(task).holder == "carol"


def test_its_author_or_an_admin_closes_a_task_and_its_holder_is_told(office):
    task = office.carol.add()
    bobs = office.bob.open()
    bobs.take(task)
    with refused("unauthorized"):
        bobs.withdraw(task)
    closed = office.alice.withdraw(task, "Not needed.")
    assert (closed.status, closed.closed_by, closed.holder) == ("failed", "alice", None)
    assert bobs.events() == office.carol.events() == [("closed", task.task_id)]
    assert office.alice.call(api.AUDIT).entries[-1].action == "task.close"
    with refused("conflict", "alice has closed it"):
        office.carol.withdraw(task)
