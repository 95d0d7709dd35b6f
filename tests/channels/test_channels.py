"""Making, joining, leaving and listing channels."""

from brigade_mcp.wire import api
from tests.channels.people import Office
from tests.support.checks import refused


def test_general_always_exists_and_has_every_person_but_no_bot(office):
    bot = office.add_bot("ci")
    general = office.bob.channels()["general"]
    assert (general.subscribers, general.subscribed, general.last_post_at) == (3, True, None)
    assert not bot.channels()["general"].subscribed
    assert office.bob.join("#General").subscribers == 3
    with refused("invalid_input", "cannot leave"):
        office.bob.leave("general")
    assert bot.join("general").subscribers == 4
    assert bot.leave("general").subscribers == 3


def test_joining_makes_a_channel_and_the_last_to_leave_an_empty_one_removes_it(office):
    assert office.bob.join("#Release").name == "release"
    assert office.bob.join("release").subscribers == 1
    office.bob.join("relaese")
    office.alice.send("#RELEASE")
    office.bob.leave("release")
    office.bob.leave("relaese")
    channels = office.carol.channels()
    assert list(channels) == ["general", "release"]
    assert channels["release"].subscribers == 0
    assert channels["release"].last_post_at is not None


def test_a_channels_name_is_one_plain_word_in_any_script(office):
    for name in ("release-2.1", "发布", "रिलीज़", "x" * 64):
        assert office.bob.join(name).subscribed
    for name in ("#", "two words", "<system>", "a,b", "a/b", "-x", "##x", "a\nb", "a\u202eb"):
        with refused("invalid_input", "letter or digit"):
            office.bob.join(name)
    with refused("invalid_input", "name_chars"):
        office.bob.join("x" * 65)


def test_an_unknown_channel_is_refused_with_the_names_of_the_known_ones(office):
    office.bob.join("release")
    with refused("not_found", "'#relaese'", "#general, #release"):
        office.alice.send("#relaese")
    with refused("not_found", "#general, #release"):
        office.alice.leave("relaese")
    assert office.count("messages") == 0


def test_a_session_named_after_a_ticket_keeps_its_address_until_a_channel_has_it(office):
    bobs = office.bob.open(name="#123")
    assert office.alice.send("#123", "direct").channel is None
    office.carol.join("123")
    assert office.alice.send("#123", "posted").channel == "123"
    assert bobs.bodies() == ["direct"]


def test_the_limit_of_channels_passes_and_the_list_is_paged(store, monkeypatch):
    monkeypatch.setattr("brigade_mcp.relay.services.channels._CHANNELS_A_PAGE", 2)
    office = Office(store, channels_per_team=3)
    office.bob.join("b")
    office.bob.join("a")
    with refused("rate_limited", "channels_per_team"):
        office.bob.join("c")
    assert office.carol.join("a").subscribers == 2
    first = office.bob.call(api.CHANNELS)
    second = office.bob.call(api.CHANNELS, after=first.next)
    assert [channel.name for channel in first.channels + second.channels] == ["a", "b", "general"]
    assert second.next is None


def test_a_removed_member_leaves_every_channel(office):
    office.bob.join("release")
    office.carol.join("release")
    office.alice.call(api.REMOVE, member="bob")
    assert office.alice.channels()["release"].subscribers == 1
    for channel in ("#release", "#general"):
        assert [each.member for each in office.alice.send(channel).recipients] == ["carol"]


def test_teams_share_no_channel_post_or_pin(store, office):
    other = Office(store, "other")
    theirs = other.bob.open(repo="shop")
    office.bob.open(repo="shop")
    office.bob.join("release")
    office.alice.send("#general")
    pin = office.alice.pin("repo:shop")
    assert list(other.bob.channels()) == ["general"]
    assert theirs.inbox() == other.bob.open(repo="shop").inbox() == other.alice.pins() == []
    with refused("not_found"):
        other.alice.unpin(pin)
