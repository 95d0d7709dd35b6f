"""A task's discussion is an ordinary thread."""

from tests.support.checks import refused


def test_a_reply_goes_to_the_author_and_the_authors_to_the_holder(office):
    alices = office.alice.open()
    bobs = office.bob.work()
    task = alices.add("Fix it")
    with refused("invalid_input", "Name a recipient"):
        alices.send(None, reply_to=task.message_id)
    bobs.take(task)
    bobs.send(None, "Which branch?", reply_to=task.message_id)
    alices.send(None, "main", reply_to=task.message_id)
    assert (alices.bodies(), bobs.bodies()) == (["Which branch?"], ["main"])

    bobs.finish(task, "Fixed.")
    bobs.read()
    root, *rest = office.bob.thread(task)
    assert (root.body, root.task.event) == ("Fix it", "added")
    assert [record.body.splitlines()[-1] for record in rest] == ["Which branch?", "main", "Fixed."]
    assert len(office.carol.thread(task)) == 1


def test_reply_all_reaches_everyone_who_has_a_part_in_the_task(office):
    alices = office.alice.open()
    bobs = office.bob.open()
    carols = office.carol.open()
    task = bobs.take(alices.add())
    carols.send(None, "Mind the index.", reply_to=task.message_id, reply_all=True)
    assert alices.bodies() == bobs.bodies() == ["Mind the index."]
    bobs.send(None, "I will.", reply_to=task.message_id, reply_all=True)
    assert carols.bodies() == ["I will."]


def test_a_reply_to_a_task_from_ci_is_refused_unless_someone_can_read_it(office):
    task = office.add_bot("ci", send_only=True).add()
    for reply_all in (False, True):
        with refused("invalid_input", "Name a recipient"):
            office.carol.send(None, reply_to=task.message_id, reply_all=reply_all)
    bobs = office.bob.open()
    bobs.take(task)
    office.carol.send(None, "Try a rebuild.", reply_to=task.message_id)
    assert bobs.bodies() == ["Try a rebuild."]


def test_every_member_finds_a_task_once_by_its_title_or_its_body(office):
    office.carol.work()
    office.alice.add()
    task = office.alice.add("Backfill", body="Mind tenant_id.", to="@bob")
    office.bob.open().read()
    for member in (office.alice, office.bob, office.carol):
        for query in ("backfill", "tenant_id"):
            assert [match.message_id for match in member.search(query)] == [task.message_id]
