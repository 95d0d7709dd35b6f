"""One message at a time: a send to the recipient's socket, a question and its answer, and the hooks."""

import json
import queue
import re
import threading
import time
from contextlib import suppress

import httpx

from benchmarks.common import body, brigade, ntfy, summary
from tests.support.team import Api

ROUNDS, WARM_UP = 300, 20
PAUSE = 0.06  # between samples, for both products: receipts and presence are sent meanwhile


def sample(once, pause=PAUSE):
    times = []
    for number in range(WARM_UP + ROUNDS):
        time.sleep(pause)
        times.append(once(number))
    return summary(times[WARM_UP:])


def _ntfy():
    arrivals = queue.Queue()
    with ntfy() as server, httpx.Client(trust_env=False, timeout=None) as client:

        def subscribe():
            with (
                suppress(httpx.HTTPError),
                client.stream("GET", f"{server.url}/topic/json") as response,
            ):
                for line in response.iter_lines():
                    if (event := json.loads(line))["event"] != "keepalive":
                        arrivals.put((time.perf_counter(), event.get("message")))

        def publish(number):
            started = time.perf_counter()
            client.post(f"{server.url}/topic", content=body(number))
            arrived, text = arrivals.get(timeout=10)
            assert text == body(number)
            return arrived - started

        threading.Thread(target=subscribe, daemon=True).start()
        arrivals.get(timeout=10)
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


def _brigade(setup):
    with brigade(setup) as team:
        pin = team.alice.json("team")["teams"][0]["address"].partition("#")[2]
        alice, bob = (
            team.member(name, f"{node.url}#{pin}").host(BRIGADE_POST_BURST="1000000")
            for name, node in (("sender", team.nodes[0]), ("recipient", team.nodes[-1]))
        )
        address = bob.id

        def send(number):
            started = time.perf_counter()
            call = alice.mcp.start(
                "TeamSendMessage", recipient_session_id=address, body=body(number)
            )
            arrived, post = bob.inbox.posts.get(timeout=10)
            alice.mcp.finish(call)
            assert body(number) in post and bob.show(post)
            bob.hook("Stop")
            return arrived - started

        def ask(number):
            started = time.perf_counter()
            call = alice.mcp.start("TeamAsk", recipient_session_id=address, body=body(-number - 1))
            post = bob.inbox.next()
            bob.start_hooks("UserPromptSubmit", prompt=post)
            bob.mcp.start(
                "TeamSendMessage", reply_to=re.findall(r"msg_\w+", post)[-1], body=body(number)
            )
            assert alice.mcp.finish(call)["messages"][0]["body"] == body(number)
            elapsed = time.perf_counter() - started
            bob.hook("Stop")
            return elapsed

        def hook(event, **facts):
            def once(number):
                started = time.perf_counter()
                for call in bob.start_hooks(event, **facts):
                    bob.mcp.finish(call)
                return time.perf_counter() - started

            return sample(once, pause=0.005)

        def hooks():
            return {
                "prompt": hook("UserPromptSubmit", prompt=body(0)),
                "tool_call": hook("PostToolBatch"),
            }

        result = {"send": sample(send), "ask": sample(ask)}
        if setup.endswith("2-nodes"):
            result["revocation_ms"] = max(_revocation_ms(team, number) for number in range(20))
        if setup == "sqlite":
            result["hooks"] = hooks()
            team.relay.kill()
            result["hooks_relay_down"] = hooks()
        return result


def measure():
    theirs, ours = _ntfy(), _brigade("sqlite")
    ratios = {
        "send_to_ntfy": ours["send"]["median_ms"] / theirs["median_ms"],
        "p99_to_median": ours["send"]["p99_ms"] / ours["send"]["median_ms"],
        "ask_to_send": ours["ask"]["median_ms"] / ours["send"]["median_ms"],
    }
    return {"ntfy": theirs, "sqlite": ours, "ratios": ratios}


def measure_others():
    return {setup: _brigade(setup) for setup in ("tls", "postgres", "postgres-2-nodes")}
