"""An MCP server under a toy host that has only the channel.

Its event `prompt` is a person's. Any other is answered with facts about the server.
"""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from brigade_mcp.host.channel.host import ChannelHost
from brigade_mcp.host.protocol import EventKind, HostEvent
from brigade_mcp.server.app import run


class ToyHost(ChannelHost):
    name = "toy"

    def read_event(self, arguments):
        self.state.hooks_fire = True
        if arguments.get("event") == "prompt":
            return HostEvent(kind=EventKind.PROMPT, by_person=True)
        if arguments.get("event") == "fail":
            raise RuntimeError("A fault in a host's code.")
        facts = {"pid": os.getpid(), "fields": sorted(arguments)}
        return HostEvent(kind=EventKind.OTHER, own_answer=facts)

    def write_answer(self, event, answer):
        return event.own_answer or {"context": answer.context}


if __name__ == "__main__":
    run(ToyHost(key=os.environ.get("TOY_KEY")))
