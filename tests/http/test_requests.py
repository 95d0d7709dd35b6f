"""Requests that are too large, or that never end."""

import json
from contextlib import suppress

import pytest

from brigade_mcp.relay.http.connection import MOST_HEADERS, UNFINISHED_BYTES
from brigade_mcp.wire.limits import Limits
from tests.http.clients import Connection
from tests.support.processes import wait_for

HEADER_BYTES = 64 * 1024
HEALTH = b"GET /healthz HTTP/1.1\r\n\r\n"
CHUNKED = b"POST /v1/messages HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n"


def head_of(size):
    start = b"GET /healthz HTTP/1.1\r\nx-filler: "
    return start.ljust(size - 4, b"x") + b"\r\n\r\n"


def test_64_kib_of_headers_pass_and_one_byte_more_gets_431(port, closing):
    connection = closing(Connection(port))
    for _ in range(3):
        connection.socket.sendall(head_of(HEADER_BYTES))
        assert connection.response()[0] == 200
    connection.socket.sendall(head_of(HEADER_BYTES + 1))
    status, reply = connection.response()
    assert status == 431
    assert "header_bytes" in reply["error"]["message"]


@pytest.mark.parametrize(
    ("start", "filler"),
    [
        (b"GET /", b"x"),
        (b"GET / HTTP/1.1\r\nx-filler: ", b"x"),
        (b"GET / HTTP/1.1\r\n", b"a: b\r\n"),
        (b"", b"\r\n"),
        (CHUNKED + b"1\r\nx\r\n0\r\nx-trailer: ", b"x"),
    ],
    ids=["path", "one header", "many headers", "blank lines", "trailers"],
)
def test_an_endless_request_gets_431_and_is_closed(port, closing, start, filler):
    connection = closing(Connection(port, start + filler * (3 * HEADER_BYTES // len(filler))))
    assert connection.response()[0] == 431
    wait_for(connection.is_closed)


def test_the_number_of_headers_is_bounded_too(port, closing):
    def status_with(count):
        request = b"GET /healthz HTTP/1.1\r\n" + b"a: b\r\n" * count + b"\r\n"
        return closing(Connection(port, request)).response()[0]

    assert status_with(MOST_HEADERS) == 200
    assert status_with(MOST_HEADERS + 1) == 431


def test_what_is_not_http_gets_invalid_input(port, closing):
    status, reply = closing(Connection(port, b"\x16\x03\x01 hello\r\n\r\n")).response()
    assert (status, reply["error"]["code"]) == (400, "invalid_input")


def test_requests_cannot_be_queued_without_end_on_one_connection(port, closing):
    connection = closing(Connection(port))
    with suppress(ConnectionError):
        connection.socket.sendall(HEALTH * 5000)
    wait_for(connection.is_closed)


def test_sends_that_are_queued_on_one_connection_are_each_answered(port, closing, sender, receiver):
    def request(text):
        content = json.dumps({"idempotency_key": text, "to": receiver.id, "body": text})
        return (
            f"POST /v1/messages HTTP/1.1\r\nauthorization: Bearer {sender.api.token}\r\n"
            f"content-length: {len(content)}\r\n\r\n{content}"
        ).encode()

    last = b"GET /healthz HTTP/1.1\r\nconnection: close\r\n\r\n"
    connection = closing(Connection(port, request("first") + request("second")))
    wait_for(lambda: receiver.bodies() == ["first", "second"])
    connection.socket.sendall(request("third") + last)
    answers = b"".join(iter(lambda: connection.socket.recv(4096), b""))
    _, *sends, health = answers.split(b"HTTP/1.1 200 OK")
    assert [b'"message_id"' in answer for answer in sends] == [True] * 3
    assert b'"message_id"' not in health


def test_a_20_mb_body_gets_413_even_from_a_client_that_sends_it_all_first(sender):
    response = sender.api.raw("POST", "/v1/messages", content=b"[" * 20_000_000)
    assert response.status_code == 413


def test_a_request_that_stalls_is_closed(start_team, closing):
    relay = start_team(request_seconds=1).relay
    beginnings = [
        b"",
        b"GET /heal",
        b"GET /healthz HTTP/1.1\r\nhost: re",
        b"POST /v1/messages HTTP/1.1\r\ncontent-length: 100\r\n\r\n{",
        b"POST /v1/join HTTP/1.1\r\ncontent-length: 999999999\r\n\r\n{",
        CHUNKED + b"1\r\n{\r\n",
    ]
    stalled = [closing(Connection(relay.flags["port"], start)) for start in beginnings]
    dripping = [
        closing(Connection(relay.flags["port"], start))
        for start in (b"GET /", b"POST /v1/messages HTTP/1.1\r\ncontent-length: 99999\r\n\r\n")
    ]

    def all_are_closed():
        for connection in dripping:
            with suppress(ConnectionError):
                connection.socket.sendall(b"x")
        return all(connection.is_closed() for connection in stalled + dripping)

    wait_for(all_are_closed, every=0.1)
    log = relay.log.read_text()
    assert '"limit": "request_seconds"' in log
    assert '"level": "error"' not in log


def test_half_sent_bodies_together_are_bounded_and_leave_room_for_a_send(start_team, closing):
    team = start_team(request_seconds=600)
    size = Limits().request_bytes
    request = b"POST /v1/join HTTP/1.1\r\ncontent-length: %d\r\n\r\n" % size + b" " * (size - 1)
    connections = [
        closing(Connection(team.relay.flags["port"], request))
        for _ in range(UNFINISHED_BYTES // size + 1)
    ]
    refused = wait_for(lambda: [each for each in connections if each.is_closed()])
    status, reply = refused[0].response()
    assert status == 503
    assert "half-sent" in reply["error"]["message"]
    own = team.alice.api.session()
    own.send(team.alice.api.session("other"), "still served")

    for connection in connections:
        connection.close()
    large = b"{}".ljust(size)
    wait_for(lambda: team.alice.api.raw("POST", "/v1/held/release", content=large).is_success)
