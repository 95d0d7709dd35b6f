"""What the web app refuses, and what it keeps to itself."""

import asyncio
import re
from contextlib import closing
from http.cookies import SimpleCookie

import pytest
from starlette.routing import Mount

from brigade_mcp.install.invitation import write_invitation
from brigade_mcp.relay.http.handler import Handler
from brigade_mcp.relay.listening import Listener
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.relay.web.app import web_routes
from brigade_mcp.relay.web.pages import PAGES
from brigade_mcp.wire.address import Invite, RelayAddress
from brigade_mcp.wire.ids import new_id, new_key, new_token
from brigade_mcp.wire.limits import Limits
from tests.support.team import Api, Refused
from tests.support.visitor import FROM_OWN_PAGE, Visitor, new_invite, new_link

MARKUP = "<script>document.title = 'ran'</script>"


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """The endpoint and a path of each call that a page can make, read from the app's routes."""
    listener = Listener(socket=None, tls=None, local=RelayAddress("http://127.0.0.1"), public=None)
    with closing(open_store(str(tmp_path_factory.mktemp("routes") / "relay.db"))) as store:
        routes = asyncio.run(web_routes(Node(store, Limits()), listener, write_invitation))
    found = []
    for route in routes:
        if isinstance(route, Mount):
            handlers = [each for path in route.routes for each in path.endpoint.handlers.values()]
            found += [(each.endpoint, route.path + each.endpoint.path) for each in handlers]
        elif isinstance(route.endpoint, Handler):
            found.append((route.endpoint.endpoint, route.path))
    assert {"/api/v1/messages", "/api/v1/audit", "/sign-out"} <= {path for _, path in found}
    return [(endpoint, re.sub(r"{\w+}", new_id("ses"), path)) for endpoint, path in found]


def refusal_of(response):
    return response.status_code, response.json()["error"]["message"]


@pytest.mark.parametrize(
    "headers",
    [
        {"x-brigade-web": "1", "sec-fetch-site": "cross-site"},
        {"x-brigade-web": "1", "sec-fetch-site": "same-site"},
        {"x-brigade-web": "1", "origin": "http://127.0.0.1:1"},
        {"x-brigade-web": "1", "origin": "null"},
        {"sec-fetch-site": "same-origin"},
        {},
    ],
    ids=["another site", "another port", "plain HTTP", "sandboxed", "a form", "an old browser"],
)
def test_every_write_is_refused_unless_the_apps_own_page_made_it(admin, calls, headers):
    visitor = Visitor.signed_in(admin)
    for endpoint, path in calls:
        if endpoint.method != "GET":
            status, message = refusal_of(visitor.raw(endpoint.method, path, headers, json={}))
            assert status == 403, path
            assert "nothing was done" in message, path
    assert visitor.is_signed_in


def test_a_page_on_plain_http_is_known_by_its_origin(member):
    visitor = Visitor.signed_in(member)
    headers = {"x-brigade-web": "1", "origin": member.url}
    assert visitor.raw("POST", "/api/link", headers, json={}).is_success


def test_another_site_may_link_to_a_page_but_not_read_the_api(member):
    visitor = Visitor.signed_in(member)
    elsewhere = {"sec-fetch-site": "cross-site"}
    assert visitor.raw("GET", "/team", elsewhere).is_success
    assert visitor.raw("GET", "/api/v1/messages", elsewhere).status_code == 403
    asking = {"origin": "http://127.0.0.1:1", "access-control-request-method": "POST"}
    preflight = visitor.raw("OPTIONS", "/api/v1/messages", asking)
    assert not [name for name in preflight.headers if name.startswith("access-control")]


def test_nothing_answers_without_a_cookie_but_the_ways_in(shared, calls):
    stranger = Visitor(shared.relay.url)
    for endpoint, path in calls:
        if path.startswith("/api"):
            assert stranger.raw(endpoint.method, path, json={}).status_code == 401, path
    for page, access in PAGES.items():
        assert stranger.page(page).status_code == (200 if access == "anyone" else 401)


