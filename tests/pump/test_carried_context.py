"""Context that a host carries by a way of its own, and confirms as a prompt, as Codex does.

Run as a program, this is an MCP server under such a host. It writes its context to a file.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from brigade_mcp.host.plain import PlainHost
from brigade_mcp.host.protocol import EventKind, HostEvent, HostLimits


class CarryingHost(PlainHost):
    limits = HostLimits(confirms_context=True, turn_extensions=0)

    async def carry_context(self, event, text):
        Path("carried/text").write_text(text)
        return ""

    def read_event(self, arguments):
        self.state.hooks_fire = True
        self.state.busy = True
        kind = EventKind[arguments["event"]]
        return HostEvent(kind=kind, text=arguments["prompt"], starts_turn=False)

    def write_answer(self, event, answer):
        return {"context": answer.context}


def test_carried_mail_counts_only_once_the_host_has_shown_it(team, closing, tmp_path):
    from tests.support.mcp import Mcp
    from tests.support.processes import wait_for

    def hook(event, prompt=""):
        return host.call("TeamHook", event=event, prompt=prompt)["context"]

    host = closing(Mcp(team.member("bob").env, tmp_path, [sys.executable, __file__]))
    address = host.call("TeamListSessions")["self"]["session_id"]
    alice = team.alice.api.session()
    message = alice.send(address, "Rebase first.")["message_id"]
    carried = tmp_path / "carried" / "text"

    # While the host's way is broken, the answer holds none of the teammate's text.
    answer = wait_for(lambda: hook("TOOLS_DONE"))
    assert answer == "<brigade>1 team message(s) wait. Call TeamReadInbox to read them.</brigade>"

    carried.parent.mkdir()
    assert hook("TOOLS_DONE") == ""
    dropped = carried.read_text()
    hook("TURN_END")
    assert hook("TOOLS_DONE") == ""
    again = carried.read_text()
    assert again != dropped
    assert "Rebase first." in dropped and "Rebase first." in again
    team.alice.ok("ping", address)
    assert alice.api.status(message) == "accepted"

    hook("PROMPT", again)
    wait_for(lambda: alice.api.status(message) == "delivered")


if __name__ == "__main__":
    from brigade_mcp.server.app import run

    run(CarryingHost())
