"""The first release's own code, run against this one's, and on the data that it stored."""

import pytest

from tests.support.checks import refused
from tests.support.processes import BRIGADE, wait_for
from tests.support.team import bodies, session_id

pytestmark = pytest.mark.slow


def joined(team, name, program):
    person = team.stranger(name)
    person.program = program
    person.ok("join", team.alice.json("invite", name)["invite"])
    return person


def test_the_old_code_really_is_the_old_code(first_release, team):
    assert joined(team, "bob", first_release).ok("--version") == "brigade 0.1.0\n"
    assert team.alice.ok("--version") != "brigade 0.1.0\n"


@pytest.mark.parametrize("relay", ["old", "new"])
def test_old_and_new_sessions_talk_through_either_relay(first_release, start_team, relay):
    team = start_team(program=first_release if relay == "old" else BRIGADE)
    people = [joined(team, "bob", first_release), joined(team, "carol", BRIGADE)]
    hosts = [person.host() for person in people]
    addresses = [host.id for host in hosts]

    for asker, answerer in ((0, 1), (1, 0)):
        hosts[answerer].prompt()
        call = hosts[asker].mcp.start("TeamAsk", to=addresses[answerer], body="Which port?")
        assert "Which port?" in hosts[answerer].take()
        history = hosts[answerer].mcp.call("TeamHistory")["messages"]
        question = history[-1]["message_id"]
        hosts[answerer].mcp.call("TeamSendMessage", reply_to=question, body="8787")
        assert bodies(hosts[asker].mcp.finish(call)) == ["8787"]
        assert people[asker].api.status(question) == "answered"

    for person in people:
        listed = {each["session_id"] for each in person.json("sessions")["sessions"]}
        assert set(addresses) <= listed
        assert "Which port?" in person.ok("history")
        assert "alice" in person.ok("member", "list")
        person.ok("token", "rotate")
        person.ok("inbound", "hold")
        team.alice.ok("send", f"@{person.api('GET', '/v1/me')['member']}", "for review")
        assert "for review" in person.ok("inbox", "--held")
        person.ok("release", "--all")


def test_a_new_client_refuses_what_an_old_relay_would_drop_unseen(first_release, start_team):
    team = start_team(program=first_release)
    bob = joined(team, "bob", BRIGADE)

    assert "upgrade the relay" in bob.fails("send", "@alice", "Lunch?", "--for-person")
    with refused("invalid_input", "upgrade the relay"):
        bob.mcp().call("TeamSendMessage", to="@alice", body="Lunch?", for_person=True)
    assert team.alice.json("inbox")["messages"] == []

    bob.ok("inbound", "hold")
    team.alice.ok("send", "@bob", "spam")
    assert "upgrade the relay" in bob.fails("release", "--all", "--discard")
    assert bodies(bob.json("inbox", "--held")) == ["spam"]


def test_an_old_session_is_not_given_mail_for_its_person(first_release, team):
    bob = joined(team, "bob", first_release)
    server = bob.mcp()
    session_id(server)

    sent = team.alice.json("send", "@bob", "Lunch?", "--for-person")
    team.alice.ok("send", "@bob", "ordinary")

    assert bodies(server.call("TeamReadInbox", wait_seconds=30)) == ["ordinary"]
    assert team.alice.api.status(sent["message_id"]) == "accepted"


def test_an_old_session_gets_a_backlog_of_many_pages(first_release, start_team):
    team = start_team(session_sends_per_minute=1000)
    server = joined(team, "bob", first_release).mcp()
    address = session_id(server)
    sender = team.alice.api.session()
    sent = [f"{number} ".ljust(30_000, "x") for number in range(60)]
    for body in sent:
        sender.send(address, body)

    received = []
    while len(received) < len(sent):
        page = bodies(server.call("TeamReadInbox", wait_seconds=30))
        assert page
        received += page
    assert received == sent


def test_a_database_and_homes_of_the_first_release_open_whole(first_release, start_team, database):
    team = start_team(program=first_release, database=database)
    bob = joined(team, "bob", first_release)
    carol = joined(team, "carol", first_release)
    open_invite = team.alice.json("invite", "dave")["invite"]
    bot = team.alice.json("token", "create", "ci")["token"]
    server = bob.mcp(conversation="kept")
    address = session_id(server)
    server.call("TeamSetStatus", status="migrating")
    read = team.alice.json("send", address, "read before")["message_id"]
    assert bodies(server.call("TeamReadInbox", wait_seconds=30)) == ["read before"]
    wait_for(lambda: team.alice.api.status(read) == "delivered")
    server.close()
    retried = {"idempotency_key": "once", "to": address, "body": "unread"}
    unread = team.alice.api("POST", "/v1/messages", **retried)["message_id"]
    carol.ok("inbound", "hold")
    carol.ok("mute", "bob")
    team.alice.ok("send", "@carol", "held")
    audit = team.alice.json("audit")["entries"]
    team.relay.close()

    for upgraded in (team, team.relay, team.alice, bob, carol):
        upgraded.program = BRIGADE
    team.relay.start()

    assert team.alice.json("audit")["entries"] == audit
    assert team.alice.api("POST", "/v1/messages", **retried)["message_id"] == unread
    assert team.alice.api.status(read) == "delivered"
    server = bob.mcp(conversation="kept")
    own_row = server.call("TeamListSessions")["self"]
    assert own_row["session_id"] == address
    assert own_row["status"] == "migrating"
    assert bodies(server.call("TeamReadInbox", wait_seconds=30)) == ["unread"]
    assert bodies(carol.json("inbox", "--held")) == ["held"]
    assert carol.api("GET", "/v1/me")["muted"] == ["bob"]
    team.stranger("dave").ok("join", open_invite)
    team.stranger("ci", BRIGADE_URL=team.relay.url, BRIGADE_TOKEN=bot).ok("send", "@dave", "green")


def test_the_first_release_still_runs_in_a_home_that_this_one_has_used(first_release, team):
    """During an upgrade, sessions that are already open go on with the old code."""
    bob = joined(team, "bob", BRIGADE)
    bob.ok("notifications", "off")
    server = bob.mcp(conversation="kept")
    address = session_id(server)
    server.close()

    bob.program = first_release
    assert session_id(bob.mcp(conversation="kept")) == address
    bob.ok("project", "off")

    bob.program = BRIGADE
    assert "off" in bob.ok("notifications")
