"""The ways in without a warning, where the relay's certificate is pinned."""

import signal
import socket
import subprocess
from contextlib import closing

import pytest

from tests.support.processes import free_port, wait_for
from tests.support.proxies import Nginx, Recorder
from tests.support.team import Refused, Team
from tests.support.visitor import FROM_OWN_PAGE, Visitor, new_link


@pytest.fixture(scope="module")
def pinned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pinned")
    with closing(Team(folder, scheme="https", tls="self-signed")) as team:
        yield team


class Proxy:
    """A running `brigade web`."""

    def __init__(self, person):
        self.process = person.spawn("web", "--no-open", stderr=subprocess.PIPE)
        page, _, self.secret = self.process.stdout.readline().strip().partition("#")
        self.url = page.removesuffix("/sign-in")

    def sign_in(self):
        visitor = Visitor(self.url)
        visitor.enter("sign-in", self.secret)
        return visitor

    def last_words(self):
        words = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == 0, words
        assert "Traceback" not in words
        return words


def kinds_of_token(person):
    return [token["kind"] for token in person.api("GET", "/v1/tokens")["tokens"]]


def test_it_answers_only_the_browser_that_it_signed_in_and_signs_out_at_ctrl_c(pinned):
    proxy = Proxy(pinned.alice)
    assert proxy.url.startswith("http://127.0.0.1:")
    other = Visitor(proxy.url)
    assert other.page("sign-in").is_success
    assert other.page("team").status_code == 403
    with pytest.raises(Refused, match="only the browser"):
        other.enter("sign-in", new_link(pinned.alice.api.add("bob")))

    visitor = proxy.sign_in()
    assert visitor.me["member"] == "alice"
    assert "brg_" not in visitor.cookie
    assert "frame-ancestors 'none'" in visitor.page("team").headers["content-security-policy"]
    for path in ("/sign-in", "/team", "/api/v1/me", "/healthz"):
        assert other.raw("GET", path).status_code == 403
    with pytest.raises(Refused, match="only the browser"):
        other.enter("sign-in", proxy.secret)

    # The cookie is not enough for a page of another origin, or outside the link's folder.
    for foreign in ({"host": "localhost"}, {"origin": "http://127.0.0.1:1"}):
        assert visitor.raw("GET", "/api/v1/me", FROM_OWN_PAGE | foreign).status_code == 403
    assert visitor.raw("POST", "/api/link", headers={}, json={}).status_code == 403
    assert visitor.raw("GET", "/%2e%2e/api/v1/me").status_code == 403
    outside = Visitor(proxy.url.rpartition("/")[0])
    outside.cookie = visitor.cookie
    assert outside.raw("GET", "/api/v1/me").status_code == 403
    # It never lends the device's own token.
    assert visitor.raw("GET", "/v1/me").status_code == 401

    content = bytes(range(256)) * 4096
    file = visitor.raw("POST", "/api/v1/files", params={"name": "a.bin"}, content=content).json()
    visitor.send("@bob", "a file", file_ids=[file["file_id"]])
    assert visitor.raw("GET", f"/api/v1/files/{file['file_id']}").content == content

    assert "browser" in kinds_of_token(pinned.alice)
    proxy.process.send_signal(signal.SIGINT)
    assert "Signed out." in proxy.last_words()
    assert "browser" not in kinds_of_token(pinned.alice)


def test_signing_out_in_the_browser_ends_the_command(pinned):
    proxy = Proxy(pinned.alice)
    proxy.sign_in().step("sign-out")
    assert "Signed out." in proxy.last_words()


def test_a_port_that_is_taken_gets_a_clear_error(pinned):
    port = free_port()
    with socket.create_server(("127.0.0.1", port)):
        assert "another --port" in pinned.alice.fails("web", "--port", port)


def test_a_reverse_proxy_for_browsers_alone_leaves_every_pin_working(pinned, certificate, tmp_path):
    site = f"ssl_certificate {certificate[0]}; ssl_certificate_key {certificate[1]}; "
    site += "location /brigade/ { proxy_pass https://relays/; }"
    with closing(Nginx(tmp_path, [pinned.relay.flags["port"]], site, listen="ssl")) as nginx:
        invitation = pinned.alice.json("invite", "pat", "--web")
        pat = Visitor(f"https://localhost:{nginx.port}/brigade")
        pat.enter("join", invitation["url"].partition("#")[2])
        pat.send("@alice", "no warning here")
    assert "no warning here" in pinned.alice.ok("inbox")


@pytest.mark.slow
def test_it_sends_nothing_to_a_server_with_another_certificate(start_team, certificate):
    team = start_team(scheme="https", tls="self-signed")
    proxy = Proxy(team.alice)
    visitor = proxy.sign_in()
    team.relay.close()
    with pytest.raises(Refused, match="Cannot reach the relay"):
        visitor("GET", "/v1/me")

    impostor = Recorder(certificate, port=team.relay.flags["port"])
    with pytest.raises(Refused, match="pinned fingerprint"):
        visitor("GET", "/v1/me")
    assert wait_for(lambda: impostor.heard) == [b""]
    impostor.close()

    team.relay.start()
    assert visitor.me["member"] == "alice"
