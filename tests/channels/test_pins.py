"""Who is given a pin, and how it ends."""

import pytest

from brigade_mcp.wire import api
from brigade_mcp.wire.limits import DAY, HOUR
from tests.channels.people import Office
from tests.support.checks import refused


def test_a_pin_is_given_once_to_every_session_those_opened_later_too(office):
    writer = office.alice.open()
    sessions = [office.alice.open(), office.bob.open(), office.bob.open(repo="shop")]
    sent = writer.send("#general", "freeze", pin_seconds=HOUR)
    assert (sent.pin.scope, sent.channel, len(sent.recipients)) == ("#general", "general", 3)
    sessions += [office.carol.open(), office.bob.open(), office.bob.open(one_shot=True)]
    for session in sessions:
        (mail,) = session.read()
        assert (mail.body, mail.pin, mail.wake) == ("freeze", sent.pin, False)
        session.close()
        session.report(repo="other", prompted=True)
        assert session.inbox() == []
    assert writer.inbox() == []
    assert office.count("messages") == 1


def test_a_repositorys_pin_reaches_the_sessions_that_open_there_or_move_in(office):
    office.bob.open(repo="Shop").close()
    elsewhere = office.bob.open(repo="docs")
    sent = office.alice.pin("repo: SHOP", "freeze")
    assert (sent.pin.scope, sent.channel, sent.recipients) == ("repo:shop", None, [])
    assert office.carol.open(repo="shop").bodies() == ["freeze"]
    assert elsewhere.inbox() == []
    elsewhere.report(repo="shop")
    assert elsewhere.bodies() == ["freeze"]
    elsewhere.report(repo="docs")
    assert elsewhere.inbox() == []
    elsewhere.report(repo="shop")
    assert [mail.pin for mail in elsewhere.read()] == [sent.pin]


def test_a_session_that_was_offline_gets_the_pin_when_it_comes_back(office):
    bobs = office.bob.open()
    office.alice.pin("#general", "freeze", later=600)
    assert bobs.inbox() == []
    bobs.report(later=601)
    assert bobs.bodies() == ["freeze"]


def test_a_bot_gets_its_repositorys_pins_and_those_of_general_only_if_it_has_joined(office):
    bot = office.add_bot("agent")
    session = bot.open(repo="shop")
    office.alice.pin("#general", "everyone")
    office.alice.pin("repo:shop", "shop")
    assert session.bodies() == bot.open(repo="shop").bodies() == ["shop"]
    bot.join("general")
    assert session.bodies() == bot.open(repo="shop").bodies() == ["everyone", "shop"]


def test_posts_do_not_push_a_pin_out(office):
    bobs = office.bob.open()
    office.alice.pin("#general", "freeze")
    for number in range(6):
        office.alice.send("#general", str(number))
    assert bobs.bodies() == ["freeze", "1", "2", "3", "4", "5"]
    assert [mail.skipped for mail in bobs.inbox()] == [0, 1, 0, 0, 0, 0]


def test_a_session_can_ask_again_for_the_pins_that_it_has_had_or_wrote(office):
    bobs = office.bob.open(repo="shop")
    office.alice.pin("repo:shop", "shop")
    lifted = office.alice.pin("#general", "lifted")
    assert bobs.pins_again() == []
    bobs.read()
    bobs.send("#general", "own", pin_seconds=HOUR)
    assert bobs.pins_again() == ["shop", "lifted", "own"]
    office.alice.unpin(lifted)
    bobs.report(repo="docs")
    assert bobs.pins_again() == ["own"]


def test_the_stamp_in_the_overview_changes_with_the_pins_that_a_member_may_have(office):
    def stamp():
        return office.team.overview(office.bob.caller).pins_stamp

    assert stamp() is None
    sent = office.alice.pin("#general")
    pinned = stamp()
    office.bob.keep_out("mute")
    assert len({None, pinned, stamp()}) == 3
    office.alice.unpin(sent)
    assert stamp() is None


@pytest.mark.parametrize("ending", ["was lifted by alice", "has expired", "has left the team"])
def test_only_sessions_that_had_a_pin_are_told_of_its_end(office, ending):
    saw = office.bob.open()
    closed = office.bob.open()
    did_not_see = office.bob.open()
    sent = office.carol.pin("#general", "freeze")
    saw.read()
    closed.read()
    closed.close()
    if ending == "has expired":
        office.expire_pins(later=HOUR - 60)
        assert len(office.bob.pins()) == 1
        office.expire_pins(later=HOUR)
    elif ending == "has left the team":
        office.alice.call(api.REMOVE, member="carol")
    else:
        office.alice.unpin(sent)
    closed.report()
    for session in (saw, closed):
        (notice,) = session.read()
        assert (notice.kind, notice.unpins, notice.wake) == ("notice", sent.message_id, False)
        assert ending in notice.body
        assert session.pins_again() == []
    assert did_not_see.inbox() == office.bob.open().inbox() == office.bob.pins() == []


