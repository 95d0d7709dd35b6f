"""Getting in and out in a real browser, and what every screen shares."""

import re
import signal

import pytest
from playwright.sync_api import Error, expect

from tests.support.browser import PLAIN_HOST, check_accessibility
from tests.support.processes import free_port, wait_for
from tests.support.proxies import BufferingNginx, Nginx, Recorder
from tests.support.team import Relay
from tests.support.visitor import new_invite

# With so slow a heartbeat, whatever a page learns was pushed to it.
NO_HEARTBEAT = {"lease_seconds": 3600, "heartbeat_seconds": 1200}
FAILED_REQUEST = "Failed to load resource"


def expect_state(page, state):
    expect(page.locator("body")).to_have_attribute("data-connection", state)


def expect_signed_in(page, name):
    expect(page.locator("#account")).to_have_text(name)
    expect_state(page, "live")


def token_id_of(page):
    return page.evaluate("JSON.parse(document.body.dataset.me).token_id")


def tell_in_person(api, to):
    api.session().send(to, for_person=True)


def expect_unread(page, count):
    expect(page.locator("#unread-total")).to_have_text(f"{count} unread")


def test_a_link_signs_in_once_and_leaves_its_secret_nowhere(shared, browsers):
    url = shared.alice.ok("web", "--no-open").strip()
    page = browsers.blank()
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.goto(url)
    expect_signed_in(page, "alice")
    assert page.url == f"{shared.relay.url}/team"
    assert page.evaluate("document.cookie + document.referrer") == ""
    for request in requests:
        assert request.url.startswith(shared.relay.url)
        assert "#" not in request.headers.get("referer", "")
    assert url.partition("#")[2] not in page.evaluate(
        "JSON.stringify([localStorage, sessionStorage])"
    )

    page.goto(url)
    expect_signed_in(page, "alice")
    browsers.allow("401")
    other = browsers.visit(url)
    expect(other.get_by_role("alert")).to_contain_text("already used")
    check_accessibility(other)


def test_someone_joins_by_keyboard_after_a_preview_ran_the_page_and_then_signs_out(
    shared, browsers, name
):
    url = shared.alice.json("invite", name, "--web")["url"]
    preview = browsers.visit(url)
    expect(preview.get_by_role("button", name=f"Join as {name}")).to_be_visible()
    check_accessibility(preview)

    page = browsers.visit(url)
    expect(page.get_by_role("button", name=f"Join as {name}")).to_be_focused()
    page.keyboard.press("Enter")
    expect_signed_in(page, name)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    assert "#" not in page.url

    browsers.allow("401")
    page.locator("#account").press("Enter")
    page.locator("#sign-out").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("your only device")
    page.get_by_role("dialog").get_by_role("button", name="Sign out").press("Enter")
    expect(page.get_by_role("heading", name="Have an invite?")).to_be_visible()
    assert page.context.cookies() == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_signed_out_page_fits_a_phone_and_takes_a_pasted_invite(admin, browsers, name, scheme):
    page = browsers.visit(admin.url, width=360, color_scheme=scheme)
    check_accessibility(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="Use an invite").click()
    page.get_by_label("Your invite").fill(f"bin/brigade setup {new_invite(admin, name)}")
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name=f"Join as {name}").click()
    expect_signed_in(page, name)


def test_it_works_on_plain_http_where_a_browser_withholds_some_features(admin, browsers, name):
    url = admin.url.replace("127.0.0.1", PLAIN_HOST)
    page = browsers.visit(f"{url}/join#{new_invite(admin, name)}")
    assert not page.evaluate("isSecureContext")
    page.get_by_role("button", name=f"Join as {name}").click()
    expect_signed_in(page, name)
    tell_in_person(admin, f"@{name}")
    expect_unread(page, 1)


