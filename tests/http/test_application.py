"""The Starlette application in this process: mounting, downloads, and the short-cut for sends."""

import json
import time
from contextlib import closing

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.app import create_app
from brigade_mcp.relay.http.middleware.failed_logins import FailedLogins
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire.errors import Conflict, RateLimited
from brigade_mcp.wire.ids import new_key
from brigade_mcp.wire.limits import Limits
from tests.support.team import http

pytestmark = pytest.mark.anyio


@pytest.fixture
def node(shared_team):
    """A second node on the shared relay's database."""
    with closing(open_store(str(shared_team.alice.home / "relay.db"))) as store:
        yield Node(store, Limits(failed_logins_per_minute=2))


def client_of(app):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://relay")


async def test_a_mounted_web_app_gets_the_prefix_the_errors_and_the_body_limit(node):
    async def echo(request):
        return PlainTextResponse(await request.body())

    async def refuse(request):
        raise Conflict("Taken.")

    async def crash(request):
        raise KeyError("a secret")

    routes = [
        Route("/echo", echo, methods=["POST"]),
        Route("/refuse", refuse),
        Route("/crash", crash),
    ]
    app = create_app(node, prefix="/tools", extra_routes=[Mount("/", routes=routes)])
    async with client_of(app) as client:
        for start in ("", "/tools"):
            assert (await client.post(f"{start}/echo", content="hello")).text == "hello"
            assert (await client.get(f"{start}/healthz")).json()["status"] == "ok"
        assert (await client.get("/refuse")).json()["error"]["code"] == "conflict"
        crashed = await client.get("/crash")
        assert crashed.status_code == 503
        assert "a secret" not in crashed.text
        too_large = b"x" * (node.limits.request_bytes + 1)
        assert (await client.post("/echo", content=too_large)).status_code == 413


async def test_an_unknown_route_or_method_gets_an_error_in_json(node):
    async with client_of(create_app(node)) as client:
        for path in ("/v2/me", "/v1/me/"):
            assert (await client.get(path)).json()["error"]["code"] == "not_found"
        for path, allowed in (("/v1/messages", {"POST", "GET"}), ("/healthz", {"GET", "HEAD"})):
            response = await client.put(path)
            assert response.status_code == 405
            assert response.json()["error"]["code"] == "invalid_input"
            assert set(response.headers["allow"].split(", ")) == allowed


async def test_a_download_needs_no_token_and_is_built_once(node):
    content = bytes(range(256)) * 1000
    builds = []

    def build():
        builds.append(content)
        return content

    app = create_app(node, prefix="/tools", downloads={"/release.zip": build})
    async with client_of(app) as client:
        for path in ("/release.zip", "/tools/release.zip"):
            assert (await client.get(path)).content == content
    assert len(builds) == 1


async def test_a_send_is_answered_and_counted_alike_with_and_without_the_short_cut(
    node, sender, receiver
):
    good = {"idempotency_key": new_key(), "to": receiver.id, "body": "hello", "from_2030": [1]}
    deep = b'{"from_2030": ' + b"[" * 2000 + b"]" * 2000 + b"}"
    attempts = [
        (sender.api.token, json.dumps(good)),
        (sender.api.token, json.dumps(good | {"body": "other"})),
        (sender.api.token, json.dumps(good | {"idempotency_key": "k", "to": "@nobody"})),
        (sender.api.token, deep),
        (sender.api.token, b" " * (node.limits.request_bytes + 1)),
        ("", b"{}"),
        ("wrong", b"{}"),
    ]

    async def outcomes(app):
        async with client_of(app) as client:
            responses = []
            for token, content in attempts:
                headers = {"authorization": f"Bearer {token}"}
                responses.append(
                    await client.post("/v1/messages", content=content, headers=headers)
                )
            # The two failed sends count against the logins of every other route.
            assert (await client.get("/v1/me")).status_code == 429
            metrics = await client.get("/metrics", headers={"authorization": "Bearer scraper"})
        counts = [
            line
            for line in metrics.text.splitlines()
            if line.startswith(("brigade_errors_total", "brigade_request_seconds_count"))
        ]
        return [(each.status_code, each.headers, each.json()) for each in responses], counts

    plain = create_app(node, metrics_token="scraper", send_shortcut=False)
    assert isinstance(plain, Starlette)
    responses, counts = await outcomes(plain)
    assert [status for status, _, _ in responses] == [200, 409, 404, 400, 413, 401, 401]
    assert await outcomes(create_app(node, metrics_token="scraper")) == (responses, counts)
    assert receiver.bodies() == ["hello"]


async def test_an_acknowledgement_is_answered_alike_with_and_without_the_short_cut(
    node, sender, receiver
):
    async def outcomes(app):
        receipt = {"epoch": 1, "message_ids": [sender.send(receiver)["message_id"]]}
        attempts = [
            (sender, receiver.path, receipt),
            (receiver, receiver.path, receipt | {"epoch": 0}),
            (receiver, "/v1/sessions/nonsense", receipt),
            # The path names the session, whatever the body says.
            (receiver, f"/tools{receiver.path}", receipt | {"session_id": sender.id}),
            (receiver, receiver.path, receipt),
        ]
        responses = []
        async with client_of(app) as client:
            for session, path, fields in attempts:
                headers = {"authorization": f"Bearer {session.api.token}"}
                responses.append(await client.post(f"{path}/ack", json=fields, headers=headers))
        return [(each.status_code, each.headers, each.json()) for each in responses]

    responses = await outcomes(create_app(node, prefix="/tools", send_shortcut=False))
    assert [status for status, _, _ in responses] == [403, 409, 400, 200, 200]
    assert [reply for _, _, reply in responses[3:]] == [{"count": 1}, {"count": 0}]
    assert await outcomes(create_app(node, prefix="/tools")) == responses


@pytest.mark.parametrize(
    ("user_agent", "version"),
    [
        (b"brigade/0.1.0", "0.1.0"),
        (b"brigade/12.3.4rc1 (bot)", "12.3.4rc1"),
        (b"curl/8.1.0", None),
        (b"brigade/1.2.3\x1b[31m", None),
        (b"brigade/1.2." + b"3" * 5000, None),
    ],
    ids=["release", "candidate", "another program", "escape", "endless"],
)
def test_only_a_plain_version_is_taken_from_the_user_agent(user_agent, version):
    assert codec.version({b"user-agent": user_agent}) == version


@pytest.mark.parametrize("jump", [86_400, -86_400])
def test_a_jump_of_the_clock_never_makes_a_failed_login_wait_over_a_minute(monkeypatch, jump):
    failures = FailedLogins(per_minute=1)
    real = time.monotonic
    with monkeypatch.context() as jumped:
        jumped.setattr(time, "monotonic", lambda: real() + jump)
        failures.count("192.0.2.1")
    failures.count("192.0.2.1")
    with pytest.raises(RateLimited) as caught:
        failures.count("192.0.2.1")
    assert 0 < caught.value.retry_after <= 60


def test_the_version_in_the_user_agent_is_shown_for_the_device(shared_team, sender):
    headers = {"authorization": f"Bearer {sender.api.token}", "user-agent": "brigade/7.8.9"}
    me = http().get(f"{shared_team.relay.url}/v1/me", headers=headers).json()
    members = shared_team.alice.api("GET", "/v1/members")["members"]
    (row,) = [each for each in members if each["member"] == me["member"]]
    assert list(row["versions"].values()) == ["7.8.9"]
