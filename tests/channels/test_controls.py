"""Hold, refuse and mute against posts, pins and the names of channels."""

import pytest

from brigade_mcp.wire import api
from brigade_mcp.wire.limits import HOUR
from tests.support.checks import refused

CONTROLS = ["hold", "refuse", "mute"]


@pytest.mark.parametrize("control", CONTROLS)
def test_a_control_keeps_out_posts_pins_and_names_whether_set_before_or_after(office, control):
    sessions = [office.bob.open(), office.carol.open()]
    office.alice.open(repo="secret-repository")
    office.bob.keep_out(control)
    office.alice.join("secret-channel")
    office.alice.send("#general", "secret post")
    pin = office.alice.pin("#general", "secret pin")
    office.alice.pin("repo:secret-repository", "secret pin")
    office.carol.keep_out(control)
    sessions += [office.bob.open(), office.carol.open(prompted=True)]
    for session in sessions:
        member = session.member
        assert session.inbox() == session.pins_again() == []
        assert [pin.body for pin in member.pins()] == [None, None]
        assert member.call(api.CHANNELS).hidden == 1
        with refused("not_found") as caught:
            member.send("#typo")
        history = member.call(api.HISTORY, channel="general")
        assert "secret" not in repr([member.pins(), member.channels(), caught.value, history])
    office.alice.unpin(pin)
    assert [session.inbox() for session in sessions] == [[]] * 4


@pytest.mark.parametrize("control", CONTROLS)
def test_after_a_control_is_set_a_pin_is_not_given_again_and_its_end_quotes_nothing(
    office, control
):
    bobs = office.bob.open(repo="secret-repository")
    sent = office.alice.open(name="secret name").send(
        "repo:secret-repository", "secret pin", summary="secret summary", pin_seconds=HOUR
    )
    bobs.read()
    office.bob.keep_out(control)
    assert bobs.pins_again() == []
    office.alice.unpin(sent)
    (notice,) = bobs.inbox()
    assert notice.unpins == sent.message_id
    assert "secret" not in repr(notice)


@pytest.mark.parametrize("control", ["refuse", "mute"])
def test_a_pin_that_was_refused_is_given_once_the_control_is_lifted(office, control):
    bobs = office.bob.open()
    office.bob.keep_out(control)
    office.alice.send("#general", "post")
    office.alice.pin("#general", "freeze")
    office.bob.let_in()
    assert bobs.bodies() == ["freeze"]


def test_a_released_pin_reaches_later_sessions_though_the_hold_stays(office):
    office.bob.keep_out("hold")
    sessions = [office.bob.open(), office.bob.open()]
    office.alice.pin("#general", "freeze")
    assert [mail.pin.scope for mail in office.bob.held()] == ["#general"]
    assert office.bob.call(api.RELEASE).count == 1
    for session in [*sessions, office.bob.open()]:
        assert [mail.body for mail in session.read()] == session.pins_again() == ["freeze"]
    assert [pin.body for pin in office.bob.pins()] == ["freeze"]


def test_a_held_pin_stays_held_for_later_sessions_and_a_discarded_one_stays_out(office):
    office.bob.keep_out("hold")
    first = office.bob.open()
    office.alice.pin("#general")
    office.bob.let_in()
    second = office.bob.open()
    assert first.inbox() == second.inbox() == []
    assert office.bob.call(api.RELEASE, discard=True).count == 1
    office.bob.let_in()
    assert first.inbox() == second.inbox() == office.bob.open().inbox() == office.bob.held() == []
    assert [pin.body for pin in office.bob.pins()] == [None]


def test_a_held_pin_that_has_ended_is_not_given_at_its_release(office):
    office.bob.keep_out("hold")
    bobs = office.bob.open(later=-60)
    lifted = office.alice.pin("#general")
    office.alice.pin("#general", seconds=10, later=-30)
    office.alice.unpin(lifted)
    assert office.bob.call(api.RELEASE, message_ids=[lifted.message_id]).count == 0
    assert office.bob.call(api.RELEASE).count == 0
    assert bobs.inbox() == office.bob.held() == []


def test_held_posts_are_bounded_too_and_come_with_their_count_at_release(office):
    office.bob.keep_out("hold")
    bobs = office.bob.open()
    for number in range(8):
        office.alice.send("#general", str(number))
    assert office.team.overview(office.bob.caller).held == 5
    office.bob.call(api.RELEASE)
    assert bobs.bodies() == ["3", "4", "5", "6", "7"]
    assert bobs.inbox()[0].skipped == 3


def test_a_muted_members_posts_push_out_nobody_elses(office):
    office.bob.keep_out("mute")
    office.carol.send("#general", "wanted")
    for _ in range(6):
        office.alice.send("#general")
    assert [(mail.body, mail.skipped) for mail in office.bob.open().inbox()] == [("wanted", 0)]
