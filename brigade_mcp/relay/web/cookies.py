"""The cookie that signs a browser in, and the token that it stands for."""

import hmac
import secrets

from starlette.requests import HTTPConnection
from starlette.responses import Response

from brigade_mcp.relay.services import meta
from brigade_mcp.relay.services.browser_life import IDLE_SECONDS_ALONE
from brigade_mcp.relay.store.base import Tx

_KEY = "web_key"

# A browser lets no page on plain HTTP set a cookie whose name starts with this.
_SECURE_PREFIX = "__Secure-"


def relay_key(tx: Tx) -> str:
    """A secret of the relay's. It is kept in the database, so that every node has the same."""
    key = meta.get(tx, _KEY)
    if not key:
        key = secrets.token_hex(32)
        meta.put(tx, _KEY, key)
    return key


class CookieJar:
    """Reads and writes this relay's cookie.

    A browser's token is a keyed hash of its cookie, and never leaves the relay. So a cookie is of
    no use as a bearer token, nor a bearer token as a cookie.
    """

    def __init__(self, key: str) -> None:
        self._key = key.encode()
        # Cookies ignore ports, so two relays on one host need two names.
        self._name = f"brigade_{self._hash('name')[:8]}"

    def _hash(self, *parts: str) -> str:
        return hmac.new(self._key, "\0".join(parts).encode(errors="replace"), "sha256").hexdigest()

    def new_value(self, secret: str, attempt: str) -> str:
        """A retry gets the same value, and the page that asks cannot work it out."""
        return f"brg_{self._hash('cookie', secret, attempt)}"

    def token_for(self, value: str) -> str:
        return f"brg_{self._hash('token', value)}"

    def _name_in(self, request: HTTPConnection) -> str | None:
        names = (_SECURE_PREFIX + self._name, self._name)
        return next((name for name in names if request.cookies.get(name)), None)

    def token_in(self, request: HTTPConnection) -> str | None:
        name = self._name_in(request)
        return self.token_for(request.cookies[name]) if name else None

    def give(self, request: HTTPConnection, response: Response, value: str) -> None:
        # A proxy that ends TLS may not say so, but the browser's own Origin does.
        origin = request.headers.get("origin", "")
        is_secure = request.scope["scheme"] == "https" or origin.startswith("https:")
        name = _SECURE_PREFIX + self._name if is_secure else self._name
        _set(response, name, value, IDLE_SECONDS_ALONE)

    def renew(self, request: HTTPConnection, response: Response) -> None:
        """Start the life of a cookie that has just been accepted afresh."""
        name = self._name_in(request)
        if name:
            _set(response, name, request.cookies[name], IDLE_SECONDS_ALONE)

    def clear(self, request: HTTPConnection, response: Response) -> None:
        _set(response, self._name_in(request) or self._name, "", 0)


def _set(response: Response, name: str, value: str, seconds: int) -> None:
    """With no Path, a cookie is for the folder of the page: the prefix as the browser sees it.

    It is Lax, so that a link from a chat opens signed in. No GET changes anything.
    """
    response.set_cookie(
        name,
        value,
        max_age=seconds,
        path=None,
        secure=name.startswith(_SECURE_PREFIX),
        httponly=True,
        samesite="lax",
    )
