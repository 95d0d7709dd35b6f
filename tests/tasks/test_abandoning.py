"""Holders who have gone, and their late results."""

from brigade_mcp.wire import api
from brigade_mcp.wire.limits import DAY, HOUR
from tests.support.checks import refused


def abandon(office, task):
    """Let bob take the task in a session that is then away too long. Return that session."""
    session = office.bob.open()
    session.take(task)
    office.wait(HOUR)
    office.wait(DAY)
    return session


def test_a_task_is_abandoned_when_its_session_has_been_offline_for_too_long(office):
    task = office.alice.add()
    bobs = office.bob.open()
    bobs.take(task)
    office.wait(HOUR)
    office.wait(DAY - HOUR)
    waiting = office.alice.see(task)
    assert (waiting.status, office.alice.events()) == ("taken", [])
    assert "offline" in waiting.reason

    office.wait(HOUR)
    office.wait(HOUR)
    lost = office.alice.see(task)
    assert (lost.status, lost.abandoned, lost.holder) == ("open", True, None)
    assert office.alice.events() == office.bob.events() == [("abandoned", task.task_id)]
    assert not office.carol.take(task).abandoned


def test_a_session_that_comes_back_starts_the_count_again(office):
    task = office.alice.add()
    bobs = office.bob.open()
    bobs.take(task)
    for _ in range(3):
        bobs.close()
        office.wait(0)
        office.wait(DAY - HOUR, bobs)
        assert office.alice.see(task).reason is None
    assert bobs.finish(task).status == "done"


def test_a_session_that_came_back_through_a_node_with_a_slower_clock_keeps_its_task(office):
    task = office.alice.add()
    bobs = office.bob.open(later=HOUR)
    bobs.take(task)
    office.wait(HOUR + 91)
    assert "offline" in office.alice.see(task).reason
    bobs.report(later=-HOUR)
    bobs.report(later=0)
    office.wait(0)
    assert office.alice.see(task).reason is None


def test_a_terminal_keeps_its_task_until_its_member_has_no_token(office):
    task = office.bob.take(office.alice.add())
    office.wait(HOUR)
    office.wait(9 * DAY)
    assert office.alice.see(task).holder == "bob"
    office.alice.call(api.REVOKE, token_id=office.bob.caller.token_id)
    office.wait(0)
    assert office.alice.see(task).abandoned


def test_revoking_a_sessions_token_abandons_its_task_but_rotating_it_does_not(office):
    laptop = office.add_device(office.bob)
    on_laptop = laptop.open().take(office.alice.add())
    on_desktop = office.bob.open().take(office.alice.add())
    office.alice.call(api.REVOKE, token_id=laptop.caller.token_id)
    old_id = office.bob.caller.token_id
    rotated = office.team.caller(office.bob.call(api.ROTATE, token_id=old_id).token)
    office.team.call(api.REVOKE, rotated, token_id=old_id)
    office.wait(0)
    assert office.alice.see(on_laptop).abandoned
    assert office.alice.see(on_desktop).holder == "bob"


def test_a_member_who_leaves_frees_what_they_held_and_were_given(office):
    held = office.bob.open().take(office.alice.add())
    given = office.alice.add(to="@bob")
    carols = office.carol.work()
    office.bob.call(api.LEAVE)
    for task in office.alice.board():
        assert (task.status, task.abandoned, task.assignee) == ("open", True, None)
    assert office.alice.events() == [("abandoned", held.task_id), ("abandoned", given.task_id)]
    assert carols.events() == [("offered", held.task_id)]
    with refused("unauthenticated"):
        office.bob.finish(held, "Too late.")


def test_a_removed_authors_task_is_offered_no_more_but_can_be_finished(office):
    carols = office.carol.work()
    task = office.bob.add()
    office.bob.add(to="@alice")
    office.alice.call(api.REMOVE, member="bob")
    assert carols.inbox() == office.alice.inbox() == []
    assert "author has left" in office.carol.see(task).reason
    assert carols.do(task, "Done.").result == "Done."


def test_a_late_result_is_refused_but_kept_and_told_once(office):
    task = office.alice.add()
    bobs = abandon(office, task)
    office.carol.take(task)
    for _ in range(2):
        with refused("conflict", "Your text is kept", "carol holds it"):
            bobs.finish(task, "Bob's work.", idempotency_key="key")
    with refused("conflict", "nothing was changed or kept"):
        bobs.finish(task, "More of it.")

    done = office.carol.finish(task, "Carol's work.")
    assert (done.holder, done.result) == ("carol", "Carol's work.")
    assert [(late.member, late.text) for late in done.late_results] == [("bob", "Bob's work.")]
    told = office.alice.inbox()
    assert [mail.task.event for mail in told] == ["abandoned", "late", "done"]
    assert told[1].body.endswith("Bob's work.")


def test_a_late_result_is_kept_whether_the_task_is_open_done_or_closed(office):
    for then in (lambda task: None, office.carol.do, office.alice.withdraw):
        task = office.alice.add()
        bobs = abandon(office, task)
        then(task)
        status = office.alice.see(task).status
        with refused("conflict", "Your text is kept"):
            bobs.fail(task, "It broke.")
        after = office.alice.see(task)
        assert (after.status, after.late_results[0].text) == (status, "It broke.")


def test_the_old_session_cannot_end_a_task_that_its_person_has_taken_elsewhere(office):
    task = office.alice.add()
    old = abandon(office, task)
    new = office.bob.open()
    new.take(task)
    with refused("conflict"):
        old.release(task)
    with refused("conflict", "Your text is kept"):
        old.finish(task, "Stale.")
    assert new.finish(task, "Fresh.").result == "Fresh."


def test_a_task_shows_its_newest_late_results_and_counts_the_rest(office):
    task = office.alice.add()
    for number in range(11):
        office.bob.release(office.bob.take(task))
        with refused("conflict"):
            office.bob.finish(task, str(number))
    seen = office.alice.see(task)
    assert [late.text for late in seen.late_results] == [str(number) for number in range(1, 11)]
    assert seen.late_results_left_out == 1
