"""The pump in a real MCP server, with a real relay and a stand-in host."""

import os
import re
import signal
import time
from pathlib import Path

import pytest

from tests.support.host import context_of
from tests.support.processes import wait_for
from tests.support.proxies import FaultyProxy
from tests.support.team import bodies


def numbers(text):
    return re.findall(r"number (\d+)\.", text)


def caught_up(team, host):
    """A ping is answered only once the pump has all that came before it."""
    team.alice.ok("ping", host.id)


def test_a_post_that_the_host_ignores_is_not_delivered_and_stays_readable(team):
    alice = team.alice.api.session()
    bob = team.member("bob").host()
    message = alice.send(bob.id, "ignored")["message_id"]
    post = bob.inbox.next()
    wait_for(lambda: alice.api.status(message) == "posted")
    assert bodies(bob.mcp.call("TeamReadInbox")) == ["ignored"]
    wait_for(lambda: alice.api.status(message) == "delivered")
    assert not bob.show(post)


def test_a_post_that_overtakes_a_dropped_one_is_turned_away_and_both_come_again_in_order(team):
    alice = team.alice.api.session()
    bob = team.member("bob").host()
    for number in range(2):
        alice.send(bob.id, f"number {number}.")
        last = bob.inbox.next()
    assert not bob.show(last)
    assert numbers(bob.take()) == ["0", "1"]


def test_a_receiver_killed_before_the_handover_delivers_after_its_restart_and_only_once(team):
    alice = team.alice.api.session()
    bob = team.member("bob").host()
    address = bob.id
    bob.prompt()
    alice.send(address, "number 1.")
    still_queued = bob.inbox.next()
    bob.mcp.kill()
    bob.start()
    assert bob.id == address
    assert not bob.show(still_queued)
    assert numbers(bob.take()) == ["1"]


def test_mail_that_was_handed_over_is_not_repeated_although_the_relay_never_heard_of_it(team):
    alice = team.alice.api.session()
    bob = team.member("bob").host()
    address = bob.id
    first = alice.send(address, "number 1.")["message_id"]
    post = bob.inbox.next()
    team.relay.kill()
    assert bob.show(post)
    bob.mcp.kill()
    team.relay.start()
    alice.send(address, "number 2.")
    bob.start()
    assert numbers(bob.take()) == ["2"]
    wait_for(lambda: alice.api.status(first) == "delivered")


def test_unread_mail_arrives_in_order_after_relay_and_receiver_were_both_killed(team):
    alice = team.alice.api.session()
    bob = team.member("bob").host()
    address = bob.id
    bob.mcp.kill()
    for number in range(20):
        alice.send(address, f"number {number}.")
    team.relay.kill()
    bob.start()
    assert bob.prompt() == ""
    team.relay.start()
    assert numbers(bob.take()) == [str(number) for number in range(20)]


@pytest.mark.parametrize("noticed_by", ["silence", "sleep"])
def test_a_dead_stream_is_replaced(start_team, closing, noticed_by):
    team = start_team(heartbeat_seconds=1 if noticed_by == "silence" else 3600, lease_seconds=10800)
    proxy = closing(FaultyProxy(team.relay.flags["port"]))
    alice = team.alice.api.session()
    bob = team.member("bob", proxy.url).host()
    caught_up(team, bob)
    (stream,) = proxy.streams()
    stream.stalled = True
    if noticed_by == "sleep":
        bob.mcp.process.send_signal(signal.SIGSTOP)
        time.sleep(11)
        bob.mcp.process.send_signal(signal.SIGCONT)
    alice.send(bob.id, "number 1.")
    assert numbers(bob.take()) == ["1"]


def test_hooks_answer_while_the_relay_is_frozen(team):
    bob = team.member("bob").host()
    caught_up(team, bob)
    team.relay.process.send_signal(signal.SIGSTOP)
    try:
        waiting = bob.mcp.start("TeamListSessions")
        assert [bob.prompt(), bob.hook("PostToolBatch")] == ["", {}]
        assert not waiting.done()
    finally:
        team.relay.process.send_signal(signal.SIGCONT)