def test_another_sites_page_can_neither_write_nor_frame(admin, member, browsers, closing):
    """The other site is on another port, to which the browser does send the cookie."""
    html = b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\nconnection: close\r\n\r\n<body>"
    site = closing(Recorder(reply=html))
    session = admin.session()
    signed_in = browsers.signed_in(member)
    page = signed_in.context.new_page()
    page.goto(site.url)
    browsers.allow("403", "CORS", "ERR_FAILED", "frame-ancestors")
    url = f"{admin.url}/api/v1/messages"
    write = """([url, to, options]) => {
        const body = JSON.stringify({idempotency_key: "key", to, body: "hello"});
        return fetch(url, {method: "POST", credentials: "include", body, ...options})
            .then((response) => response.status, () => "blocked");
    }"""
    with_header = [url, session.id, {"headers": {"x-brigade-web": "1"}}]
    assert page.evaluate(write, with_header) == "blocked"
    assert page.evaluate(write, [url, session.id, {"mode": "no-cors"}]) in (0, "blocked")
    assert session.bodies() == []
    assert signed_in.evaluate(write, with_header) == 200
    assert session.bodies() == ["hello"]

    with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
        page.evaluate(
            "(src) => document.body.append(Object.assign(document.createElement('iframe'), {src}))",
            f"{admin.url}/team",
        )


def test_no_script_on_a_page_can_turn_text_into_markup(member, browsers):
    page = browsers.signed_in(member)
    browsers.allow("TrustedHTML")
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("document.querySelector('main').innerHTML = '<b>bold</b>'")


def test_tabs_share_a_connection_outlast_a_restart_and_all_learn_of_a_revocation(
    start_team, browsers
):
    team = start_team(**NO_HEARTBEAT)
    bob = team.alice.api.add("bob")
    first = browsers.signed_in(team.alice)
    tabs = [first]
    # A browser opens only six connections to one host.
    for _ in range(6):
        tabs.append(first.context.new_page())
        tabs[-1].goto(first.url)
    expect_state(tabs[-1], "live")
    tabs.pop().close()

    browsers.allow(FAILED_REQUEST)
    team.relay.kill()
    expect(first.locator("#connection")).to_contain_text("The connection is lost")
    team.relay.start()
    tell_in_person(bob, "@alice")
    for tab in tabs:
        expect_unread(tab, 1)
        expect(tab.locator("#connection")).to_be_empty()

    team.alice.api("DELETE", f"/v1/tokens/{token_id_of(first)}")
    for tab in tabs:
        expect(tab.locator("main")).to_have_text(
            re.compile("^You are signed out"), use_inner_text=True
        )


def test_a_pinned_relay_opens_with_no_warning_through_brigade_web(start_team, browsers):
    team = start_team(scheme="https", tls="self-signed", **NO_HEARTBEAT)
    bob = team.alice.api.add("bob")
    # This is the warning that a person may pass, and that an invite speaks of.
    with pytest.raises(Error, match="ERR_CERT_AUTHORITY_INVALID"):
        browsers.visit(team.relay.url)

    command = team.alice.spawn("web", "--no-open")
    page = browsers.visit(command.stdout.readline().strip())
    expect_signed_in(page, "alice")
    tell_in_person(bob, "@alice")
    expect_unread(page, 1)

    browsers.allow(FAILED_REQUEST)
    assert browsers.blank().goto(page.url).status == 403
    command.send_signal(signal.SIGINT)
    assert command.wait(60) == 0
    expect(page.locator("#connection")).not_to_be_empty()


