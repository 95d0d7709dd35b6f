"""How a connection to a relay is made and trusted, and what its failures mean."""

import hashlib
import os
import ssl

import httpx

from brigade_mcp import __version__
from brigade_mcp.local.credentials import http_allowed
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.errors import BrigadeError, InvalidInput, Unauthorized, Unavailable

TIMEOUT = httpx.Timeout(10, connect=4)
_LIMITS = httpx.Limits(max_connections=32, max_keepalive_connections=4, keepalive_expiry=55)


class WrongCertificate(ssl.SSLCertVerificationError):
    pass


def _pinned(fingerprint: str) -> ssl.SSLContext:
    class Pinned(ssl.SSLObject):
        def do_handshake(self) -> None:
            """Fails the handshake itself, so that no request is ever written to the wrong server."""
            super().do_handshake()
            if hashlib.sha256(self.getpeercert(binary_form=True) or b"").hexdigest() != fingerprint:
                raise WrongCertificate

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.sslobject_class = Pinned
    return context


def _trust(address: RelayAddress) -> ssl.SSLContext:
    if not address.is_encrypted:
        return ssl.SSLContext(
            ssl.PROTOCOL_TLS_CLIENT
        )  # never used; loading authorities would only slow the start
    if address.fingerprint:
        return _pinned(address.fingerprint)
    context = httpx.create_ssl_context()  # SSL_CERT_FILE, SSL_CERT_DIR, else certifi's
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"):
        if os.path.isfile(bundle := os.environ.get(name, "")):
            context.load_verify_locations(bundle)
    return context


def open_http(address: RelayAddress, *, allow_http: bool) -> httpx.AsyncClient:
    if not (address.is_encrypted or address.is_local or allow_http or http_allowed()):
        raise InvalidInput(
            f"{address.url} is plain HTTP, so your token and mail would cross the network readable. "
            "Use https, or opt in with --allow-http or BRIGADE_ALLOW_HTTP=1."
        )
    try:
        return httpx.AsyncClient(
            verify=_trust(address),
            trust_env=not address.is_local,  # a proxy cannot reach this machine's loopback, and would see the token
            follow_redirects=False,
            timeout=TIMEOUT,
            limits=_LIMITS,
            headers={"user-agent": f"brigade/{__version__}"},
        )
    except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
        kind = type(error).__name__
        raise InvalidInput(
            f"A proxy or CA variable cannot be used ({kind}). Check *_PROXY and SSL_CERT_*."
        ) from None


def never_left(error: httpx.HTTPError) -> bool:
    return isinstance(
        error, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout | httpx.ProxyError
    )


def translate(error: httpx.HTTPError, address: RelayAddress) -> BrigadeError:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, WrongCertificate):
            return Unauthorized(
                f"The certificate at {address.url} does not have the pinned fingerprint, so nothing was sent. "
                "Ask your admin whether it has changed."
            )
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Unauthorized(
                f"The certificate at {address.url} is not trusted ({cause.verify_message}), so nothing was sent. "
                "For a private authority, set SSL_CERT_FILE."
            )
        cause = cause.__cause__ or cause.__context__
    return Unavailable(
        f"Cannot reach the relay at {address.url} ({type(error).__name__}). "
        "Check that it is running; `brigade doctor` says more."
    )
