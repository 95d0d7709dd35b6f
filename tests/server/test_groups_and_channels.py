"""The sending tools with groups, channels and pins."""

import pytest

from tests.support.checks import refused
from tests.support.processes import wait_for
from tests.support.team import bodies


@pytest.fixture(scope="module")
def asker(shared_team):
    person = shared_team.member("asker")
    server = person.mcp()
    server.person = person
    server.call("TeamListSessions")
    return server


def test_a_question_to_a_group_takes_the_first_answer_though_one_member_refuses(asker, new_member):
    people = [new_member() for _ in range(3)]
    first, second, _ = (person.api.session() for person in people)
    people[2].api("PUT", "/v1/inbound", policy="refuse")
    group = ",".join(f"@{person.name}" for person in people)

    call = asker.start("TeamAsk", to=group, body="Which queue?")
    (question,) = wait_for(first.inbox)
    first.send(None, "Redis.", reply_to=question["message_id"], reply_all=True)
    result = asker.finish(call)
    assert result["status"] == "answered"
    assert bodies(result) == ["Redis."]
    assert people[1].name in result["messages"][0]["group"]
    assert "Any others will arrive" in result["note"]

    answer_id = result["messages"][0]["message_id"]
    asker.call("TeamSendMessage", reply_to=answer_id, reply_all=True, body="Agreed.")
    assert second.bodies() == ["Which queue?", "Redis.", "Agreed."]


def test_a_post_with_no_other_subscriber_is_accepted(asker):
    asker.person.api("POST", "/v1/subscriptions", channel="quiet")
    result = asker.call("TeamSendMessage", to="#quiet", body="For the record.")
    assert result["channel"] == "quiet"
    assert result["recipients"] == []


def test_pin_for_pins_for_that_long(shared_team, asker):
    result = asker.call("TeamSendMessage", to="#general", body="No deploys.", pin_for="2d")
    (pin,) = shared_team.alice.api("GET", "/v1/pins")["pins"]
    assert pin["message_id"] == result["message_id"]
    assert pin["expires_at"] - pin["sent_at"] == pytest.approx(2 * 86_400, abs=1)
    assert result["pin"]["scope"] == "#general"


def test_a_broadcast_says_whom_it_did_not_reach(asker, new_member):
    new_member().api.session()
    away = new_member()
    assert away.name in asker.call("TeamSendMessage", to="@all", body="Lunch?")["not_reached"]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("TeamSendMessage", {"to": "#general", "pin_for": "a while"}, "pin_for"),
        ("TeamSendMessage", {"to": "@alice", "pin_for": "2d"}, "#general"),
        ("TeamSendMessage", {"to": "@alice", "reply_all": True}, "reply_to"),
        ("TeamAsk", {"to": "#general"}, "wakes nobody"),
    ],
)
def test_a_call_that_makes_no_sense_says_why(asker, tool, arguments, cause):
    with refused("invalid_input", cause):
        asker.call(tool, body="Hello.", **arguments)