@pytest.mark.parametrize(
    "target", ["http://relays", "http://relays/"], ids=["prefix kept", "prefix stripped"]
)
def test_it_works_behind_nginx_under_a_path(
    start_team, closing, certificate, tmp_path, browsers, target
):
    port = free_port()
    public = f"https://localhost:{port}/tools/brigade"
    team = start_team(public_url=public, **NO_HEARTBEAT)
    site = f"ssl_certificate {certificate[0]}; ssl_certificate_key {certificate[1]}; "
    site += f"access_log {tmp_path}/access; location /tools/brigade/ {{ proxy_pass {target}; }}"
    closing(Nginx(tmp_path, [team.relay.flags["port"]], site, port=port, listen="ssl"))
    invitation = team.alice.json("invite", "pat", "--web", "--admin")

    page = browsers.visit(invitation["url"], ignore_https_errors=True)
    page.get_by_role("button", name="Join as pat").click()
    expect_signed_in(page, "pat")
    (cookie,) = page.context.cookies()
    assert (cookie["path"], cookie["secure"], cookie["httpOnly"]) == ("/tools/brigade", True, True)
    tell_in_person(team.alice.api, "@pat")
    expect_unread(page, 1)
    for screen in ("Conversations", "Board", "Admin"):
        page.get_by_role("navigation", name="Screens").get_by_role("link", name=screen).click()
        expect(page).to_have_title(re.compile(screen))
        expect_state(page, "live")
        assert page.url.startswith(f"{public}/{screen.lower()}")
    page.goto(public)
    expect_signed_in(page, "pat")
    log = (tmp_path / "access").read_text()
    assert "POST /tools/brigade/join" in log
    assert invitation["invite"] not in log
    # Its default format has each request's referrer.
    assert public not in log


def test_it_stays_live_behind_a_proxy_that_holds_streams_back(
    shared, admin, name, closing, tmp_path, browsers
):
    proxy = closing(BufferingNginx(tmp_path, [shared.relay.flags["port"]]))
    page = browsers.browser_only(admin, name, url=proxy.url)
    expect_state(page, "live")
    tell_in_person(admin, f"@{name}")
    expect_unread(page, 1)


def test_it_works_across_two_nodes_and_outlasts_one(
    start_team, postgres, closing, tmp_path, browsers
):
    flags = {"database": postgres.new_database(), **NO_HEARTBEAT}
    team = start_team(**flags)
    second = closing(Relay(team.stranger("operator").env, **flags).start())
    ports = [team.relay.flags["port"], second.flags["port"]]
    balancer = closing(Nginx(tmp_path, ports))
    bob = team.alice.api.add("bob")
    url = team.alice.ok("web", "--no-open").strip()

    page = browsers.visit(url.replace(team.relay.url, balancer.url))
    expect_signed_in(page, "alice")
    tell_in_person(bob, "@alice")
    expect_unread(page, 1)

    browsers.allow(FAILED_REQUEST)
    team.relay.kill()
    bob.url = second.url
    tell_in_person(bob, "@alice")
    expect_unread(page, 2)

    # The page is now held by the second node, and the first revokes it.
    team.relay.start()
    team.alice.api("DELETE", f"/v1/tokens/{token_id_of(page)}")
    expect_state(page, "signed-out")


def test_the_demo_opens_a_busy_team_whose_sessions_answer_and_keeps_nothing(
    shared, browsers, tmp_path
):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    newcomer = shared.stranger("newcomer", TMPDIR=scratch)
    demo = newcomer.spawn("demo", "--web", "--no-open")
    page = browsers.visit(demo.stdout.readline().strip())
    expect_signed_in(page, "alice")
    for text in ("checkout-v2", "cart/totals.py", "ships on Thursday"):
        expect(page.locator("main")).to_contain_text(text)

    api = page.url.replace("/team", "/api/v1/messages")
    question = {"idempotency_key": "key", "to": "repo:payments", "body": "Hello?"}
    assert page.request.post(api, data=question, headers={"x-brigade-web": "1"}).ok
    wait_for(
        lambda: "I am a script" in page.request.get(f"{api}?unread_bodies=1").text(), every=0.2
    )

    page.close()
    demo.send_signal(signal.SIGINT)
    assert "Nothing was kept" in demo.communicate(timeout=60)[0]
    assert demo.returncode == 0
    assert list(scratch.iterdir()) == []
    assert not newcomer.home.exists()
