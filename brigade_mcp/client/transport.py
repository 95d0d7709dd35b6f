"""How a connection to a relay is made, and what its failures mean.

This is the one boundary at which httpx's errors, and the answers of proxies, become Brigade's.
"""

import socket
import ssl
from collections.abc import Iterator
from urllib.request import getproxies

import httpx
from pydantic import ValidationError

from brigade_mcp.client import trust
from brigade_mcp.client.network import GatheringBackend
from brigade_mcp.client.proxies import proxy_for
from brigade_mcp.local.credentials import http_allowed
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.errors import (
    BY_CODE,
    BrigadeError,
    InvalidInput,
    NotFound,
    RateLimited,
    TooLarge,
    Unavailable,
)
from brigade_mcp.wire.model import ErrorReply

# httpx counts these between two reads, so a large reply may take as long as its link needs.
CONNECT_SECONDS = 4
SILENCE_SECONDS = 10

_POOL = httpx.Limits(max_connections=32, max_keepalive_connections=4, keepalive_expiry=55)


class ProxyBusy(RateLimited):
    """A proxy answered 429. The relay never saw the request, so any request may be sent again."""


class ProxyTooLarge(TooLarge):
    """A proxy answered 413. The relay might take the same content in smaller requests."""


def check_host(address: RelayAddress) -> None:
    """Refuse a host for which httpx can make no request, such as 192.168.1.300."""
    try:
        httpx.Request("GET", address.url)
    except (httpx.InvalidURL, UnicodeError):
        raise InvalidInput(
            f"{address.url} has no valid host name or IP address. Check it for a typing mistake."
        ) from None


def open_http(address: RelayAddress, *, allow_http: bool) -> httpx.AsyncClient:
    """A pool of connections to the relay, through the proxy that the environment names."""
    check_host(address)
    if not (address.is_encrypted or address.is_local or allow_http or http_allowed()):
        raise InvalidInput(
            f"{address.url} is plain HTTP, so your token and mail would cross the network "
            "readable. Use https, or opt in with --allow-http or BRIGADE_ALLOW_HTTP=1."
        )
    try:
        context = trust.tls_context(address)
    except OSError as error:
        raise InvalidInput(
            f"The authorities in a CA variable cannot be read ({type(error).__name__}). "
            "Check SSL_CERT_FILE, SSL_CERT_DIR, *_CA_BUNDLE and NODE_EXTRA_CA_CERTS."
        ) from None
    try:
        connections = httpx.AsyncHTTPTransport(
            verify=context,
            proxy=proxy_for(address.url, getproxies()),
            trust_env=False,
            limits=_POOL,
        )
    except (ValueError, ImportError, httpx.InvalidURL):
        # The variable's value may hold a password, so it is not shown.
        raise InvalidInput(
            "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used. "
            "Give it as http://host:port, or put the relay in NO_PROXY."
        ) from None
    # httpcore lets its caller choose the backend, but httpx does not pass that choice on.
    connections._pool._network_backend = GatheringBackend()
    return httpx.AsyncClient(transport=connections, trust_env=False, follow_redirects=False)


def never_left(error: httpx.HTTPError) -> bool:
    """Whether it is certain that the relay got nothing of the request."""
    return isinstance(
        error, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout | httpx.ProxyError
    )


def relay_error(content: bytes | str) -> BrigadeError | None:
    """The error in a reply or an event, if the relay itself wrote one."""
    try:
        detail = ErrorReply.model_validate_json(content).error
    except ValidationError:
        return None
    kind = BY_CODE.get(detail.code, Unavailable)
    return kind(detail.message, retry_after=detail.retry_after)


def refusal(response: httpx.Response, address: RelayAddress) -> BrigadeError:
    """What a response means that is not the expected reply. Its body must have been read."""
    error = relay_error(response.content)
    if error:
        return error
    status = response.status_code
    if status == 429:
        return _proxy_busy(address, response.headers.get("retry-after", ""))
    if status == 407:
        return _proxy_refused(address, status)
    if status == 413:
        return ProxyTooLarge(
            f"The proxy at {address.url} refuses a request this large. Send less, or ask your "
            "admin to raise its limit (client_max_body_size, in nginx)."
        )
    if status >= 500 or status == 408:
        return Unavailable(
            f"The proxy at {address.url} cannot reach the relay (HTTP {status}). "
            "Try again, and tell your admin if it lasts."
        )
    if 300 <= status < 400:
        answer = "a redirect, which is never followed"
    else:
        answer = f"HTTP {status}, not as a relay would"
    return NotFound(
        f"{address.url} answered with {answer}. Set the relay's address with "
        "`brigade team set-url`."
    )


def translate(error: httpx.HTTPError, address: RelayAddress) -> BrigadeError:
    """What it means that no response came."""
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return trust.explain(cause, address)
    if isinstance(error, httpx.ProxyError):
        # httpx gives a proxy's answer to CONNECT only as text, such as "429 Too Many Requests".
        status = str(error).partition(" ")[0]
        if status == "429":
            return _proxy_busy(address, retry_after="")
        if status.isdecimal():
            return _proxy_refused(address, int(status))
    return Unavailable(
        f"Cannot reach the relay at {address.url} ({_symptom(error)}). Check your network or "
        "VPN, then ask your team's admin whether it is up. `brigade doctor` says more."
    )


def _causes(error: BaseException) -> Iterator[BaseException]:
    cause: BaseException | None = error
    while cause is not None:
        yield cause
        cause = cause.__cause__ or cause.__context__


def _symptom(error: httpx.HTTPError) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "no answer came in time"
    for cause in _causes(error):
        if isinstance(cause, socket.gaierror):
            return "a host's name cannot be looked up"
        if isinstance(cause, ConnectionRefusedError):
            return "the connection was refused"
    return "no connection could be made" if never_left(error) else "the connection was cut"


def _proxy_busy(address: RelayAddress, retry_after: str) -> ProxyBusy:
    return ProxyBusy(
        f"A proxy on the way to {address.url} is limiting requests (HTTP 429). Try again shortly.",
        retry_after=float(retry_after) if retry_after.isdecimal() else None,
    )


def _proxy_refused(address: RelayAddress, status: int) -> Unavailable:
    if status == 407:
        remedy = "It wants a login: give it in the proxy variable, as http://user:password@host."
    else:
        remedy = "If the relay is on your own network, put it in NO_PROXY."
    return Unavailable(
        f"Cannot reach the relay at {address.url}: your proxy answered HTTP {status}. {remedy}"
    )
