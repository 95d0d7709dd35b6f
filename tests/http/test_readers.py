"""Readers who never drain what the relay sends them."""

import resource

import psutil
import pytest

from brigade_mcp.relay.http.middleware.slow_readers import UNREAD_BYTES_PER_MEMBER
from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.ids import terminal_id
from tests.http.clients import LARGEST_BODY, Connection, fill
from tests.support.processes import wait_for
from tests.support.team import UNLIMITED

MIB = 1024 * 1024


def never_reading(port, session, route, headers=""):
    path = f"{session.path}/{route}?epoch={session.fields['epoch']}"
    tls = session.api.url.startswith("https:")
    return Connection.get(port, path, session.api.token, headers, tls=tls)


@pytest.mark.parametrize(
    "flags",
    [{}, pytest.param({"scheme": "https", "tls": "self-signed"}, marks=pytest.mark.slow)],
    ids=["plain", "TLS"],
)
def test_a_stream_or_a_reply_that_is_left_unread_is_closed(start_team, closing, flags):
    team = start_team(drain_seconds=1, **flags)
    port = team.relay.flags["port"]
    receiver = team.alice.api.add("bob").session()
    sender = team.alice.api.session()
    readers = []
    # A small reply fits in the relay's write buffer, and a large one does not.
    for count in (1, 1, 1, 1, 16):
        fill(sender, receiver, count, filler=str(len(readers)))
        readers.append(closing(never_reading(port, receiver, "inbox", "connection: close\r\n")))
    readers.append(closing(never_reading(port, receiver, "inbox")))
    readers.append(closing(never_reading(port, receiver, "stream")))
    relay = psutil.Process(team.relay.process.pid)
    wait_for(lambda: not any(each.raddr for each in relay.net_connections()), seconds=90)
    assert all(reader.status == 200 for reader in readers)
    log = team.relay.log.read_text()
    assert '"limit": "drain_seconds"' in log
    assert '"level": "error"' not in log


def test_unread_streams_and_replies_are_dropped_when_their_member_is_removed(
    shared_team, port, sender, receiver, closing
):
    fill(sender, receiver, 20)
    readers = [closing(never_reading(port, receiver, kind)) for kind in ("stream", "inbox")]
    member = receiver.api("GET", "/v1/me")["member"]
    assert not any(reader.is_closed() for reader in readers)
    shared_team.alice.api("DELETE", f"/v1/members/{member}")
    # This deadline is half of drain_seconds, so it is the removal that closes them.
    wait_for(lambda: all(reader.is_closed() for reader in readers), seconds=30)


def test_a_stream_that_is_read_late_misses_nothing(port, sender, receiver):
    with receiver.stream() as events:
        sent = fill(sender, receiver, 40, filler="\x01")
        received = []
        while len(received) < len(sent):
            received += [mail["message_id"] for mail in next(events).get("messages", [])]
    assert received == sent


def test_a_member_can_leave_only_so_much_unread(port, sender, receiver, closing):
    count = 20
    fill(sender, receiver, count)
    readers = []
    while not readers or readers[-1].status == 200:
        assert len(readers) <= UNREAD_BYTES_PER_MEMBER // (count * LARGEST_BODY) + 2
        readers.append(closing(never_reading(port, receiver, "inbox")))
    assert readers[-1].status == 429
    assert sender.inbox() == []

    for reader in readers:
        reader.close()
    wait_for(lambda: receiver.api.raw("GET", "/v1/me").is_success)


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_under_a_memory_cap_the_relay_outlasts_abuse_and_serves_another_team(start_team, closing):
    team = start_team(**UNLIMITED | {"backlog_per_recipient": 1000}, drain_seconds=600)
    port = team.relay.flags["port"]
    others = team.alice.api.join(
        Invite.parse(team.operator("team", "create", "other")["invite"]).secret
    )
    writer = others.session("writer")
    reader = others.session("reader")

    def serve_the_other_team():
        reader.report()
        with reader.stream() as events:
            message_id = writer.send(reader)["message_id"]
            mail = next(event["messages"] for event in events if event.get("messages"))
        assert [each["message_id"] for each in mail] == [message_id]
        reader.ack(message_id)

    serve_the_other_team()
    relay = psutil.Process(team.relay.process.pid)
    idle = relay.memory_info()
    cap = idle.vms + 512 * MIB
    resource.prlimit(relay.pid, resource.RLIMIT_AS, (cap, cap))

    for _ in range(3):
        endless = closing(Connection(port, b"GET /healthz HTTP/1.1\r\n"))
        assert endless.send_until_cut(b"x-filler: " + b"x" * 60_000 + b"\r\n", 100_000 * MIB)
        serve_the_other_team()

    # Any number of streams may read a terminal's inbox. JSON writes each of these bytes as six.
    bob = team.alice.api.add("bob")
    terminal = f"/v1/sessions/{terminal_id(bob('GET', '/v1/me')['member_id'])}"
    sent = fill(team.alice.api.session(), "@bob", 1000, filler="\x01")
    streams = [closing(Connection.get(port, f"{terminal}/stream", bob.token)) for _ in range(120)]
    assert {stream.status for stream in streams} == {200}
    serve_the_other_team()

    received = []
    page = bob("GET", f"{terminal}/inbox")
    while True:
        received += [mail["message_id"] for mail in page["messages"]]
        if not page["next"]:
            break
        page = bob("GET", f"{terminal}/inbox", after=page["next"])
    assert received == sent
    replies = [closing(Connection.get(port, f"{terminal}/inbox", bob.token)) for _ in range(120)]
    assert {reply.status for reply in replies} == {200, 429}
    serve_the_other_team()

    growth = relay.memory_info().rss - idle.rss
    print(f"The relay grew by {growth // MIB} MiB.")
    assert growth < 256 * MIB
    team.alice.api("DELETE", "/v1/members/bob")
    unread = [each for each in streams + replies if each.status == 200]
    wait_for(lambda: all(each.is_closed() for each in unread), seconds=120)
    serve_the_other_team()
    assert '"level": "error"' not in team.relay.log.read_text()
