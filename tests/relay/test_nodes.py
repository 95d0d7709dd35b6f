"""Two nodes on one PostgreSQL."""

import queue
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pytest

from tests.support.checks import refused
from tests.support.mcp import ToolError
from tests.support.processes import clean_env, wait_for
from tests.support.proxies import Nginx
from tests.support.team import UNLIMITED, Api, Refused, Relay

pytestmark = pytest.mark.parametrize("database", ["postgres"], indirect=True)

LISTENING_NODES = (
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
    "AND query LIKE 'SELECT seq, node%seq >=%'"
)


@pytest.fixture
def cluster(start, database, closing, tmp_path):
    """bob's session talks to the second node."""

    def cluster(**flags):
        team = start(**flags)
        team.second = closing(
            Relay(clean_env(tmp_path / "second"), database=database, **flags).start()
        )
        team.b.api = Api(team.second.url, team.b.api.token)
        return team

    return cluster


def next_body(events):
    return next(event for event in events if "messages" in event)["messages"][0]["body"]


def test_nodes_that_start_together_make_one_schema_and_one_team(database, closing, tmp_path):
    nodes = [
        closing(Relay(clean_env(tmp_path / name), database=database).launch()) for name in "abc"
    ]
    assert sum("Created the team" in node.ready().log.read_text() for node in nodes) == 1


def test_mail_and_revocation_cross_nodes(cluster):
    team = cluster()
    with team.b.stream() as events:
        next(events)
        team.a.send(team.b, "across")
        assert next_body(events) == "across"
        team.alice.api("DELETE", f"/v1/tokens/{team.b.api('GET', '/v1/me')['token_id']}")
        assert list(events)[-1]["error"]["code"] == "unauthenticated"


def test_a_revoked_token_sends_nothing_through_a_node_that_has_not_heard_of_it(cluster, database):
    team = cluster()
    for _ in range(3):  # by now the node remembers the token
        team.b.send(team.a)
    with psycopg.connect(database, autocommit=True) as db:
        db.execute("UPDATE tokens SET revoked_at = 1")
    with refused("unauthenticated", "revoked"):
        team.b.send(team.a)


def test_a_wake_up_that_comes_with_no_notify_is_found_by_the_timer(cluster, database):
    team = cluster(heartbeat_seconds=3600, lease_seconds=10800)
    with team.b.stream() as events, psycopg.connect(database, autocommit=True) as db:
        next(events)
        wait_for(lambda: db.execute(LISTENING_NODES).fetchone() == (2,))
        db.execute("UPDATE tokens SET revoked_at = 1")
        db.execute(
            "INSERT INTO wakeups (at, node, topics) VALUES (1e12, 'elsewhere', %s)", [team.b.id]
        )
        assert list(events)[-1]["error"]["code"] == "unauthenticated"


def test_push_between_nodes_resumes_after_a_restore_under_them(cluster, database, postgres):
    # With no heartbeat, only a wake-up can bring the mail.
    team = cluster(heartbeat_seconds=3600, lease_seconds=10800)
    postgres.dump(database)
    with team.b.stream() as events:
        for number in range(20):
            team.a.send(team.b, f"lost {number}")
            assert next_body(events) == f"lost {number}"
    wait_for(lambda: postgres.restore(database))

    with team.b.stream() as events:
        assert next(events)["waiting"] == []
        for number in range(3):
            team.a.send(team.b, f"pushed {number}")
            assert next_body(events) == f"pushed {number}"


def test_limits_hold_across_nodes_under_concurrent_sends(cluster):
    team = cluster()
    apis = [team.a.api, Api(team.second.url, team.a.api.token)]

    def send(number):
        with suppress(Refused):
            fields = {
                "idempotency_key": str(number),
                "from_session_id": team.a.id,
                "to": team.b.id,
                "body": str(number),
            }
            return apis[number % 2]("POST", "/v1/messages", **fields)

    with ThreadPoolExecutor(12) as pool:
        assert sum(map(bool, pool.map(send, range(100)))) == len(team.b.inbox()) == 60


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_behind_nginx_killing_either_node_and_restarting_postgresql_loses_and_repeats_nothing(
    cluster, closing, postgres, tmp_path
):
    team = cluster(**UNLIMITED)
    nginx = closing(Nginx(tmp_path, [team.relay.flags["port"], team.second.flags["port"]]))
    sender = team.member("carol", nginx.url).mcp()
    receiver = team.member("dave", nginx.url).host(
        BRIGADE_POST_BURST="1000000",
        BRIGADE_INTAKE_REQUEST_CHARS="1000000000",
        BRIGADE_INTAKE_HOURLY_CHARS="1000000000",
    )
    address = receiver.id
    sent = []
    seen = []
    done = threading.Event()

    def send():
        while not done.wait(0.01):
            with suppress(ToolError):  # the same text goes again, as the skill says
                sender.call("TeamSendMessage", to=address, body=f"number {len(sent)}.")
                sent.append(str(len(sent)))
        sender.call("TeamSendMessage", to=address, body="number 999999.")

    def receive():
        while "999999" not in seen:
            try:
                seen.extend(re.findall(r"number (\d+)\.", receiver.take()))
            except queue.Empty:  # An outage may last longer than one wait.
                if done.is_set():
                    raise

    def traffic_flows():
        mark = len(sent)
        wait_for(lambda: len(seen) > mark + 10, 90)

    with ThreadPoolExecutor(2) as pool:
        work = [pool.submit(send), pool.submit(receive)]
        try:
            for node in (team.relay, team.second):
                traffic_flows()
                node.kill()
                traffic_flows()
                node.start()
            postgres.stop()
            postgres.start()
            traffic_flows()
        finally:
            done.set()
    for each in work:
        each.result()
    assert seen == [*sent, "999999"]