def test_a_member_reaches_no_admin_page_or_route(admin, member, calls, name):
    visitor = Visitor.signed_in(member)
    page = visitor.page("admin")
    assert page.status_code == 403
    assert "for admins" in page.text
    assert 'href="admin"' not in visitor.page("team").text
    assert 'href="admin"' in Visitor.signed_in(admin).page("team").text

    for_admins = [(each.method, path) for each, path in calls if each.access == "admin"]
    assert len(for_admins) >= 5
    for method, path in [*for_admins, ("POST", "/api/invite"), ("POST", "/api/v1/invites")]:
        fields = {"member": name, "name": name, "role": "admin"}
        status, message = refusal_of(visitor.raw(method, path, json=fields))
        assert (status, message) == (403, "Only an admin of the team can do this."), path
    with pytest.raises(Refused, match="no such token"):
        visitor("DELETE", f"/v1/tokens/{admin('GET', '/v1/me')['token_id']}")


def test_a_demoted_admin_loses_the_admin_page_at_once(admin, name):
    pat = Visitor.invited(admin, name, role="admin")
    assert pat.page("admin").is_success
    admin("PUT", f"/v1/members/{name}/role", role="member")
    assert pat.page("admin").status_code == 403


def upload(api, name, content):
    response = api.raw("POST", "/v1/files", params={"name": name}, content=content)
    return response.json()["file_id"]


def test_not_even_an_admin_reaches_the_mail_of_others(admin, member, name):
    private = f"private{new_key()}"
    file_id = upload(member, "plan.txt", private)
    recipient = admin.add(name)
    sent = member.session().send(recipient.session(), private, file_ids=[file_id])
    thread = {"message_id": sent["message_id"], "unread_bodies": True}
    requests = [
        ("GET", "/api/v1/messages", {"params": thread}),
        ("GET", "/api/v1/conversations", {}),
        ("GET", "/api/v1/conversations/messages", {"params": thread}),
        ("GET", f"/api/v1/files/{file_id}", {}),
    ]

    def reads(visitor):
        return [private in visitor.raw(*request, **more).text for *request, more in requests]

    assert all(reads(Visitor.signed_in(member)))
    outsider = Visitor.signed_in(admin)
    assert not any(reads(outsider))
    assert outsider("POST", "/v1/search", query=private)["matches"] == []


def test_no_page_takes_a_sessions_mail_or_speaks_as_it(admin, member):
    session = member.session()
    sent = admin.session().send(session, "for the model")
    visitor = Visitor.signed_in(member)
    for page in PAGES:
        visitor.page(page)
    assert visitor("GET", "/v1/messages", unread_bodies=True)["messages"]
    as_session = {"epoch": 1, "name": "work", "message_ids": [sent["message_id"]]}
    for method, path in [("POST", "/ack"), ("GET", "/inbox"), ("PUT", ""), ("DELETE", "")]:
        with pytest.raises(Refused, match="cannot act as a session"):
            visitor(method, session.path + path, **as_session)
    with pytest.raises(Refused, match="cannot act as a session"):
        visitor.send("@alice", "hello", from_session_id=session.id)
    assert session.bodies() == ["for the model"]


def test_a_browsers_text_passes_the_secret_guard(member):
    visitor = Visitor.signed_in(member)
    with pytest.raises(Refused, match="body holds what looks like a Brigade token"):
        visitor.send("@alice", f"use {new_token()}")
    with pytest.raises(Refused, match="title holds what looks like a Brigade token"):
        visitor("POST", "/v1/tasks", idempotency_key=new_key(), title=new_token())


@pytest.mark.parametrize("tls", [{}, {"origin": "https://x.example"}], ids=["plain", "proxy's TLS"])
def test_the_cookie_is_closed_to_scripts_and_other_sites(member, tls):
    entry = {"secret": new_link(member), "attempt": new_key()}
    response = Visitor(member.url).raw("POST", "/sign-in", FROM_OWN_PAGE | tls, json=entry)
    (cookie,) = SimpleCookie(response.headers["set-cookie"]).values()
    assert cookie["httponly"]
    assert cookie["samesite"] == "lax"
    assert bool(cookie["secure"]) == bool(tls)
    assert cookie.value not in response.text


