"""How much a post to 500 subscribers, each with a stream open, delays another team's sends."""

import statistics
import time
from contextlib import ExitStack, closing

from benchmarks.addresses import LONG_LEASE
from benchmarks.common import brigade
from benchmarks.other_team import Client, another_team_sending, during
from brigade_mcp.wire import features
from brigade_mcp.wire.ids import new_id, new_token

SUBSCRIBERS = 500
# Nobody reads, so from the sixth on, each post also withdraws an older one from every inbox.
POSTS = 12
QUIET_SECONDS = 1
GIVE_UP_SECONDS = 30
# Every stream is told of the last arrivals. That would slow the sends that count as usual.
SETTLING_SECONDS = 10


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
    started = time.perf_counter()
    sent = admin.send("#release")
    assert len(sent["recipients"]) + sent["recipients_left_out"] == len(streams)
    message_id = sent["message_id"].encode()
    for stream in streams:
        while message_id not in stream.readline():
            assert time.perf_counter() - started < GIVE_UP_SECONDS, "A stream never got the post."


def _measure(setup):
    quiet = []
    busy = []
    with ExitStack() as stack:
        team = stack.enter_context(brigade(setup, **LONG_LEASE))
        port = team.relay.flags["port"]
        admin = stack.enter_context(closing(Client(port, team.alice.api.token)))
        streams = [_subscriber(stack, port, admin, f"m{number}") for number in range(SUBSCRIBERS)]
        time.sleep(SETTLING_SECONDS)
        with another_team_sending(team) as timings:
            for _ in range(POSTS):
                rested = time.monotonic()
                time.sleep(QUIET_SECONDS)
                started = time.monotonic()
                _post_until_read(admin, streams)
                quiet.append((rested, started))
                busy.append((started, time.monotonic()))

    usual = statistics.median(each for span in quiet for each in during(timings, *span))
    delays = [max(during(timings, *span)) - usual for span in busy]
    delays_in_quiet = [max(during(timings, *span)) - usual for span in quiet]
    return {
        "usual_send_ms": 1000 * usual,
        "median_delay_ms": 1000 * statistics.median(delays),
        "worst_delay_ms": 1000 * max(delays),
        "worst_delay_with_no_post_ms": 1000 * max(delays_in_quiet),
        "post_reaches_all_ms": 1000 * statistics.median(end - start for start, end in busy),
    }


def measure():
    """A post's delay is that of the slowest send which the other team makes while it spreads."""
    return {setup: _measure(setup) for setup in ("sqlite", "postgres")}
