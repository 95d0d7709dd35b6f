"""Proxy variables, and the answers of proxies.

A relay at a name under .invalid is only ever given to a proxy, so nothing looks it up or dials it.
"""

import pytest

from brigade_mcp.client.proxies import proxy_for
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import NewToken
from brigade_mcp.wire.ids import new_key
from brigade_mcp.wire.model import Empty
from tests.http.clients import client_at, following
from tests.support.checks import refused
from tests.support.processes import free_port
from tests.support.proxies import Nginx, Recorder

pytestmark = pytest.mark.anyio

PROXY = "http://proxy.example:3128"


@pytest.fixture
def use_proxy(monkeypatch):
    """Sets the variables as a user would, and lets none of the machine's through."""
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)

    def use(url, no_proxy=""):
        monkeypatch.setenv("ALL_PROXY", url)
        monkeypatch.setenv("NO_PROXY", no_proxy)

    return use


def answering(status, headers=""):
    return Recorder(reply=f"HTTP/1.1 {status} No\r\n{headers}content-length: 0\r\n\r\n".encode())


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_direct"),
    [
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.0.0.0/8", "11.1.2.3", False),
        ("10.0.0.0/8", "10.example.com", False),
        ("10.1.2.9/24", "10.1.2.3", True),
        ("10.1.2.3", "10.1.2.3:8787", True),
        ("2.3", "10.1.2.3", False),
        ("fd00::/8", "[fd12::1]:8787", True),
        ("fd00::/8", "[fe80::1]", False),
        ("fd00::/8", "10.1.2.3", False),
        ("fd00:0::1", "[FD00::1]", True),
        ("[fd00::1]", "[fd00::1]", True),
        ("[fd00::1]:8787", "[fd00::1]:8787", True),
        ("[::1],fd00::/8,10.0.0.0/99,/,:,[", "relay.example.com", False),
        ("example.com", "example.com", True),
        ("example.com", "Relay.Example.com.", True),
        (".example.com", "example.com", True),
        ("example.com", "notexample.com", False),
        (" other.org , EXAMPLE.com. ", "relay.example.com", True),
        ("other.org example.com", "relay.example.com", True),
        ("example.com:443", "example.com", True),
        ("example.com:443", "example.com:8787", False),
        ("*", "relay.example.com", True),
        (",.", "relay.example.com", False),
        ("", "[::1]:8787", True),
        ("", "localhost", True),
    ],
)
def test_no_proxy_covers_domains_addresses_and_networks(no_proxy, host, is_direct):
    chosen = proxy_for(f"https://{host}", {"https": PROXY, "no": no_proxy})
    assert chosen == (None if is_direct else PROXY)


def test_the_schemes_own_variable_comes_before_all_proxy():
    proxies = {"https": "proxy.example:3128", "all": "http://other.example"}
    assert proxy_for("https://relay.example", proxies) == PROXY
    assert proxy_for("http://relay.example", proxies) == "http://other.example"
    assert proxy_for("https://relay.example", {"http": PROXY}) is None


async def test_ipv6_in_no_proxy_leaves_the_proxy_working_for_other_hosts(use_proxy, closing):
    proxy = closing(answering(407))
    use_proxy(proxy.url, no_proxy="[::1],fd00::/8,10.0.0.0/8")
    async with client_at("https://relay.invalid#" + "ab" * 32) as client:
        with refused("unavailable", "HTTP 407", "login"):
            await client.call(api.ME, Empty(), attempts=1)
    assert proxy.heard[0].startswith(b"CONNECT relay.invalid:443")


async def test_a_proxy_that_cannot_be_used_matters_only_where_it_would_be(use_proxy):
    use_proxy("gopher://user:hunter2@proxy.invalid", no_proxy="10.0.0.0/8")
    with refused("invalid_input", "ALL_PROXY") as caught:
        client_at("http://relay.invalid", allow_http=True)
    assert "hunter2" not in str(caught.value)
    async with client_at("http://10.1.2.3", allow_http=True) as client:
        assert not client.is_polling


@pytest.mark.parametrize("url", ["http://relay.invalid", "https://relay.invalid#" + "ab" * 32])
async def test_a_proxys_429_is_rate_limited_and_even_a_write_is_retried(use_proxy, closing, url):
    proxy = closing(answering(429))
    use_proxy(proxy.url)
    async with client_at(url, allow_http=True) as client:
        with refused("rate_limited", "proxy"):
            await client.call(api.NEW_TOKEN, NewToken(name="ci"), attempts=2)
    assert len(proxy.heard) == 2


async def test_a_long_retry_after_is_passed_on_and_not_waited_for(closing):
    proxy = closing(answering(429, "retry-after: 120\r\n"))
    async with client_at(proxy.url) as client:
        with refused("rate_limited") as caught:
            await client.call(api.ME, Empty())
    assert caught.value.retry_after == 120
    assert len(proxy.heard) == 1


async def test_calls_and_streams_get_through_once_nginx_stops_answering_429(
    shared_team, port, receiver, closing, tmp_path, monkeypatch
):
    busy = tmp_path / "busy"
    site = f"location / {{ if (-f {busy}) {{ return 429; }} proxy_pass http://relays; }}"
    nginx = closing(Nginx(tmp_path, [port], site))

    def relenting_waits():
        while True:
            busy.unlink(missing_ok=True)
            yield 0

    monkeypatch.setattr("brigade_mcp.client.relay.backoff", relenting_waits)
    busy.touch()
    async with client_at(nginx.url, shared_team.alice.api.token) as client:
        issued = await client.call(api.NEW_TOKEN, NewToken(name=f"ci{new_key()}"))
    assert issued.token
    assert not busy.exists()

    busy.touch()
    async with following(nginx.url, receiver) as (_, events):
        assert (await anext(events)).waiting == []
    assert not busy.exists()


async def test_a_member_who_cannot_reach_the_relay_is_told_where_it_is_and_whom_to_ask():
    url = f"http://127.0.0.1:{free_port()}"
    async with client_at(url) as client:
        with refused("unavailable", url, "connection was refused", "your team's admin"):
            await client.call(api.ME, Empty(), attempts=1)


async def test_a_download_is_bounded_and_carries_no_token(closing):
    server = closing(Recorder(reply=b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n" + b"x" * 100))
    async with client_at(server.url, "brg_secret") as client:
        assert await client.download("/release.zip", max_bytes=100) == b"x" * 100
        with refused("invalid_input", "larger than 99 bytes"):
            await client.download("/release.zip", max_bytes=99)
    assert b"brg_secret" not in b"".join(server.heard)
