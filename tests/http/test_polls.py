"""Long polls, and the client's fall back on them behind a proxy that buffers streams."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

import anyio
import pytest

from brigade_mcp.client import events as client_events
from brigade_mcp.client import stream
from brigade_mcp.wire import api
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import AsSession
from tests.http.clients import client_at, fill, following, next_with
from tests.support.checks import refused
from tests.support.processes import wait_for
from tests.support.proxies import BufferingNginx, FaultyProxy

pytestmark = pytest.mark.anyio


@pytest.fixture
def impatient(monkeypatch):
    """The client gives up on a stream in a fraction of the usual time."""
    monkeypatch.setattr(client_events, "SUSPECT_AFTER_SECONDS", 0.1)
    monkeypatch.setattr(client_events, "LAST_CHANCE_SECONDS", 0.1)


@pytest.fixture
def buffering(port, closing, impatient):
    return closing(FaultyProxy(port, holds_streams_after=0))


def poll(session, **fields):
    return session.api("POST", f"{session.path}/poll", epoch=session.fields["epoch"], **fields)


def ids(messages):
    return [mail.message_id for mail in messages]


def test_a_poll_gives_only_what_the_client_does_not_hold(sender, receiver):
    held = sender.send(receiver)["message_id"]
    first = poll(receiver)
    assert first["event"]["waiting"] == [held]
    assert first["event"]["overview"]["held"] == 0

    quiet = poll(receiver, cursor=first["cursor"], known=[held], wait_seconds=0)["event"]
    assert (quiet["messages"], quiet["gone"], quiet["waiting"]) == ([], [], None)

    new = sender.send(receiver)["message_id"]
    receiver.ack(held)
    news = poll(receiver, cursor=first["cursor"], known=[held])["event"]
    assert [mail["message_id"] for mail in news["messages"]] == [new]
    assert news["gone"] == [held]


def test_a_waiting_poll_ends_when_its_member_is_removed(shared_team, receiver):
    member = receiver.api("GET", "/v1/me")["member"]

    def poll_for_ever():
        cursor = None
        while True:
            cursor = poll(receiver, cursor=cursor)["cursor"]

    with ThreadPoolExecutor() as pool, refused("unauthenticated"):
        polling = pool.submit(poll_for_ever)
        shared_team.alice.api("DELETE", f"/v1/members/{member}")
        polling.result()


def test_a_change_between_two_polls_moves_the_cursor_and_quiet_does_not(start_team):
    alice = start_team().alice.api

    def next_cursor(cursor, wait_seconds=0):
        return alice("POST", "/v1/changes/poll", cursor=cursor, wait_seconds=wait_seconds)["cursor"]

    session = alice.session()
    # Changes that follow one another are told as one, a moment later.
    cursor = next_cursor(next_cursor(None), wait_seconds=1)
    assert next_cursor(cursor) == cursor
    session.report(status="reviewing")
    wait_for(lambda: next_cursor(cursor) != cursor)


async def test_behind_a_buffering_nginx_the_same_events_come_by_polls(
    port, sender, receiver, closing, tmp_path, impatient
):
    nginx = closing(BufferingNginx(tmp_path, [port]))
    early = sender.send(receiver)["message_id"]
    async with following(nginx.url, receiver) as (client, events):
        first = await anext(events)
        assert client.is_polling
        assert first.waiting == ids(first.messages) == [early]
        assert first.heartbeat_seconds > 0
        assert first.overview.held == 0

        backlog = fill(sender, receiver, 5)
        received = []
        while len(received) < len(backlog):
            received += await next_with(events, "messages")
        assert ids(received) == backlog

        receiver.ack(early)
        assert await next_with(events, "gone") == [early]

        question = receiver.send(sender, kind="question")["message_id"]
        sender.report(blocked="quota")
        assert ids(await next_with(events, "updates")) == [question]


async def test_polls_do_not_spin_on_mail_that_the_client_holds(buffering, sender, receiver):
    sender.send(receiver)
    async with following(buffering.url, receiver) as (_, events):
        await next_with(events, "messages")
        with anyio.move_on_after(1):
            async for event in events:
                # Who is online can change at any time on a shared relay.
                assert event.overview
    assert len([line for line in buffering.requests if "/poll" in line]) < 10


async def test_a_polling_terminal_is_online_between_polls_and_gets_its_reply(
    buffering, sender, receiver
):
    asker = sender.api
    terminal = terminal_id(asker("GET", "/v1/me")["member_id"])
    async with client_at(buffering.url, asker.token) as client:
        events = client.events(api.STREAM, AsSession(session_id=terminal))
        async with aclosing(events):
            await anext(events)
            assert client.is_polling
            question = sender.send(receiver, from_session_id=terminal, kind="question")
            answer = receiver.send(terminal, "yes", reply_to=question["message_id"])
            assert answer["recipients"][0]["state"] != "offline"
            assert [mail.body for mail in await next_with(events, "messages")] == ["yes"]


async def test_changes_tick_by_polls(buffering, sender, receiver):
    async with client_at(buffering.url, receiver.api.token) as client:
        ticks = client.events(api.CHANGES, Empty())
        async with aclosing(ticks):
            assert (await anext(ticks)).heartbeat_seconds
            assert client.is_polling
            sender.send(receiver)
            # With no tick for the send, this would wait for the poll's full 25 s.
            with anyio.fail_after(20):
                await anext(ticks)


async def test_a_stream_is_tried_again_later_and_repeats_no_mail(
    buffering, sender, receiver, monkeypatch
):
    monkeypatch.setattr(client_events, "RETRY_STREAMS_AFTER_SECONDS", 0.5)
    kept = sender.send(receiver)["message_id"]
    taken = sender.send(receiver)["message_id"]
    async with following(buffering.url, receiver) as (client, events):
        assert ids(await next_with(events, "messages")) == [kept, taken]
        assert client.is_polling

        monkeypatch.setattr(client_events, "LAST_CHANCE_SECONDS", 60)
        buffering.holds_streams_after = None
        receiver.ack(taken)
        new = sender.send(receiver)["message_id"]
        await anyio.sleep(0.6)
        event = await anext(events)
        assert not client.is_polling
        assert (ids(event.messages), event.gone, event.waiting) == ([new], [taken], None)


async def test_a_proxy_that_passes_a_backlogs_start_and_holds_the_rest_is_noticed(
    port, sender, receiver, closing, monkeypatch
):
    sent = fill(sender, receiver, 5)
    proxy = closing(FaultyProxy(port, holds_streams_after=90_000))
    async with client_at(proxy.url, receiver.api.token) as client:
        session = AsSession(session_id=receiver.id, epoch=1)
        with refused("unavailable", "fell silent"):
            async for _ in client.events(api.STREAM, session):
                monkeypatch.setattr(stream, "PAUSE_SECONDS", 1)
        assert client.is_polling
        received = []
        async with aclosing(client.events(api.STREAM, session)) as events:
            while len(received) < len(sent):
                received += await next_with(events, "messages")
    assert ids(received) == sent


@pytest.mark.slow
def test_a_session_and_a_terminal_talk_through_a_buffering_nginx(team, closing, tmp_path):
    nginx = closing(BufferingNginx(tmp_path, [team.relay.flags["port"]]))
    host = team.member("bob", nginx.url).host()
    carol = team.member("carol", nginx.url)
    carol.ok("send", host.id, "through the buffer")
    assert "through the buffer" in host.take()
    assert "pong from bob" in carol.ok("ping", host.id, "--timeout", "60")


def test_a_stream_that_ends_between_two_polls_leaves_the_terminal_online(sender, receiver):
    terminal = terminal_id(sender.api("GET", "/v1/me")["member_id"])
    with sender.api.stream(f"/v1/sessions/{terminal}/stream") as abandoned:
        next(abandoned)
        sender.api("POST", f"/v1/sessions/{terminal}/poll", wait_seconds=0)

    # The relay learns of the stream's end a moment later, during these sends.
    states = {receiver.send(terminal)["recipients"][0]["state"] for _ in range(10)}
    assert "offline" not in states
