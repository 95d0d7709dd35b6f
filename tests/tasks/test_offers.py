"""An open task is offered to one idle working session at a time."""

from brigade_mcp.wire import api
from tests.support.checks import refused
from tests.tasks.people import ids

OFFER_SECONDS = 120


def offered(*sessions):
    """For each session, the ids of the tasks that its inbox offers."""
    return [
        [task_id for event, task_id in session.events() if event == "offered"]
        for session in sessions
    ]


def test_one_idle_working_session_in_the_repository_is_woken_and_no_other(office):
    author = office.alice.work(repo="shop")
    others = [
        author,
        office.bob.open(repo="shop"),
        office.bob.work(repo="cart"),
        office.bob.work(),
        office.bob.work(repo="shop", busy=True),
        office.bob.work(repo="shop", blocked="approval"),
    ]
    first = office.carol.work(repo="Shop")
    second = office.bob.work(repo="shop")
    task = author.add("Fix it", body="Details.", to="repo:shop")

    (offer,) = first.inbox()
    assert (offer.kind, offer.wake, offer.from_member) == ("offer", True, "alice")
    assert (offer.task.task_id, offer.task.title) == (task.task_id, "Fix it")
    assert task.offered_to == "carol"
    assert not any(session.inbox() for session in [*others, second])


def test_a_session_has_one_offer_at_a_time_and_none_while_it_holds_a_task(office):
    first, second, third = (office.alice.add() for _ in range(3))
    bobs = office.bob.work()
    carols = office.carol.work()
    assert offered(bobs, carols) == [ids(first), ids(second)]
    bobs.take(first)
    assert offered(bobs) == [[]]
    assert "busy" in office.alice.see(third).reason
    bobs.finish(first)
    assert offered(bobs, carols) == [ids(third), ids(second)]


def test_a_session_is_offered_a_task_when_it_opts_in_or_becomes_idle(office):
    task = office.alice.add(to="repo:shop")
    bobs = office.bob.open(repo="shop")
    bobs.change(takes_tasks=True, busy=True)
    assert offered(bobs) == [[]]
    bobs.change(busy=False)
    bobs.change(busy=True)
    assert offered(bobs) == [ids(task)]
    (row,) = office.alice.call(api.ROSTER).sessions
    assert row.takes_tasks


def test_an_offer_moves_on_at_once_when_its_session_can_no_longer_take_it(office):
    ways = [
        lambda session, task: session.release(task),
        lambda session, task: session.change(takes_tasks=False),
        lambda session, task: session.change(repo="cart"),
        lambda session, task: session.close(),
        lambda session, task: session.take(office.alice.add(to="repo:cart")),
    ]
    for number, way in enumerate(ways):
        first = office.bob.work(repo=f"shop{number}")
        second = office.carol.work(repo=f"shop{number}")
        task = office.alice.add(to=f"repo:shop{number}")
        way(first, task)
        assert offered(first, second) == [[], ids(task)], number
    assert office.alice.inbox() == []


def test_an_offer_moves_on_when_its_session_falls_silent(office):
    bobs = office.bob.work()
    carols = office.carol.work()
    task = office.alice.add()
    office.wait(60, carols)
    assert offered(bobs, carols) == [ids(task), []]
    office.wait(31)
    assert offered(bobs, carols) == [[], ids(task)]


def test_an_offer_that_is_not_taken_in_time_moves_on_and_wakes_no_model_twice(open_office):
    office = open_office(lease_seconds=10**6)
    bobs = office.bob.work()
    carols = office.carol.work()
    task = office.alice.add()
    bobs.read()
    office.wait(OFFER_SECONDS / 2)
    assert offered(carols) == [[]]
    office.wait(OFFER_SECONDS / 2)
    assert len(carols.read()) == 1
    office.wait(OFFER_SECONDS)
    assert offered(bobs, carols) == [[], []]
    assert "passed it over" in office.alice.see(task).reason

    assert offered(office.bob.work()) == [ids(task)]
    assert bobs.take(task).holder_session_id == bobs.id


def test_an_offer_that_no_model_saw_is_made_again_but_not_for_ever(open_office):
    office = open_office(lease_seconds=10**6)
    bobs = office.bob.work()
    task = office.alice.add()
    seen = []
    for _ in range(4):
        seen += offered(bobs)
        office.wait(OFFER_SECONDS)
    assert seen == [ids(task)] * 3 + [[]]
    office.alice.assign(task, None)
    assert offered(bobs) == [ids(task)]


def test_taking_or_closing_a_task_takes_back_its_offer(office):
    bobs = office.bob.work()
    for end in (office.carol.take, office.alice.withdraw):
        task = office.alice.add()
        assert offered(bobs) == [ids(task)]
        assert end(task).offered_to is None
        assert bobs.inbox() == []


def test_a_task_that_is_given_back_goes_to_another_session_and_not_the_same(office):
    bobs = office.bob.work()
    task = bobs.take(office.alice.add())
    bobs.release(task)
    assert offered(bobs, office.carol.work()) == [[], ids(task)]


def test_a_late_decline_does_not_give_back_what_its_person_has_taken_since(office):
    bobs = office.bob.work()
    task = office.alice.add()
    office.bob.take(task)
    assert bobs.release(task).status == "taken"
    assert bobs.release(task).status == "open"
    with refused("conflict"):
        bobs.release(task)


def test_a_task_is_offered_once_what_it_waits_for_is_done(office):
    first = office.carol.take(office.alice.add())
    second = office.alice.add(after=ids(first))
    bobs = office.bob.work()
    assert offered(bobs) == [[]]
    office.carol.finish(first)
    assert offered(bobs) == [ids(second)]


def test_an_assigned_task_is_offered_only_to_its_assignee_who_gets_a_note_if_it_lapses(office):
    carols = office.carol.work()
    bobs = office.bob.work()
    task = office.alice.add(to="@bob")
    assert (bobs.events(), carols.events()) == ([("offered", task.task_id)], [])
    bobs.close()
    assert office.bob.open().events() == [("assigned", task.task_id)]
    assert carols.events() == []


def test_a_task_that_nobody_is_offered_says_why(office):
    office.bob.open(repo="Shop")
    assert "no working session" in office.alice.add(to="repo:shop").reason
    assert "mistyped" in office.alice.add(to="repo:shpo").reason


def test_sessions_that_answer_tasks_with_tasks_are_stopped_until_a_prompt(open_office):
    office = open_office(automatic_replies=2)
    bobs = office.bob.work()
    carols = office.carol.work()
    plan = [bobs.add() for _ in range(3)]
    for task in plan:
        carols.do(task)
    task = carols.add()
    for session in (bobs, carols, bobs):
        session.do(task)
        task = session.add()
    carols.do(task)
    with refused("loop_detected", "automatic_replies"):
        carols.add()
    carols.report(prompted=True)
    assert carols.add().status == "open"


def test_a_session_that_splits_up_each_fresh_task_is_in_no_loop(open_office):
    office = open_office(automatic_replies=1)
    bobs = office.bob.work()
    for _ in range(4):
        bobs.do(office.alice.add())
        assert bobs.add().status == "open"
