"""The two intake limits: their edges, and what senders and users learn of them."""

import pytest

from brigade_mcp.pump.intake import Intake, IntakeLimits
from brigade_mcp.wire.errors import InvalidInput
from tests.support.host import roster
from tests.support.processes import wait_for
from tests.support.team import bodies, session_id


def test_a_request_takes_exactly_its_limit_or_any_one_message():
    intake = Intake(IntakeLimits())
    assert intake.obstacle(0, 200_000) is None
    intake.take(0, 59_000)
    assert intake.obstacle(0, 1000) is None
    assert intake.obstacle(0, 1001) == "request_full"
    assert intake.obstacle(0, 1000, promised=1) == "request_full"


def test_the_hour_takes_exactly_its_limit_and_frees_room_as_mail_grows_old():
    intake = Intake(IntakeLimits())
    intake.take(0, 200_000)
    intake.take(1800, 99_000)
    intake.note_all_seen()
    assert intake.obstacle(3599, 1000) is None
    assert intake.obstacle(3599, 1001) == "hourly_limit"
    assert intake.obstacle(3600, 201_000) is None
    assert intake.obstacle(3600, 201_001) == "hourly_limit"


@pytest.mark.parametrize("value", ["0", "-1", "60k", "9" * 5000])
def test_a_limit_that_is_no_positive_number_is_refused_by_name(monkeypatch, value):
    monkeypatch.setenv("BRIGADE_INTAKE_HOURLY_CHARS", value)
    with pytest.raises(InvalidInput, match="BRIGADE_INTAKE_HOURLY_CHARS"):
        IntakeLimits.from_environment()


def test_mail_over_the_hourly_limit_waits_says_why_and_follows_a_persons_prompt(team):
    alice = team.alice.api.session()
    bob = team.member("bob").host(BRIGADE_INTAKE_HOURLY_CHARS="4000")
    address = bob.id
    bob.prompt()
    alice.send(address, "1" * 2000)
    bob.take()
    second = alice.send(address, "2" * 3000)["message_id"]

    def recipient():
        return alice.api.record(second)["recipients"][0]

    wait_for(lambda: "hourly limit" in str(recipient()["reason"]))
    wait_for(lambda: roster(team)[address]["blocked"] == "over its intake limit")
    assert bodies(bob.mcp.call("TeamReadInbox")) == []

    bob.hook("UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    bob.hook("Stop", session_crons='[{"prompt": "Check the build."}]')
    bob.prompt("Check the build.")
    team.alice.ok("ping", address)
    assert not any("2" * 3000 in post for _, post in bob.inbox.posts.queue)
    assert recipient()["status"] == "accepted"

    bob.prompt("I am back.")
    assert "2" * 3000 in bob.take()
    wait_for(lambda: roster(team)[address]["blocked"] is None)


@pytest.mark.slow
def test_a_backlog_of_several_pages_is_read_whole_and_in_order(start_team):
    team = start_team(page_bytes=40_000)
    person = team.member("bob")
    server = person.mcp()
    address = session_id(server)
    server.close()
    alice = team.alice.api.session()
    sent = [f"{number}" * 15_000 for number in range(9)]
    for body in sent:
        alice.send(address, body)

    server = person.mcp()
    read = []
    while len(read) < len(sent):
        page = bodies(server.call("TeamReadInbox"))
        assert page, "an inbox with mail in it was said to be empty"
        read += page
    assert read == sent
