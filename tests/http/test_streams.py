"""What a stream carries, and how the client reads it over a poor link."""

import json
from contextlib import closing

import anyio
import pytest

from brigade_mcp.client import stream
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire import api
from brigade_mcp.wire.ids import new_key
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import InboxQuery, Send
from brigade_mcp.wire.model import Empty
from tests.http.clients import LARGEST_BODY, as_session, client_at, fill, following, next_with
from tests.support.checks import refused
from tests.support.proxies import FaultyProxy, Recorder

pytestmark = pytest.mark.anyio

ONE_MEGABIT = 125_000
STREAM_HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n"


def test_a_backlog_comes_in_order_as_events_of_bounded_size(sender, receiver):
    sent = fill(sender, receiver, 7)
    received = []
    with receiver.stream() as events:
        while len(received) < len(sent):
            event = next(events)
            assert len(json.dumps(event)) < Limits().event_bytes + 4096
            assert event.get("waiting") == (None if received else sent)
            received += [mail["message_id"] for mail in event["messages"]]
    assert received == sent


def test_the_overview_comes_first_and_then_only_when_it_changes(sender, receiver):
    with receiver.stream() as events:
        assert next(events)["overview"]["held"] == 0
        receiver.api("PUT", "/v1/inbound", policy="hold")
        sender.send(receiver)
        assert next(each for each in events if each.get("overview", {}).get("held"))

        receiver.api("POST", "/v1/held/release")
        last = next(each["overview"] for each in events if "overview" in each)
        receiver.api("PUT", "/v1/inbound", policy="accept")
        message_id = sender.send(receiver)["message_id"]
        for event in events:
            assert event.get("overview") != last
            last = event.get("overview", last)
            if message_id in json.dumps(event):
                break


def test_an_asker_is_told_when_its_question_cannot_be_answered(sender, receiver):
    question = sender.send(receiver, kind="question")["message_id"]
    with sender.stream() as events:
        assert "updates" not in next(events)
        receiver.report(blocked="approval")
        (update,) = next(each["updates"] for each in events if "updates" in each)
    assert update["message_id"] == question
    assert "approv" in update["recipients"][0]["blocked"]


async def test_mail_whose_wake_up_was_lost_comes_at_the_next_heartbeat(start_team):
    team = start_team(heartbeat_seconds=1)
    receiver = team.alice.api.add("bob").session()
    async with following(team.relay.url, receiver) as (_, events):
        await anext(events)
        # On SQLite, a relay hears nothing of what another process writes.
        with closing(open_store(str(team.alice.home / "relay.db"))) as store:
            node = Node(store, Limits())
            caller = await node.identify(team.alice.api.token)
            request = Send(idempotency_key=new_key(), to=receiver.id, body="unannounced")
            await node.call(api.SEND, caller, request)
        assert [mail.body for mail in await next_with(events, "messages")] == ["unannounced"]


@pytest.mark.slow
async def test_one_event_may_take_longer_than_the_limit_on_silence(port, sender, receiver, closing):
    # The relay writes each of these bytes as six.
    sent = fill(sender, receiver, 1, filler="\x01")
    seconds = stream.PAUSE_SECONDS + 3
    proxy = closing(FaultyProxy(port, bytes_per_second=6 * LARGEST_BODY / seconds))
    async with following(proxy.url, receiver) as (client, events):
        assert [mail.message_id for mail in await next_with(events, "messages")] == sent
        assert not client.is_polling


@pytest.mark.slow
async def test_60_large_messages_all_arrive_behind_a_link_of_one_megabit(
    port, sender, receiver, closing
):
    sent = fill(sender, receiver, 60)
    proxy = closing(FaultyProxy(port, bytes_per_second=ONE_MEGABIT))
    received = []
    async with following(proxy.url, receiver) as (client, events):
        while len(received) < len(sent):
            received += await next_with(events, "messages")
        assert not client.is_polling
    assert [mail.message_id for mail in received] == sent
    assert {len(mail.body) for mail in received} == {LARGEST_BODY}


@pytest.mark.slow
async def test_a_large_reply_outlasts_every_time_limit_on_a_slow_link(start_team, closing):
    team = start_team(drain_seconds=10)
    receiver = team.alice.api.add("bob").session()
    sent = fill(team.alice.api.session(), receiver, 30)
    proxy = closing(FaultyProxy(team.relay.flags["port"], bytes_per_second=ONE_MEGABIT // 2))
    async with client_at(proxy.url, receiver.api.token) as client:
        query = InboxQuery(**as_session(receiver).model_dump())
        page = await client.call(api.INBOX, query, attempts=1)
    assert [mail.message_id for mail in page.messages] == sent


@pytest.mark.parametrize(
    ("reply", "code", "words"),
    [
        (STREAM_HEAD + b"data: " + b"x" * 200_000, "unavailable", "larger than"),
        (STREAM_HEAD + b"data: x\n" * 20_000, "unavailable", "larger than"),
        (STREAM_HEAD + b"data: " + b"[" * 2000 + b"\n\n", "unavailable", "was cut"),
        (STREAM_HEAD + b": comment\n\n", "unavailable", "was cut"),
        (b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\n\r\nSign in", "not_found", "HTTP 200"),
    ],
    ids=["endless line", "endless event", "deep JSON", "no event", "a web page"],
)
async def test_a_stream_that_is_no_relays_gets_a_clear_error(
    closing, monkeypatch, reply, code, words
):
    monkeypatch.setattr(stream, "LARGEST_EVENT_BYTES", 100_000)
    server = closing(Recorder(reply=reply))
    async with client_at(server.url) as client:
        with refused(code, words), anyio.fail_after(60):
            await anext(client.events(api.CHANGES, Empty()))
