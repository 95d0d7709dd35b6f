"""What every request from a browser passes through."""

from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.web.cookies import CookieJar
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.errors import Unauthorized
from brigade_mcp.wire.web import WRITE_HEADER

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With these two, a script that tries to parse text as HTML throws.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}
_READS = ("GET", "HEAD")


class BrowserGuard:
    """Refuses what another site asks for, finds the cookie's token, and adds the safety headers.

    Another site may link to a page. With `is_api`, it may not even read.
    """

    def __init__(
        self,
        app: ASGIApp,
        *,
        jar: CookieJar,
        public_address: RelayAddress | None,
        is_api: bool = False,
    ) -> None:
        self.app = app
        self._jar = jar
        self._public_host = _host_of(public_address.url) if public_address else None
        self._is_api = is_api

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope[codec.ROUTE] = "web"
        request = HTTPConnection(scope)
        is_write = scope["method"] not in _READS
        if is_write or self._is_api:
            self._check_site(request)
        if is_write and WRITE_HEADER not in request.headers:
            raise Unauthorized(
                "A write with a cookie needs the header X-Brigade-Web, so nothing was done."
            )
        scope[codec.BROWSER_TOKEN] = self._jar.token_in(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The list may be one that all streams share.
                message["headers"] = list(message["headers"])
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.app(scope, receive, send_with_headers)

    def _check_site(self, request: HTTPConnection) -> None:
        """SameSite is not enough, as another port or a sibling domain counts as the same site."""
        site = request.headers.get("sec-fetch-site")
        origin = request.headers.get("origin")
        if site is not None:
            # It is `none` where the person typed the address.
            is_own = site in ("same-origin", "none")
        else:
            # Browsers send no Sec-Fetch-Site over plain HTTP.
            own_hosts = {request.headers.get("host", "").lower(), self._public_host} - {""}
            is_own = origin is None or _host_of(origin) in own_hosts
        if not is_own:
            raise Unauthorized(
                "This request came from another site, so nothing was done. "
                "If the relay is behind a proxy, start it with --public-url."
            )


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).netloc.lower()
    except ValueError:
        return ""
