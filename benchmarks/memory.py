"""The memory of two MCP servers, while one sends the other 50,000 messages."""

import re

from benchmarks.common import body, brigade, mebibytes
from benchmarks.latency import Pair

MESSAGES = 50_000
STEP = 10_000
AT_ONCE = 10


def exchange(pair, numbers):
    """Send a few messages together, and let the recipient's model have each exactly once."""
    sender = pair.sender.mcp
    calls = [sender.start("TeamSendMessage", to=pair.address, body=body(each)) for each in numbers]
    sent = [sender.finish(call)["message_id"] for call in calls]
    taken = []
    while len(taken) < len(sent):
        taken += re.findall(r"^(\d+) x+$", pair.recipient.take(), flags=re.MULTILINE)
    assert sorted(map(int, taken)) == list(numbers)


def measure():
    with brigade() as team:
        pair = Pair(team)
        pair.recipient.prompt()
        hosts = {"sender": pair.sender, "recipient": pair.recipient}
        sizes = {name: {0: mebibytes(host.mcp.process)} for name, host in hosts.items()}
        for done in range(AT_ONCE, MESSAGES + 1, AT_ONCE):
            exchange(pair, range(done - AT_ONCE, done))
            if done % STEP == 0:
                for name, host in hosts.items():
                    sizes[name][done] = mebibytes(host.mcp.process)
    # The record of what was delivered fills during the first step, and then stays at its bound.
    ratios = {name: each[MESSAGES] / each[STEP] for name, each in sizes.items()}
    return {"mib_after_messages": sizes, "last_to_first_step": ratios}