def test_a_cookie_is_no_bearer_token_nor_a_token_a_cookie(member):
    visitor = Visitor.signed_in(member)
    cookie_name, _, value = visitor.cookie.partition("=")
    assert visitor.raw("GET", "/v1/me").status_code == 401
    assert Api(member.url, value).raw("GET", "/v1/me").status_code == 401
    assert member.raw("GET", "/api/v1/me").status_code == 401
    visitor.cookie = f"{cookie_name}={member.token}"
    assert not visitor.is_signed_in


def test_every_page_has_a_strict_policy_and_nothing_inline(shared, admin):
    for visitor in (Visitor(admin.url), Visitor.signed_in(admin)):
        for page in [*PAGES, "nowhere"]:
            response = visitor.page(page)
            policy = response.headers["content-security-policy"].split("; ")
            assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy)
            sources = {source for rule in policy for source in rule.split()[1:]}
            assert sources == {"'none'", "'self'", "'script'"}
            assert response.headers["x-frame-options"] == "DENY"
            assert response.headers["referrer-policy"] == "no-referrer"
            assert response.headers["cache-control"] == "no-store"
            assert not re.search(r"<style|\sstyle=|\son[a-z]+=|<script(?![^>]*src=)", response.text)


def test_only_the_apps_own_files_are_served_as_static(shared):
    visitor = Visitor(shared.relay.url)
    folder = re.search(r"static/\w+", visitor.page("").text)[0]
    script = visitor.raw("GET", f"/{folder}/js/api.js")
    assert script.headers["content-type"].startswith("text/javascript")
    assert "immutable" in script.headers["cache-control"]
    of_another_version = visitor.raw("GET", "/static/other/js/api.js")
    assert of_another_version.headers["cache-control"] == "no-store"
    for path in ("", "js", "%2e%2e/app.py", "%2e%2e/templates/shell.html", "%00"):
        assert visitor.raw("GET", f"/{folder}/{path}").status_code == 404


@pytest.mark.parametrize("file_name", ["page.html", "drawing.svg", "script.js"])
def test_a_file_is_only_ever_downloaded(admin, member, file_name):
    file_id = upload(member, file_name, MARKUP)
    member.session().send("@alice", file_ids=[file_id], for_person=True)
    response = Visitor.signed_in(admin).raw("GET", f"/api/v1/files/{file_id}")
    assert response.text == MARKUP
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["content-disposition"].startswith("attachment;")
    assert response.headers["content-security-policy"].startswith("sandbox")
    assert response.headers["x-content-type-options"] == "nosniff"


def test_no_secret_is_in_the_log_the_audit_or_the_database(shared, admin, member, name):
    link = new_link(member)
    invite = new_invite(admin, name)
    secrets = [link, invite, Invite.parse(invite).secret]
    for door, secret in (("sign-in", link), ("join", invite)):
        visitor = Visitor(admin.url)
        visitor.enter(door, secret)
        secrets.append(visitor.cookie.partition("=")[2])
        with pytest.raises(Refused):
            Visitor(admin.url).enter(door, secret)
    log = shared.relay.log.read_text()
    assert '"POST /sign-in"' in log
    # The log would hide a secret that it was given, and say so.
    assert "[secret]" not in log
    stored = b"".join(path.read_bytes() for path in shared.alice.home.glob("relay.db*"))
    assert name.encode() in stored
    for secret in secrets:
        assert secret not in log + admin.raw("GET", "/v1/audit").text
        assert secret.encode() not in stored


def test_a_tick_says_whether_any_of_the_readers_mail_changed(start_team):
    # No heartbeat comes, as each of those asks the page to read everything again.
    team = start_team(lease_seconds=3600, heartbeat_seconds=1200)
    bob = team.alice.api.add("bob")
    session = bob.session()
    with team.alice.api.stream("/v1/changes") as ticks:
        assert not next(ticks).get("only_roster")
        session.report(status="testing")
        assert next(ticks)["only_roster"]
        session.send("@alice", "hello")
        assert any(not tick.get("only_roster") for tick in ticks)
