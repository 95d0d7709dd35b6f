"""Hold, refuse and mute cover a task's text, and old clients get only what they can show."""

import pytest

from brigade_mcp.wire import api
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.limits import DAY, HOUR
from tests.support.checks import refused
from tests.tasks.people import OLD_CLIENT

each_control = pytest.mark.parametrize("control", ["hold", "refuse", "mute"])


def all_that_is_shown(member, session, task):
    """Everything about the task that this member's models can get, as one text."""
    shown = [
        member.board(),
        member.board(status="done"),
        member.board(status="failed"),
        member.see(task),
        member.thread(task),
        member.call(api.HISTORY),
        member.search("poison"),
        member.inbox(),
        session.inbox(),
    ]
    try:
        shown.append(session.take(task))
    except BrigadeError as error:
        shown.append(error.message)
    return repr(shown)


@each_control
def test_nothing_that_its_author_wrote_gets_past_a_control(office, control):
    bobs = office.bob.work(repo="poison")
    office.bob.keep_out(control)
    file = office.team.upload(office.alice.caller, name="poison.txt")
    author = office.alice.open(name="poison")
    task = author.add("poison", body="poison", to="@bob/poison", file_ids=[file.file_id])

    assert "poison" not in all_that_is_shown(office.bob, bobs, task)
    assert (office.bob.see(task).hidden, office.bob.see(task).status) == (True, "open")
    with refused("unauthorized"):
        office.team.download(office.bob.caller, file.file_id)

    office.bob.let_in()
    assert bobs.events() == [("offered", task.task_id)]
    assert bobs.take(task).body == "poison"


@each_control
def test_a_control_takes_back_an_offer_and_a_note_that_are_on_their_way(office, control):
    bobs = office.bob.work()
    carols = office.carol.work()
    task = office.alice.add()
    office.alice.add(to="@bob")
    assert len(bobs.inbox()) == 2
    office.bob.keep_out(control)
    assert bobs.inbox() == []
    assert carols.events() == [("offered", task.task_id)]


@each_control
@pytest.mark.parametrize("step", ["finish", "fail"])
def test_no_result_or_reason_gets_past_its_readers_control(office, control, step):
    alices = office.alice.open()
    task = alices.add()
    office.alice.keep_out(control, "bob")
    bobs = office.bob.open(name="poison")
    bobs.release(bobs.take(task), "poison")
    with refused("conflict", "kept"):
        bobs.finish(task, "poison")
    getattr(bobs, step)(bobs.take(task), "poison")

    assert "poison" not in all_that_is_shown(office.alice, alices, task)
    assert office.alice.see(task).hidden
    assert len(office.alice.held()) == (3 if control == "hold" else 0)
    office.alice.let_in("bob")
    assert office.alice.see(task).result == "poison"


def test_a_third_member_cannot_carry_a_muted_authors_text_in(office):
    office.bob.keep_out("mute", "carol")
    bobs = office.bob.open()
    task = office.carol.add("poison", body="poison")
    office.alice.assign(task, "@bob")
    assert bobs.events() == [("assigned", task.task_id)]
    assert "poison" not in all_that_is_shown(office.bob, bobs, task)


def test_a_repository_that_a_muted_member_chose_is_hidden(office):
    office.bob.keep_out("mute")
    task = office.carol.add("Plain")
    office.alice.assign(task, "repo:poison")
    assert office.bob.see(task).title == "Plain"
    assert "poison" not in all_that_is_shown(office.bob, office.bob.open(), task)


def test_the_relays_notice_names_no_title_that_its_reader_keeps_out(office):
    task = office.alice.add("poison")
    office.bob.open().take(task)
    office.bob.keep_out("mute")
    office.wait(HOUR)
    office.wait(DAY)
    bobs = office.bob.open()
    assert bobs.events() == [("abandoned", task.task_id)]
    assert "poison" not in all_that_is_shown(office.bob, bobs, task)


def test_releasing_a_held_assignment_lets_in_that_one_task(office):
    office.bob.keep_out("hold")
    wanted = office.alice.add("Wanted", to="@bob")
    office.alice.add("Unwanted", to="@bob")
    with refused("conflict", "A person must let that in"):
        office.bob.take(wanted)
    office.bob.call(api.RELEASE, message_ids=[office.bob.held()[0].message_id])
    assert [task.title for task in office.bob.board()] == ["Wanted", "(hidden)"]
    assert office.bob.take(wanted).title == "Wanted"


@pytest.mark.parametrize("shows", [None, OLD_CLIENT])
def test_a_client_without_tasks_is_given_no_offer_and_no_assignment(office, shows):
    old = office.bob.work(shows=shows)
    office.alice.add()
    task = office.alice.add(to="@bob")
    old.report(prompted=True)
    assert old.inbox() == office.bob.inbox(shows) == []

    _, note = office.alice.thread(task)
    terminal = terminal_id(office.bob.caller.member_id)
    assert old.ack(note).count == 0
    ack = {"session_id": terminal, "shows": shows, "message_ids": [note.message_id]}
    assert office.bob.call(api.ACK, **ack).count == 0
    old.send(None, reply_to=note.message_id)
    (copy,) = office.alice.thread(task)[1].recipients
    assert copy.status == "accepted"
    assert "upgrade" in copy.reason
    assert office.bob.open().events() == [("assigned", task.task_id)]


def test_a_client_without_tasks_is_told_an_outcome_in_plain_words(office):
    task = office.alice.open().add("Fix it")
    old = office.alice.open(shows=None)
    office.wait(HOUR, old)
    office.bob.do(task, "Fixed.")
    (mail,) = old.read()
    assert mail.kind == "message"
    assert mail.body == f'bob finished the task {task.task_id} ("Fix it").\n\nFixed.'
