"""How much a post to 500 subscribers, each with a stream open, delays another team's sends."""

import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

from benchmarks.addresses import LONG_LEASE
from benchmarks.common import body, brigade
from brigade_mcp.wire import features
from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.ids import new_id, new_key, new_token

SUBSCRIBERS = 500
# Nobody reads, so from the sixth on, each post also withdraws an older one from every inbox.
POSTS = 12
QUIET_SENDS = 100
GIVE_UP_SECONDS = 30
# Every stream is told of the last arrivals. That would slow the sends that count as usual.
SETTLING_SECONDS = 10


class Client:
    """One token's requests, on one connection that stays open."""

    def __init__(self, port, token):
        self._connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self._headers = {"authorization": f"Bearer {token}"}

    def start(self, method, path, **fields):
        content = json.dumps(fields).encode() if fields else None
        self._connection.request(method, path, content, self._headers)
        response = self._connection.getresponse()
        assert response.status == 200, response.read()
        return response

    def call(self, method, path, **fields):
        return json.load(self.start(method, path, **fields))

    def send(self, to):
        key = new_key()
        return self.call("POST", "/v1/messages", idempotency_key=key, to=to, body=body(key))

    def close(self):
        self._connection.close()


def _subscriber(stack, port, admin, name):
    """Add a member who joins #release, and return their session's stream."""
    invite = admin.call("POST", "/v1/invites", member=name)
    token = new_token()
    client = stack.enter_context(closing(Client(port, token)))
    client.call("POST", "/v1/join", secret=invite["secret"], token=token, device="benchmark")
    client.call("POST", "/v1/subscriptions", channel="release")
    path = f"/v1/sessions/{new_id('ses')}"
    client.call("PUT", path, name="work", epoch=1, delivery="socket", shows=features.SHOWN)
    return client.start("GET", f"{path}/stream?epoch=1&shows={features.SHOWN}")


def _post_until_read(admin, streams):
    """The seconds from a post's sending until every stream has had it."""
    started = time.perf_counter()
    sent = admin.send("#release")
    assert len(sent["recipients"]) + sent["recipients_left_out"] == len(streams)
    message_id = sent["message_id"].encode()
    for stream in streams:
        while message_id not in stream.readline():
            assert time.perf_counter() - started < GIVE_UP_SECONDS, "A stream never got the post."
    return time.perf_counter() - started


def _timed_send(client, to):
    started = time.perf_counter()
    client.send(to)
    return time.perf_counter() - started


def _measure(setup):
    with ExitStack() as stack:
        team = stack.enter_context(brigade(setup, **LONG_LEASE))
        port = team.relay.flags["port"]
        invite = Invite.parse(team.operator("team", "create", "other")["invite"])
        outsider = team.alice.api.join(invite.secret)
        recipient = outsider.add("recipient").session().id
        admin = stack.enter_context(closing(Client(port, team.alice.api.token)))
        streams = [_subscriber(stack, port, admin, f"m{number}") for number in range(SUBSCRIBERS)]

        other = stack.enter_context(closing(Client(port, outsider.token)))
        time.sleep(SETTLING_SECONDS)
        usual = statistics.median(_timed_send(other, recipient) for _ in range(QUIET_SENDS))
        poster = stack.enter_context(ThreadPoolExecutor(1))
        delays = []
        spreads = []
        for _ in range(POSTS):
            post = poster.submit(_post_until_read, admin, streams)
            slowest = _timed_send(other, recipient)
            while not post.done():
                slowest = max(slowest, _timed_send(other, recipient))
            delays.append(slowest - usual)
            spreads.append(post.result())
    return {
        "usual_send_ms": 1000 * usual,
        "median_delay_ms": 1000 * statistics.median(delays),
        "worst_delay_ms": 1000 * max(delays),
        "post_reaches_all_ms": 1000 * statistics.median(spreads),
    }


def measure():
    """A post's delay is that of the slowest send which the other team makes while it spreads."""
    return {setup: _measure(setup) for setup in ("sqlite", "postgres")}