def test_a_session_that_reports_a_pin_after_its_end_is_told_once(office):
    bobs = office.bob.open()
    sent = office.alice.pin("#general")
    office.alice.unpin(sent)
    bobs.ack(sent)
    bobs.ack(sent)
    assert [mail.unpins for mail in bobs.inbox()] == [sent.message_id]


def test_only_its_author_or_an_admin_lifts_a_pin_and_sees_who_has_had_it(office):
    first = office.bob.pin("#general")
    second = office.bob.pin("#general")
    office.alice.open()
    office.carol.open().ack(first)
    for member in (office.bob, office.alice):
        assert [pin.seen_by for pin in member.pins()] == [["carol"], []]
    assert [pin.seen_by for pin in office.carol.pins()] == [None, None]
    with refused("unauthorized", "bob"):
        office.carol.unpin(first)
    office.bob.unpin(first)
    office.alice.unpin(second)
    with refused("not_found", "brigade pins"):
        office.bob.unpin(first)
    entry = office.alice.call(api.AUDIT).entries[-1]
    assert (entry.action, entry.subject) == ("pin.lift", f"{second.message_id} of bob")


def test_each_limit_of_a_pin_passes_and_one_more_is_refused_by_name(office):
    office.bob.open(repo="shop")
    with refused("invalid_input", "pin_chars", "1000"):
        office.alice.pin("#general", "é" * 1001)
    with refused("invalid_input", "pin_seconds"):
        office.alice.pin("#general", seconds=30 * DAY + 1)
    office.alice.pin("#general", "é" * 1000, seconds=30 * DAY)
    for _ in range(9):
        office.alice.pin("#general")
    with refused("rate_limited", "pins_per_scope"):
        office.bob.pin("#general")
    office.bob.pin("repo:shop")
    office.bob.pin("#general", later=HOUR + 1)


def test_a_pin_goes_only_to_general_or_to_a_repository_that_the_team_knows(office):
    office.bob.join("release")
    for address in ("#release", "@bob", "@all", office.bob.open().id):
        with refused("invalid_input", "#general or to repo:NAME"):
            office.alice.pin(address)
    with refused("not_found", "repo:shpo"):
        office.alice.pin("repo:shpo")
    with refused("invalid_input", "wakes no model"):
        office.alice.pin("#general", kind="question")
    assert office.count("messages") == 0


def test_a_long_list_of_pins_keeps_those_for_everyone_and_says_what_it_left_out(
    office, monkeypatch
):
    monkeypatch.setattr("brigade_mcp.relay.services.pins._PINS_LISTED", 2)
    office.bob.open(repo="shop")
    office.alice.pin("repo:shop", "another's")
    office.bob.pin("repo:shop", "own")
    office.alice.pin("#general", "everyone's")
    listed = office.bob.call(api.PINS)
    assert ([pin.body for pin in listed.pins], listed.left_out) == (["own", "everyone's"], 1)


def test_a_client_that_cannot_show_a_pin_gets_it_once_it_is_upgraded(office):
    old = office.bob.open(shows=None)
    sent = office.alice.pin("#general", "freeze")
    assert old.inbox() == []
    assert old.ack(sent).count == 0
    assert "upgrade" in office.team.recipient(office.alice.caller, sent, later=61).reason
    assert office.alice.pins()[0].seen_by == []
    old.address["shows"] = "channels,pins"
    assert old.bodies() == ["freeze"]


def test_retention_keeps_a_pin_in_force_with_its_receipts_and_forgets_an_ended_one(store):
    office = Office(store, retention_seconds=HOUR, post_retention_seconds=HOUR)
    bobs = office.bob.open(repo="shop")
    office.alice.pin("repo:shop", "shop", seconds=10 * DAY)
    office.alice.pin("#general", "everyone", seconds=10 * DAY)
    bobs.read()
    office.sweep(later=9 * DAY)
    bobs.report(later=9 * DAY)
    assert bobs.inbox() == []
    assert bobs.pins_again() == ["shop", "everyone"]
    office.expire_pins(later=11 * DAY)
    office.sweep(later=12 * DAY)
    office.sweep(later=13 * DAY)
    assert [office.count(table) for table in ("messages", "deliveries", "pins", "posts")] == [0] * 4
