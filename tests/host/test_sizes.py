"""What is marked delivered is whole in the model's request, and no request is flooded."""

import json
from itertools import pairwise

import pytest

from tests.support.claude import TOOLS
from tests.support.host import roster
from tests.support.model import Use, brigade_tool, news, text_of, tool_results
from tests.support.processes import wait_for

pytestmark = [pytest.mark.host, pytest.mark.slow]

JSON_BODY = json.dumps([{"a": "b"}] * 1580, separators=(",", ":")).replace("b", '\\"')
COLOUR_LOG = "\x1b[31mE\x1b[0m\n" * 2970


def bodies_in_results(request):
    results = [json.loads(text) for text in tool_results(request)]
    return [message["body"] for result in results for message in result["messages"]]


def test_bodies_that_grow_when_escaped_reach_the_model_whole_through_the_inbox(team, claude):
    sent = ["1" + JSON_BODY, "2" + JSON_BODY, COLOUR_LOG, "\x01" * 32768]

    def script(request):
        is_done = '"more":0' in news(request)
        return "ok" if is_done else brigade_tool("TeamReadInbox")

    room = {"BRIGADE_INTAKE_HOURLY_CHARS": "1000000"}
    bob = claude(team.member("bob"), script, env=room)
    alice = team.alice.api.session()
    ids = [alice.send(bob.id, body, wake=False)["message_id"] for body in sent]
    team.alice.ok("ping", bob.id)
    bob.turn("Read everything.")

    assert bodies_in_results(bob.model.requests[-1]) == sent
    wait_for(lambda: {alice.api.status(each) for each in ids} == {"delivered"})


@pytest.mark.slow
def test_reads_in_one_batch_share_one_requests_limit(team, claude):
    def script(request):
        return [brigade_tool("TeamReadInbox")] * 4 if "Read." in news(request) else "ok"

    bob = claude(team.member("bob"), script)
    alice = team.alice.api.session()
    sent = [f"{number}" * 25_000 for number in range(4)]
    ids = [alice.send(bob.id, body, wake=False)["message_id"] for body in sent]
    team.alice.ok("ping", bob.id)
    bob.turn("Read.")

    assert bodies_in_results(bob.model.requests[-1]) == sent[:2]
    wait_for(lambda: alice.api.status(ids[1]) == "delivered")
    assert [alice.api.status(each) for each in ids[2:]] == ["accepted", "accepted"]


@pytest.mark.slow
def test_25_long_messages_in_mid_turn_keep_within_both_intake_limits(team, claude):
    def script(request):
        return Use("Bash", {"command": "sleep 0.2"}) if is_working else "ok"

    def with_status(status):
        records = team.alice.api("GET", "/v1/messages", limit=100)["messages"]
        return [record for record in records if record["status"] == status]

    def wait_for_hourly_limit(delivered):
        def reasons():
            return [str(record["recipients"][0]["reason"]) for record in with_status("accepted")]

        wait_for(lambda: len(with_status("delivered")) == delivered, 90, every=0.3)
        wait_for(lambda: all("hourly limit" in reason for reason in reasons()), every=0.3)
        wait_for(lambda: bob.model.seen().count("x" * 32_000) == delivered, every=0.3)

    is_working = True
    bob = claude(team.member("bob"), script)
    bob.say("Work.")
    wait_for(lambda: bob.model.requests)
    for number in range(25):
        team.alice.api.session().send(bob.id, f"{number:02}".ljust(32768, "x"))

    wait_for_hourly_limit(delivered=8)
    wait_for(lambda: roster(team)[bob.id]["blocked"] == "over its intake limit")
    is_working = False
    wait_for(lambda: bob.turns)
    bob.say("I am back.")
    wait_for_hourly_limit(delivered=16)

    sizes = [len(text_of(request["messages"])) for request in bob.model.requests]
    assert max(after - before for before, after in pairwise(sizes)) <= 60_000
    for record in with_status("delivered"):
        assert bob.model.seen().count(record["body"]) == 1


@pytest.mark.slow
def test_a_read_that_went_to_the_background_takes_nothing_that_would_be_cut(team, terminal):
    def script(request):
        if request.get("tools") and "Wait for mail." in news(request):
            return brigade_tool("TeamReadInbox", wait_seconds=600)
        return "ok"

    def conversations():
        return [text_of(request["messages"]) for request in bob.model.requests]

    soon = {"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "4000"}
    bob = terminal(team.member("bob"), script, env=soon, args=["--allowedTools", TOOLS])
    bob.type("Wait for mail.")
    wait_for(lambda: any(map(tool_results, bob.model.requests)), 90)
    body = "&" * 32_000 + "The end."
    message = team.alice.api.session().send(bob.id, body)["message_id"]
    wait_for(lambda: team.alice.api.status(message) == "delivered", 60)
    wait_for(lambda: any(body in text for text in conversations()), every=0.3)
    assert not any("&amp;&amp;" in text for text in conversations())
