"""A relay's address is refused, or it means to the HTTP client what it means to Brigade.

Addresses are only parsed. Nothing is connected to.
"""

import ipaddress
from urllib.parse import urlsplit

import httpx

from brigade_mcp.client import transport
from brigade_mcp.wire import address
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.errors import InvalidInput
from tests.fuzz import unpack

TRACED = [address, transport]
SEEDS = [
    b"https://relay.example.com:8787/team/#" + b"ab" * 32,
    b" HTTP://LocalHost:80/ ",
    b"http://[::1]:8787",
    b"http://127.0.0.1",
    "https://b\u00fccher.example/\u00e4".encode(),
]
WORDS = [
    *("http://", "https://", "localhost", "127.0.0.1", "[::1]", "[v1.a]", "%25", "xn--", ":0"),
    *"@#?/\\:[]%._+-\u3002\uff0f\u0661\u00df",
]


def check(data):
    (text,) = unpack(data, 1)
    try:
        parsed = RelayAddress.parse(text)
        transport.check_host(parsed)
    except InvalidInput:
        return
    assert RelayAddress.parse(str(parsed)) == parsed, "it can be stored and read again"
    request = httpx.Request("GET", f"{parsed.url}/v1/me").url
    assert request.path.endswith("/v1/me"), "a route stays a path"
    assert not request.userinfo, "it holds no login"
    assert parsed.is_encrypted == (request.scheme == "https")
    usual_port = 443 if parsed.is_encrypted else 80
    assert (request.port or usual_port) == (urlsplit(parsed.url).port or usual_port)
    if parsed.is_local and request.host != "localhost":
        assert ipaddress.ip_address(request.host).is_loopback, "a token stays on this machine"
