"""Mail in the result of a call that the client cancels."""

import pytest

from tests.support.mcp import Mcp, cancellation, encode
from tests.support.processes import wait_for
from tests.support.team import bodies, session_id


@pytest.fixture
def alice(shared_team):
    return shared_team.alice.api.session()


def call_and_cancel_in_one_write(server, tool, **arguments):
    call = server.new_request()
    params = {"name": tool, "arguments": arguments}
    request = encode({"id": call.id, "method": "tools/call", "params": params})
    server.write(request + encode(cancellation(call)), call)


def call_then_cancel(server, tool, **arguments):
    call = server.start(tool, **arguments)
    result = server.finish(call)
    server.cancel(call)
    return result


@pytest.mark.parametrize("client_name", ["test", "opencode"])
def test_a_call_that_is_read_with_its_cancellation_does_nothing_and_its_mail_comes_again(
    alice, new_member, closing, client_name
):
    bob = closing(Mcp(new_member().env, client_name=client_name))
    sent = alice.send(session_id(bob), "still here")
    for _ in range(20):
        call_and_cancel_in_one_write(bob, "TeamReadInbox", wait_seconds=30)
        call_and_cancel_in_one_write(bob, "TeamSendMessage", to=alice.id, body="never mind")
        bob.call("TeamHistory")

    assert alice.api.status(sent["message_id"]) == "accepted"
    assert alice.bodies() == []
    assert bodies(bob.call("TeamReadInbox", wait_seconds=30)) == ["still here"]


@pytest.mark.parametrize("client_name", ["opencode", "an unknown client"])
def test_a_client_that_cancels_every_call_after_its_result_gets_mail_once(
    alice, new_member, closing, client_name
):
    bob = closing(Mcp(new_member().env, client_name=client_name))
    address = call_then_cancel(bob, "TeamListSessions")["self"]["session_id"]
    for body in ("first", "second"):
        sent = alice.send(address, body)
        assert bodies(call_then_cancel(bob, "TeamReadInbox", wait_seconds=30)) == [body]
    assert bodies(call_then_cancel(bob, "TeamReadInbox")) == []
    wait_for(lambda: alice.api.status(sent["message_id"]) == "delivered")


def test_opencode_gets_mail_once_even_from_its_first_call(alice, new_member, closing):
    member = new_member()
    alice.send(f"@{member.name}", "waiting")
    bob = closing(Mcp(member.env, client_name="opencode"))
    assert bodies(call_then_cancel(bob, "TeamReadInbox", wait_seconds=30)) == ["waiting"]
    assert bodies(call_then_cancel(bob, "TeamReadInbox")) == []


def test_a_client_that_seldom_cancels_gets_a_cancelled_result_again(alice, new_member):
    bob = new_member().mcp()
    alice.send(session_id(bob), "crossed")
    assert bodies(call_then_cancel(bob, "TeamReadInbox", wait_seconds=30)) == ["crossed"]
    assert bodies(bob.call("TeamReadInbox")) == ["crossed"]
    assert bodies(bob.call("TeamReadInbox")) == []


def test_a_host_that_cancels_only_unused_results_gets_the_mail_however_often_it_cancels(
    alice, new_member
):
    bob = new_member().host(socket=False)
    bob.prompt()
    alice.send(bob.id, "crossed")
    for _ in range(3):
        assert bodies(call_then_cancel(bob.mcp, "TeamReadInbox", wait_seconds=30)) == ["crossed"]
