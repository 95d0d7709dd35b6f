"""The note to the one who changed a file first."""

from brigade_mcp.wire import api
from tests.edits.desks import Desk


def test_the_other_is_told_once_in_a_note_that_they_can_answer(office):
    alice = Desk(office.alice)
    bob = Desk(office.bob, branch="tax")
    alice.share("src/Pay.py", "b.py")
    bob.share("src/pay.py", "alone.py")
    assert alice.inbox() == []

    bob.touch("src/pay.py", "alone.py")
    bob.touch("src/pay.py")
    Desk(office.bob).touch("SRC/PAY.PY")
    (note,) = alice.read()
    assert not note.wake
    assert (note.from_member, note.from_session_id) == ("bob", bob.id)
    assert note.summary == "Also editing src/pay.py"
    assert note.body.splitlines()[:2] == [
        "bob is editing a file on the branch tax that you have changed in shop and not yet merged:",
        "- src/pay.py",
    ]
    bob.touch("src/pay.py")
    assert alice.inbox() == []

    bob.read()
    alice.send(None, "Go ahead, I only renamed it.", reply_to=note.message_id)
    assert bob.bodies() == ["Go ahead, I only renamed it."]

    bob.touch("b.py")
    Desk(office.carol).touch("src/pay.py")
    assert [mail.from_member for mail in alice.inbox()] == ["bob", "carol"]


def test_an_overlap_that_ends_and_comes_back_is_news_again(office):
    alice = Desk(office.alice)
    bob = Desk(office.bob)
    for ender in (alice, bob, alice):
        alice.share("a.py")
        bob.share("a.py")
        bob.touch("a.py")
        assert len(alice.read()) == 1
        ender.share()


def test_a_persons_other_worktree_is_told_but_not_their_twin_in_the_same_one(office):
    first = Desk(office.alice)
    first.share("a.py")
    first.touch("a.py")
    Desk(office.alice, worktree=first.worktree).touch("a.py")
    assert first.inbox() == []
    Desk(office.alice).touch("a.py")
    assert len(first.inbox()) == 1


def test_a_note_stays_with_its_session_until_that_closes(office):
    alice = Desk(office.alice)
    bob = Desk(office.bob)
    alice.share("a.py", "b.py")
    bob.touch("a.py")
    blog = office.alice.open(repo="blog", prompted=True)
    assert (len(alice.inbox()), blog.inbox()) == (1, [])

    alice.close()
    assert len(blog.read()) == 1
    blog.close()
    bob.touch("b.py")
    assert [mail.summary for mail in Desk(office.alice).inbox()] == ["Also editing b.py"]


def test_notes_are_bounded_and_one_that_goes_unread_troubles_nobody(office):
    alice = Desk(office.alice)
    bob = Desk(office.bob)
    many = [f"{number:02}/" + "é" * 1000 for number in range(100)]
    alice.share(*many, *map(str, range(11)))
    bob.touch(*many)
    for number in range(11):
        bob.touch(str(number))
    notes = alice.inbox()
    assert len(notes) == 10
    assert "- and 90 more" in notes[0].body
    assert len(notes[0].body) < 2500
    assert "There may be more files" in notes[-1].body

    office.sweep(later=office.team.limits.retention_seconds + 1)
    assert alice.inbox() == bob.inbox() == []
    assert office.alice.call(api.HELD).messages == []