def test_with_a_broken_socket_mail_goes_in_as_context_and_what_is_too_long_is_pointed_to(team):
    alice = team.alice.api.session()
    bob = team.member("bob").host()
    os.unlink(bob.inbox.path)
    for body in ("number 1.", "number 2." + "x" * 20_000, "number 3."):
        alice.send(bob.id, body)
    caught_up(team, bob)
    assert bob.hook("PostToolBatch", agent_id="helper") == {}
    context = context_of(bob.hook("Stop"))
    assert numbers(context) == ["1"]
    assert "2 more" in context
    assert len(context) < 10_000
    assert "2 more" in context_of(bob.hook("Stop"))
    assert bob.hook("Stop") == {}
    assert numbers("".join(bodies(bob.mcp.call("TeamReadInbox")))) == ["2", "3"]


def test_a_note_is_not_given_to_a_notification_which_another_hook_may_drop(team):
    bob = team.member("bob").host()
    team.alice.ok("send", bob.id, "number 1.", "--no-wake")
    caught_up(team, bob)
    assert bob.prompt("<task-notification>done</task-notification>") == ""
    assert numbers(bob.prompt()) == ["1"]
    assert bob.inbox.posts.empty()


def test_a_sender_hears_of_a_refusal_with_their_next_turn(team):
    team.alice.ok("inbound", "refuse")
    bob = team.member("bob").host()
    message = bob.mcp.call("TeamSendMessage", to="@alice", body="hello")["message_id"]
    caught_up(team, bob)
    context = bob.prompt()
    assert message in context
    assert "refused" in context
    assert bob.inbox.posts.empty()


def test_holding_takes_back_a_post_that_still_waits_in_the_hosts_queue(team):
    person = team.member("bob")
    bob = person.host()
    bob.hook("UserPromptSubmit", prompt="work")
    team.alice.ok("send", bob.id, "number 1.")
    queued = bob.inbox.next()
    person.ok("inbound", "hold")
    caught_up(team, bob)
    assert not bob.show(queued)
    assert bodies(bob.mcp.call("TeamReadInbox")) == []
    person.ok("release")
    assert numbers(bob.take()) == ["1"]


def test_a_post_that_a_person_submits_with_their_own_words_counts_and_is_never_turned_away(team):
    alice = team.alice.api.session()
    bob = team.member("bob").host()
    message = alice.send(bob.id, "number 1.")["message_id"]
    prompt = f"Look at this:\n{bob.inbox.next()}"
    assert bob.show(prompt)
    assert bob.show(prompt)
    wait_for(lambda: alice.api.status(message) == "delivered")


def test_a_prompt_is_never_stored_or_sent(team):
    person = team.member("bob")
    bob = person.host()
    caught_up(team, bob)
    bob.prompt("my private thought")
    bob.mcp.call("TeamSendMessage", to="@alice", body="my public word")
    stored = b"".join(path.read_bytes() for path in team.folder.rglob("*") if path.is_file())
    assert b"my public word" in stored
    assert b"my private thought" not in stored


@pytest.mark.slow
def test_mail_that_a_setting_of_the_host_kept_out_is_posted_once_the_setting_changes(team):
    person = team.member("bob")
    settings = Path(person.env["HOME"]) / ".claude" / "settings.json"
    settings.parent.mkdir()
    settings.write_text('{"crossSessionInbound": "refuse"}')
    alice = team.alice.api.session()
    bob = person.host()
    address = bob.id
    bob.prompt()
    message = alice.send(address, "number 1.")["message_id"]
    for _ in range(3):
        bob.inbox.next()
    wait_for(lambda: alice.api.status(message) == "held")

    settings.write_text("{}")
    assert numbers(bob.take()) == ["1"]
