"""Each limit passes at N and refuses N+1, naming itself. Defaults are used where that is quick."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from tests.support.checks import refused
from tests.support.processes import wait_for
from tests.support.team import Api, Refused, http


def test_sizes(team):
    team.a.send(team.b, "é" * 16384, summary="é" * 200)
    team.a.send(team.b, "\x01" * 32768)
    with refused("invalid_input", "body_bytes"):
        team.a.send(team.b, "é" * 16384 + "x")
    with refused("invalid_input", "summary_chars"):
        team.a.send(team.b, summary="x" * 201)
    team.a.report(name="é" * 64, status="é" * 200)
    team.alice.api.add("é" * 64)
    for action in (lambda: team.a.report(name="x" * 65), lambda: team.alice.api.add("x" * 65)):
        with refused("invalid_input", "name_chars"):
            action()
    with refused("invalid_input", "summary_chars"):
        team.a.report(status="x" * 201)
    assert len(team.b.inbox()) == 2


def test_sends_a_minute_for_a_session_and_for_a_member(team):
    for sender in [team.a, *(team.a.api.session() for _ in range(3))]:
        for _ in range(59):
            sender.send(team.b)
        last = sender.send(team.b, "last", idempotency_key="last")
        with refused("rate_limited", "session_sends_per_minute", "Retry in") as caught:
            sender.send(team.b)
        assert 0 < int(caught.value.response.headers["retry-after"]) <= 60
        assert sender.send(team.b, "last", idempotency_key="last") == last  # a retry is no new send
    with refused("rate_limited", "member_sends_per_minute"):
        team.a.api.session().send(team.b)
    team.b.send(team.a)


def test_backlogs_hold_under_concurrent_sends(start):
    team = start(session_sends_per_minute=10**6, member_sends_per_minute=10**6)

    def flood(sender, count):
        def send(_):
            with suppress(Refused):
                return sender.send(team.b)

        with ThreadPoolExecutor(8) as pool:
            return sum(map(bool, pool.map(send, range(count))))

    assert flood(team.a, 210) == 200
    with refused("rate_limited", "backlog_per_sender"):
        team.a.send(team.b)
    assert [flood(team.a.api.session(), 170) for _ in range(5)] == [170] * 4 + [120]
    late = team.a.api.session()
    with refused("rate_limited", "backlog_per_recipient"):
        late.send(team.b)
    team.b.ack(team.b.inbox()[0]["message_id"])
    late.send(team.b)


def test_mail_that_a_host_without_hooks_was_given_does_not_block_its_sender(start):
    team = start(backlog_per_sender=1)
    first = team.a.send(team.b)["message_id"]
    team.b.ack(first, status="posted")
    team.a.send(team.b, "second")
    assert team.b.bodies() == ["second"]
    assert team.a.api.status(first) == "posted"


def trade(first, second, count):
    for turn in range(count):
        if turn % 2 == 0:
            first.send(second)
        else:
            second.send(first)


def test_automatic_replies_stop_at_the_limit_and_a_prompt_on_either_side_resets_it(team):
    for prompted in (team.a, team.b):
        trade(team.a, team.b, 1 + 32)
        with refused("loop_detected", "automatic_replies"):
            team.b.send(team.a)
        team.b.send(team.alice.api.session())  # only this pair is stopped
        prompted.report(prompted=True)


def test_a_long_dialogue_in_which_a_person_takes_part_is_not_stopped(start):
    team = start(automatic_replies=2)
    for _ in range(5):
        team.a.send(team.b, prompted=True)
        team.b.send(team.a)
    for _ in range(5):
        team.b.send(team.a)  # a monologue is no back-and-forth
    assert len(team.a.inbox()) == 10


def test_the_fourth_identical_message_is_refused_but_not_the_same_reply_to_different_messages(team):
    for to in (team.b, "@bob", "bobs"):
        team.a.send(to, "again")
    with refused("loop_detected", "identical_per_minute"):
        team.a.send(team.b, "again")
    team.a.send(team.b.api.session(), "again")
    for asked in [team.a.send(team.b)["message_id"] for _ in range(4)]:
        team.b.send(None, "Done.", reply_to=asked)
    assert team.a.bodies() == ["Done."] * 4


def test_sessions_and_streams_per_member(start):
    team = start(sessions_per_member=2, streams_per_member=2)
    second = team.b.api.session()
    with refused("rate_limited", "sessions_per_member"):
        team.b.api.session()
    second.leave()
    team.b.api.session()

    def opens():
        with suppress(Refused), team.b.api.stream("/v1/changes"):
            return True

    with ExitStack() as streams:
        streams.enter_context(team.b.api.stream("/v1/changes"))
        replaced = streams.enter_context(team.b.stream())
        with refused("rate_limited", "streams_per_member"):
            streams.enter_context(team.b.api.stream("/v1/changes"))
        streams.enter_context(team.b.stream())  # a reconnect takes its own place
        assert "error" in list(replaced)[-1]
    wait_for(opens)


def test_failed_logins_are_limited_and_valid_ones_are_not(team):
    stranger = Api(team.relay.url, "brg_wrong")
    for _ in range(10):
        with refused("unauthenticated"):
            stranger("GET", "/v1/me")
        with refused("unauthenticated"):
            stranger.join("wrong")
    with refused("rate_limited", "failed_logins_per_minute"):
        stranger.join("wrong")
    assert team.alice.api.add("carol")("GET", "/v1/me")["member"] == "carol"


@pytest.mark.parametrize(
    "framing",
    [
        b"content-length: 999999999\r\n\r\n",
        b"transfer-encoding: chunked\r\n\r\nfffffff\r\n" + b"x" * 300_000,
    ],
    ids=["declared", "chunked"],
)
def test_an_oversized_request_is_refused_before_it_has_all_been_sent(start_team, framing):
    address = ("127.0.0.1", start_team().relay.flags["port"])
    with socket.create_connection(address, timeout=30) as connection:
        connection.sendall(b"POST /v1/messages HTTP/1.1\r\nhost: relay\r\n" + framing)
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_malformed_requests_get_invalid_input(team):
    good = {"idempotency_key": "k", "to": "@bob", "body": "x"}
    changes = [
        {"body": 5},
        {"body": ""},
        {"body": " "},
        {"body": "\ud800"},
        {"to": "\x00"},
        {"to": ["x"]},
        {"wake": "yes"},
        {"kind": "notice"},
        {"kind": "pong"},
    ]
    broken = [b"", b"{", b"[]", b"null", b"\xff\xfe", b"[" * 100_000, b'{"body": NaN}']
    for content in broken + [json.dumps(good | change).encode() for change in changes]:
        response = team.a.api.raw("POST", "/v1/messages", content=content)
        assert response.status_code == 400, content[:50]
        assert response.json()["error"]["code"] == "invalid_input"
    for query in ({"limit": "x"}, {"limit": 10**30}, {"member": "\x00"}):
        with refused("invalid_input"):
            team.a.api("GET", "/v1/messages", **query)
    with refused("invalid_input"):
        team.a.report(epoch=2**63)
    assert team.b.inbox() == []


def test_behind_a_proxy_failed_logins_count_against_the_address_that_it_forwards(start_team):
    relay = start_team(failed_logins_per_minute=1).relay

    def status(address):
        return http().get(f"{relay.url}/v1/me", headers={"x-forwarded-for": address}).status_code

    assert status("192.0.2.1") == 401
    assert status("192.0.2.1") == 429
    assert status("192.0.2.2") == 401
