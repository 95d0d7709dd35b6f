"""A whole new host in one file. Run as a program, this is an MCP server under that host.

The toy agent takes a post as a file in its `posts` folder. It reports a text that it gives its
model by calling the hook tool with `event="read"`, and obeys `keep` in the answer.
"""

import itertools
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from brigade_mcp.host.plain import PlainHost
from brigade_mcp.host.protocol import EventKind, HostEvent, Wording


class ToyHost(PlainHost):
    name = "toy"
    wording = Wording(instructions="Play nicely.", reply="Answer with toy.send({arguments})")
    post_address = "posts"
    numbers = itertools.count()

    async def post(self, text):
        draft = Path("draft")
        draft.write_text(text)
        draft.rename(f"posts/{next(self.numbers)}")

    def read_event(self, arguments):
        self.state.hooks_fire = True
        self.state.busy = True
        return HostEvent(kind=EventKind.PROMPT, text=arguments["text"])

    def write_answer(self, event, answer):
        return {"keep": not answer.turn_away}


def test_a_toy_host_gets_confirmed_delivery(team, closing, tmp_path):
    from tests.support.host import roster
    from tests.support.mcp import Mcp
    from tests.support.processes import wait_for

    first_post = tmp_path / "posts" / "0"
    first_post.parent.mkdir()
    toy = closing(Mcp(team.member("bob").env, tmp_path, [sys.executable, __file__]))
    address = toy.call("TeamListSessions")["self"]["session_id"]
    alice = team.alice.api.session()
    message = alice.send(address, "Hello, toy.")["message_id"]

    wait_for(first_post.exists)
    wait_for(lambda: alice.api.status(message) == "posted")
    text = first_post.read_text()
    assert toy.call("TeamHook", event="read", text=text) == {"keep": True}
    wait_for(lambda: alice.api.status(message) == "delivered")
    assert toy.call("TeamHook", event="read", text=text) == {"keep": False}

    assert "\nHello, toy.\n" in text
    assert "Answer with toy.send(" in text
    assert roster(team)[address]["host"] == "toy"
    assert "Claude" not in text + json.dumps([toy.greeting, toy.tools()])


if __name__ == "__main__":
    from brigade_mcp.server.app import run

    run(ToyHost())
