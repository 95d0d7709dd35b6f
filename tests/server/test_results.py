"""Every result fits by what is really written, and counts what it leaves out."""

import json

import pytest

from tests.support.checks import refused
from tests.support.processes import wait_for
from tests.support.team import UNLIMITED, bodies, session_id

# Claude Code shows only a preview of a result that is longer than this.
HOST_LIMIT = 50_000


def call_and_measure(server, tool, **arguments):
    text = server.text(server.start(tool, **arguments))
    assert len(text.encode("utf-16-le")) // 2 < HOST_LIMIT
    return json.loads(text)


@pytest.fixture
def big_team(start_team):
    return start_team(sessions_per_member=10_000, lease_seconds=3600, **UNLIMITED)


def test_a_roster_of_320_fits_counts_the_rest_and_can_be_narrowed(big_team):
    alice = big_team.alice.api
    oldest = alice.add("Carol").session(repo="Payments", host="codex", blocked="quota")
    for number in range(319):
        alice.session(f"work-{number}", repo="shop", status='"🙂' * 50)
    bob = big_team.member("bob").mcp()

    everyone = call_and_measure(bob, "TeamListSessions")
    assert len(everyone["sessions"]) + everyone["online_omitted"] == 320
    assert len(everyone["sessions"]) > 50
    assert "`member` or `repo`" in everyone["note"]

    for filters in ({"member": "@carol"}, {"repo": "payments"}, {"repo": "repo:PAYMENTS"}):
        narrowed = bob.call("TeamListSessions", **filters)
        (row,) = narrowed["sessions"]
        assert row["session_id"] == oldest.id
        assert row["host"] == "codex"
        assert row["blocked"] == "out of quota"
        assert "online_omitted" not in narrowed

    nobody = bob.call("TeamListSessions", member="carol", repo="shop")
    assert nobody["sessions"] == []
    assert "None of the 320" in nobody["note"]


@pytest.mark.parametrize("count", [400, pytest.param(2000, marks=pytest.mark.slow)])
def test_a_broadcast_is_accepted_and_its_result_fits_with_the_refusals_first(big_team, count):
    alice = big_team.alice.api
    for number in range(count - 1):
        last = alice.session(f"work-{number}")
    carol = alice.add("carol")
    carol.session()
    carol("PUT", "/v1/inbound", policy="refuse")
    bob = big_team.member("bob").mcp()

    sent = call_and_measure(bob, "TeamSendMessage", to="@all", body="The build is red.")
    record = call_and_measure(bob, "TeamHistory", message_id=sent["message_id"])["messages"][0]
    call = bob.start("TeamAsk", to="@all", body="Who broke it?")
    wait_for(lambda: len(last.inbox()) == 2)
    last.send(None, "x" * 32_000, reply_to=last.inbox()[1]["message_id"])
    assert len(bob.text(call)) < HOST_LIMIT
    asked = bob.finish(call)

    assert sent["status"] == "accepted"
    assert bodies(asked) == ["x" * 32_000]
    for result in (sent, record, asked):
        assert len(result["recipients"]) + result["recipients_omitted"] == count
        statuses = dict(result["recipient_statuses"])
        # A large send goes out in parts, so the answer can come before its last part.
        answered = statuses.pop("answered", 0) if result is asked else 0
        assert statuses == {"accepted": count - 1 - answered, "refused": 1}
        assert answered <= 1
        assert result["recipients"][0]["member"] == "carol"


def test_two_json_bodies_that_fit_only_unescaped_come_in_two_results(shared_team, new_member):
    alice = shared_team.alice.api.session()
    bob = new_member().mcp()
    sent = [json.dumps([letter] * 4750, separators=(",", ":")) for letter in "ab"]
    for body in sent:
        alice.send(session_id(bob), body)
    wait_for(lambda: len(bob.call("TeamHistory")["messages"]) == 2)

    first = call_and_measure(bob, "TeamReadInbox", wait_seconds=30)
    second = call_and_measure(bob, "TeamReadInbox", wait_seconds=30)

    assert bodies(first) == [sent[0]]
    assert bodies(second) == [sent[1]]
    assert second["more"] == 0


def test_many_small_messages_are_measured_with_their_fields(shared_team, new_member):
    alice = shared_team.alice.api.session()
    bob = new_member().mcp()
    address = session_id(bob)
    sent = [str(number) for number in range(400)]
    for body in sent:
        alice.send(address, body)

    history = call_and_measure(bob, "TeamHistory", limit=1000)
    received = []
    while len(received) < len(sent):
        received += bodies(call_and_measure(bob, "TeamReadInbox", wait_seconds=30))

    assert received == sent
    assert len(history["messages"]) + history["older_omitted"] == len(sent)
    assert history["more"] is True


def test_20_mb_of_text_is_refused_for_its_size_before_it_is_scanned(shared_team, new_member):
    bob = new_member().mcp()
    # A scan that came first would find this token, and give another reason.
    text = f"{shared_team.alice.api.token} ".ljust(20_000_000, "x")
    with refused("invalid_input", "body_bytes"):
        bob.call("TeamSendMessage", to="@alice", body=text)
    with refused("invalid_input", "body_bytes"):
        bob.call("TeamAsk", to="@alice", body=text)
    with refused("invalid_input", "summary_chars"):
        bob.call("TeamSendMessage", to="@alice", body="hello", summary=text)
    with refused("invalid_input", "summary_chars"):
        bob.call("TeamSetStatus", status=text)
