"""Tasks for one person, and tasks that wait for others."""

from brigade_mcp.wire.ids import message_id, task_id, terminal_id
from tests.support.checks import refused
from tests.tasks.people import ids


def test_an_assignee_gets_a_note_that_wakes_nobody_and_only_they_can_take_it(office):
    bobs = office.bob.open()
    file = office.team.upload(office.alice.caller)
    task = office.alice.add("Review", body="The plan.", to="@bob", file_ids=[file.file_id])
    (note,) = bobs.inbox()
    assert (note.task.event, note.wake, note.files) == ("assigned", False, [file])
    assert note.body.endswith("The plan.")
    assert task.reason == "it waits for bob to take it"
    with refused("conflict", "assigned to bob"):
        office.carol.take(task)

    office.bob.take(task)
    assert bobs.inbox() == []


def test_the_note_follows_its_person_to_the_session_that_they_turn_to(office):
    task = office.alice.add(to="@bob")
    first = office.bob.open()
    second = office.bob.open()
    assert (first.events(), second.events()) == ([], [("assigned", task.task_id)])
    first.report(prompted=True)
    assert (first.events(), second.events()) == ([("assigned", task.task_id)], [])


def test_an_assignee_gives_a_task_back_without_taking_it(office):
    task = office.alice.add(to="@bob/shop")
    returned = office.bob.release(task, "No time.")
    assert (returned.assignee, returned.repo) == (None, "shop")
    assert office.alice.events() == [("released", task.task_id)]
    assert office.carol.take(task).holder == "carol"


def test_an_open_task_is_passed_on_by_its_author_its_assignee_or_an_admin(office):
    task = office.carol.add()
    with refused("unauthorized"):
        office.bob.assign(task, "@bob")
    office.carol.assign(task, "@bob")
    assert office.bob.assign(task, "@alice").assignee == "alice"
    assert (office.bob.events(), office.alice.events()) == ([], [("assigned", task.task_id)])
    office.alice.assign(task, None)
    office.bob.take(task)
    with refused("conflict", "Only an open task"):
        office.carol.assign(task, "@alice")


def test_a_task_is_taken_only_when_all_that_it_waits_for_are_done(office):
    first = office.alice.add()
    second = office.alice.add()
    last = office.alice.add(after=ids(second, first))
    assert last.after == last.waiting_for == ids(second, first)
    office.bob.do(first)
    office.bob.take(second)
    with refused("conflict", f"until these are done: {second.task_id}."):
        office.carol.take(last)
    office.bob.finish(second)
    assert office.carol.take(last).waiting_for == []


def test_no_cycle_can_be_made_even_with_ids_that_are_worked_out_beforehand(office):
    terminal = terminal_id(office.alice.caller.member_id)
    first_id, second_id = (task_id(message_id(terminal, key)) for key in ("first", "second"))
    for after_id in (first_id, second_id):
        with refused("not_found", "Add that one first"):
            office.alice.add("First", idempotency_key="first", after=[after_id])
    assert office.alice.add("First", idempotency_key="first").task_id == first_id
    office.alice.add("Second", idempotency_key="second", after=[first_id])
    with refused("conflict"):
        office.alice.add("First", idempotency_key="first", after=[second_id])


def test_a_failure_fails_all_that_wait_for_it_and_tells_each_author_once(office):
    top = office.alice.add()
    left = office.carol.add(after=ids(top))
    right = office.carol.add(after=ids(top))
    bottom = office.carol.add(after=ids(left, right))
    office.bob.fail(office.bob.take(top))

    assert office.alice.board() == []
    assert office.alice.events() == [("failed", top.task_id)]
    assert office.carol.events() == [("failed", each) for each in ids(left, right, bottom)]
    assert top.task_id in office.carol.see(left).result
    with refused("conflict", "could never start"):
        office.alice.add(after=ids(bottom))


def test_an_assignee_is_told_when_their_task_can_start(office):
    first = office.alice.add()
    second = office.alice.add()
    office.alice.add(to="@bob", after=ids(first, second))
    bobs = office.bob.open()
    (note,) = bobs.read()
    assert "cannot start until" in note.body
    office.carol.do(first)
    assert bobs.inbox() == []
    office.carol.do(second)
    (note,) = bobs.inbox()
    assert "can start now" in note.body
    assert not note.wake
