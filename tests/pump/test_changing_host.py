"""A host whose state changes under one server: its conversation, and whether it takes posts.

Run as a program, this is an MCP server under such a host. Each hook sets the state.
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

import pytest

from brigade_mcp.host.plain import PlainHost
from brigade_mcp.host.protocol import Caller, EventKind, HostEvent, HostLimits
from tests.support.mcp import Mcp
from tests.support.processes import wait_for
from tests.support.team import bodies, session_id

RESULT_BYTES = 20_000


class ChangingHost(PlainHost):
    limits = HostLimits(
        result_chars=RESULT_BYTES,
        largest_result_chars=RESULT_BYTES,
        counts_bytes=True,
        session_per_conversation=True,
    )
    post_address = "posts"

    def __init__(self):
        super().__init__()
        self.state.conversation = "first"
        self.state.hooks_fire = True
        self.state.takes_posts = False
        self.on_drop = []

    async def post(self, text):
        with open("posts", "a") as file:
            file.write(text)

    def identify_caller(self, metadata):
        return Caller(if_dropped=self.on_drop.append)

    def read_event(self, arguments):
        for name, value in arguments.get("state", {}).items():
            setattr(self.state, name, value)
        if arguments.get("drops_result"):
            self.on_drop.pop()()
        return HostEvent(kind=EventKind[arguments["event"]])

    def write_answer(self, event, answer):
        return {"context": answer.context}


@pytest.fixture
def bob(team, closing, tmp_path):
    return closing(Mcp(team.member("bob").env, tmp_path, [sys.executable, __file__]))


@pytest.fixture
def alice(team):
    return team.alice.api.session()


def hook(server, event="OTHER", **state):
    return server.call("TeamHook", event=event, state=state)["context"]


def test_each_conversation_has_its_own_session_and_mail(team, alice, bob):
    first = session_id(bob)
    asking = bob.start("TeamAsk", to=alice.id, body="Which port?", timeout_seconds=3600)
    wait_for(alice.inbox)
    alice.send(first, "For the first", wake=False)
    team.alice.ok("ping", first)

    assert hook(bob, "TOOLS_DONE", conversation="second") == ""
    second = session_id(bob)
    assert second != first
    assert bob.finish(asking)["status"] == "pending"
    assert bodies(bob.call("TeamReadInbox")) == []

    hook(bob, conversation="third", moved_from="second")
    assert session_id(bob) == second
    hook(bob, conversation="first", moved_from=None)
    assert session_id(bob) == first
    assert bodies(bob.call("TeamReadInbox")) == ["For the first"]


def test_mail_goes_as_context_while_the_host_takes_no_posts(team, alice, bob, tmp_path):
    def delivery():
        rows = alice.api("GET", "/v1/sessions")["sessions"]
        return next(row["delivery"] for row in rows if row["session_id"] == address)

    address = session_id(bob)
    posts = tmp_path / "posts"
    alice.send(address, "By a hook")
    assert "By a hook" in wait_for(lambda: hook(bob, "TOOLS_DONE"))
    assert delivery() == "hooks"

    alice.send(address, "By a post")
    team.alice.ok("ping", address)
    assert not posts.exists()
    hook(bob, takes_posts=True)
    wait_for(lambda: posts.exists() and "By a post" in posts.read_text())
    wait_for(lambda: delivery() == "socket")


def test_a_result_is_measured_in_bytes_and_comes_again_if_the_host_drops_it(alice, bob):
    address = session_id(bob)
    texts = [character * 4000 for character in "大小"]
    for text in texts:
        alice.send(address, text)

    result = bob.call("TeamReadInbox")
    assert bodies(result) == texts[:1]
    assert len(json.dumps(result, ensure_ascii=False).encode()) <= RESULT_BYTES
    bob.call("TeamHook", event="OTHER", drops_result=True)
    assert bodies(bob.call("TeamReadInbox")) == texts[:1]
    assert bodies(bob.call("TeamReadInbox")) == texts[1:]


if __name__ == "__main__":
    from brigade_mcp.server.app import run

    run(ChangingHost())
