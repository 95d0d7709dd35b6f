"""The requests that the web app's pages make, with no browser. They are quick to test with."""

from functools import cache

import httpx

from brigade_mcp.wire.address import Invite, RelayAddress
from brigade_mcp.wire.ids import new_key
from tests.support.team import Refused

FROM_OWN_PAGE = {"x-brigade-web": "1", "sec-fetch-site": "same-origin"}
FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"


@cache
def _client():
    """It is not the client of `Api`, which would keep the cookies and send them."""
    limits = httpx.Limits(max_keepalive_connections=0)
    return httpx.Client(trust_env=False, verify=False, timeout=30, limits=limits)


class Visitor:
    """One browser's cookie, at one relay or proxy. Call it as one calls an `Api`."""

    def __init__(self, url):
        self.url = url
        self.cookie = None

    @classmethod
    def signed_in(cls, api, url=None):
        visitor = cls(url or api.url)
        visitor.enter("sign-in", new_link(api))
        return visitor

    @classmethod
    def invited(cls, admin, name, role="member"):
        """A new member, who has no other device."""
        visitor = cls(admin.url)
        visitor.enter("join", new_invite(admin, name, role))
        return visitor

    def raw(self, method, path, headers=FROM_OWN_PAGE, **options):
        cookie = {"cookie": self.cookie} if self.cookie else {}
        headers = {"user-agent": FIREFOX, **cookie, **headers}
        # A request that is built apart gets none of the cookies that the client has seen.
        request = httpx.Request(method, self.url + path, headers=headers, **options)
        response = _client().send(request)
        if "set-cookie" in response.headers:
            self.cookie = response.headers["set-cookie"].partition(";")[0]
        return response

    def page(self, name):
        return self.raw("GET", f"/{name}", headers={"accept": "text/html"})

    def step(self, name, **fields):
        """Make one of the calls by which a browser gets in or out."""
        return _reply(self.raw("POST", f"/{name}", json=fields))

    def enter(self, door, secret, **more):
        return self.step(door, secret=secret, **{"attempt": new_key(), **more})

    def __call__(self, method, path, /, **fields):
        place = "json" if method in ("POST", "PUT") else "params"
        return _reply(self.raw(method, f"/api{path}", **{place: fields}))

    def send(self, to, body, **more):
        return self("POST", "/v1/messages", idempotency_key=new_key(), to=to, body=body, **more)

    @property
    def me(self):
        return self("GET", "/v1/me")

    @property
    def is_signed_in(self):
        return self.raw("GET", "/api/v1/me").is_success


def _reply(response):
    if not response.is_success:
        raise Refused(response)
    return response.json()


def new_link(api):
    """The secret of a sign-in link."""
    return api("POST", "/v1/web/links")["secret"]


def new_invite(admin, name, role="member"):
    secret = admin("POST", "/v1/invites", member=name, role=role)["secret"]
    return Invite(RelayAddress(admin.url), secret).encode()
