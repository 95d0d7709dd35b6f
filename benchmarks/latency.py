"""One message at a time: a send to the recipient's socket, a question and its answer, the hooks."""

import json
import queue
import re
import threading
import time
from contextlib import contextmanager, suppress

import httpx

from benchmarks.common import body, brigade, ntfy, summary
from tests.support.team import UNLIMITED_SESSION, Api

ROUNDS = 300
WARM_UP = 20
PAUSE = 0.06  # Both products get this between samples. Receipts and presence are sent meanwhile.
HOOK_PAUSE = 0.005


def sample(once, pause=PAUSE):
    times = []
    for number in range(WARM_UP + ROUNDS):
        time.sleep(pause)
        times.append(once(number))
    return summary(times[WARM_UP:])


class Pair:
    """Two real MCP servers. Each method does one thing once, and returns the seconds it took."""

    def __init__(self, team):
        pin = team.alice.json("team")["teams"][0]["address"].partition("#")[2]
        sender = team.member("sender", f"{team.nodes[0].url}#{pin}")
        recipient = team.member("recipient", f"{team.nodes[-1].url}#{pin}")
        self.sender = sender.host(**UNLIMITED_SESSION)
        self.recipient = recipient.host(**UNLIMITED_SESSION)
        self.address = self.recipient.id

    def send(self, number):
        started = time.perf_counter()
        call = self.sender.mcp.start("TeamSendMessage", to=self.address, body=body(number))
        arrived, post = self.recipient.inbox.posts.get(timeout=10)
        self.sender.mcp.finish(call)
        assert body(number) in post
        assert self.recipient.show(post)
        self.recipient.hook("Stop")
        return arrived - started

    def ask(self, number):
        started = time.perf_counter()
        call = self.sender.mcp.start("TeamAsk", to=self.address, body=body(-number - 1))
        post = self.recipient.inbox.next()
        self.recipient.start_hooks("UserPromptSubmit", prompt=post)
        question = re.findall(r"msg_\w+", post)[-1]
        self.recipient.mcp.start("TeamSendMessage", reply_to=question, body=body(number))
        assert self.sender.mcp.finish(call)["messages"][0]["body"] == body(number)
        elapsed = time.perf_counter() - started
        self.recipient.hook("Stop")
        self.sender.hook("Stop")
        return elapsed

    def prompt_hook(self, number):
        return self._hook("UserPromptSubmit", prompt=body(0))

    def tool_hook(self, number):
        return self._hook("PostToolBatch")

    def _hook(self, event, **facts):
        started = time.perf_counter()
        for call in self.recipient.start_hooks(event, **facts):
            self.recipient.mcp.finish(call)
        return time.perf_counter() - started


@contextmanager
def _ntfy_publisher():
    """Yields a function that publishes once, and returns the seconds until the message arrives."""
    arrivals = queue.Queue()
    with ntfy() as server, httpx.Client(trust_env=False, timeout=None) as client:

        def subscribe():
            url = f"{server.url}/topic/json"
            with suppress(httpx.HTTPError), client.stream("GET", url) as response:
                for event in map(json.loads, response.iter_lines()):
                    if event["event"] != "keepalive":
                        arrivals.put((time.perf_counter(), event.get("message")))

        def publish(number):
            started = time.perf_counter()
            client.post(f"{server.url}/topic", content=body(number))
            arrived, text = arrivals.get(timeout=10)
            assert text == body(number)
            return arrived - started

        threading.Thread(target=subscribe, daemon=True).start()
        arrivals.get(timeout=10)
        yield publish


def _ntfy():
    with _ntfy_publisher() as publish:
        return sample(publish)


def _revocation_ms(team, number):
    """From removing a member at one node to the end of their stream at the other."""
    token = team.alice.api.add(f"leaver{number}").token
    with Api(team.nodes[-1].url, token).session().stream() as events:
        next(events)
        started = time.perf_counter()
        team.alice.api("DELETE", f"/v1/members/leaver{number}")
        assert list(events)[-1]["error"]["code"] == "unauthenticated"
        return 1000 * (time.perf_counter() - started)


def _hooks(pair):
    return {
        "prompt": sample(pair.prompt_hook, HOOK_PAUSE),
        "tool_call": sample(pair.tool_hook, HOOK_PAUSE),
    }


def _brigade(setup):
    with brigade(setup) as team:
        pair = Pair(team)
        result = {"send": sample(pair.send), "ask": sample(pair.ask)}
        if setup.endswith("2-nodes"):
            result["revocation_ms"] = max(_revocation_ms(team, number) for number in range(20))
        if setup == "sqlite":
            result["hooks"] = _hooks(pair)
            team.relay.kill()
            result["hooks_relay_down"] = _hooks(pair)
        return result


def measure():
    theirs = _ntfy()
    ours = _brigade("sqlite")
    send_ms = ours["send"]["median_ms"]
    ratios = {
        "send_to_ntfy": send_ms / theirs["median_ms"],
        "p99_to_median": ours["send"]["p99_ms"] / send_ms,
        "ask_to_send": ours["ask"]["median_ms"] / send_ms,
    }
    return {"ntfy": theirs, "sqlite": ours, "ratios": ratios}


def measure_others():
    return {setup: _brigade(setup) for setup in ("tls", "postgres", "postgres-2-nodes")}


def measure_send():
    """Only the send, in turn with ntfy's, so that a change in the machine's speed hits both."""
    with _ntfy_publisher() as publish, brigade() as team:
        pair = Pair(team)
        senders = {"ntfy": publish, "brigade": pair.send}
        times = {name: [] for name in senders}
        for number in range(WARM_UP + ROUNDS):
            for name, send in senders.items():
                time.sleep(PAUSE)
                times[name].append(send(number))
    result = {name: summary(each[WARM_UP:]) for name, each in times.items()}
    return result | {"ratio": result["brigade"]["median_ms"] / result["ntfy"]["median_ms"]}
