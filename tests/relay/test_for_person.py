"""Mail that is meant for a person, and the overview that tells them of it."""

from brigade_mcp.wire import api
from brigade_mcp.wire.ids import terminal_id
from tests.support.checks import refused


def test_it_goes_to_the_terminal_by_any_address_and_is_delivered_only_from_there(direct):
    bobs = direct.session(direct.bob, repo="shop")
    direct.session(direct.bob)
    terminal = terminal_id(direct.bob.member_id)
    for address in ("@bob", bobs, "repo:shop", "bob/shop", "@all"):
        sent = direct.send(direct.alice, address, for_person=True, body=address)
        assert [each.session_id for each in sent.recipients] == [terminal]
    assert direct.bodies(direct.bob, bobs) == []
    assert direct.bodies(direct.bob, direct.session(direct.bob)) == []
    assert direct.ack(direct.bob, bobs, sent) == 0
    assert direct.overview(direct.bob).for_person == 5

    mail = direct.call(api.INBOX, direct.bob, session_id=terminal).messages
    assert [(each.for_person, each.wake) for each in mail] == [(True, False)] * 5
    assert direct.recipient(direct.alice, sent).status == "accepted"
    direct.ack(direct.bob, terminal, sent)
    assert direct.recipient(direct.alice, sent).status == "delivered"
    assert direct.overview(direct.bob).for_person == 4
    assert direct.call(api.HISTORY, direct.bob, limit=1).messages[0].for_person


def test_it_obeys_a_hold_and_a_mute(direct):
    direct.call(api.INBOUND, direct.bob, policy="hold")
    sent = direct.send(direct.alice, "@bob", for_person=True)
    overview = direct.overview(direct.bob)
    assert (overview.held, overview.for_person, overview.newest_for_person) == (1, 0, [])
    direct.call(api.RELEASE, direct.bob)
    assert direct.overview(direct.bob).for_person == 1
    direct.call(api.MUTE, direct.bob, member="alice")
    assert direct.overview(direct.bob).for_person == 0
    assert direct.recipient(direct.alice, sent).status == "refused"


def test_it_is_refused_for_a_bot_as_a_ping_and_under_the_key_of_plain_mail(direct):
    direct.add_bot("ci")
    with refused("invalid_input", "ci is a bot"):
        direct.send(direct.alice, "@ci", for_person=True)
    with refused("invalid_input", "for_person"):
        direct.send(direct.alice, "@bob", for_person=True, kind="ping")
    direct.send(direct.alice, "@bob", idempotency_key="key", body="same")
    with refused("conflict"):
        direct.send(direct.alice, "@bob", idempotency_key="key", body="same", for_person=True)


def test_a_script_can_notify_its_own_person_often_without_being_taken_for_a_loop(direct):
    for _ in range(40):
        direct.send(direct.bob, "@bob", for_person=True)
    assert direct.overview(direct.bob).for_person == 40


def test_the_overview_previews_the_newest_five_on_one_line(direct):
    for number in range(5):
        direct.send(direct.alice, "@bob", for_person=True, summary=str(number))
    direct.send(direct.alice, "@bob", for_person=True, body="\x1b[31m\nred " + "x" * 30_000)
    *summaries, start = [each.preview for each in direct.overview(direct.bob).newest_for_person]
    assert summaries == ["1", "2", "3", "4"]
    assert start.startswith("␛[31m red xxx")
    assert len(start) == 120


def test_a_stream_is_sent_the_overview_whenever_it_changes(start):
    # With no heartbeat, only a wake-up can bring the news.
    team = start(heartbeat_seconds=3600, lease_seconds=10800)
    with team.b.stream() as events:

        def next_counts():
            overview = next(event for event in events if "overview" in event)["overview"]
            return overview["online"], overview["held"], overview["for_person"]

        assert next_counts() == (2, 0, 0)
        team.a.send("@bob", for_person=True)
        assert next_counts() == (2, 0, 1)
        team.b.api("PUT", "/v1/inbound", policy="hold")
        assert next_counts() == (2, 1, 0)
        team.a.leave()
        assert next_counts() == (1, 1, 0)
        team.b.api("POST", "/v1/held/release", discard=True)
        assert next_counts() == (1, 0, 0)
