"""Reaching a relay safely from another machine."""

import hashlib
import os
import re
import shutil
import ssl
import subprocess
from contextlib import suppress
from dataclasses import replace

import pytest

from brigade_mcp.wire.address import Invite, RelayAddress
from tests.support.processes import BRIGADE, clean_env, free_port, missing, wait_for
from tests.support.proxies import Nginx, Recorder
from tests.support.team import Relay


def test_another_certificate_is_refused_before_any_secret_is_sent(start_team, closing, certificate):
    team = start_team(scheme="https", tls="self-signed")
    invite = Invite.parse(team.alice.json("invite", "bob")["invite"])
    impostor = closing(Recorder(certificate))
    diverted = replace(
        invite, address=replace(invite.address, url=f"https://127.0.0.1:{impostor.port}")
    )
    bob = team.stranger("bob", SSL_CERT_FILE=certificate[0])
    assert "pinned fingerprint" in bob.fails("join", diverted.encode())
    assert "pinned fingerprint" in team.alice.fails("team", "set-url", diverted.address.url)
    wait_for(lambda: len(impostor.heard) == 2)
    assert impostor.heard == [b"", b""]

    team.relay.close()
    team.relay.start()
    bob.ok("join", invite.encode())
    served = ssl.PEM_cert_to_DER_cert(
        ssl.get_server_certificate(("127.0.0.1", team.relay.flags["port"]))
    )
    assert hashlib.sha256(served).hexdigest() == invite.address.fingerprint
    issued = team.alice.json("token", "create", "ci")
    bot = team.stranger("ci", BRIGADE_URL=issued["url"], BRIGADE_TOKEN=issued["token"])
    bot.ok("send", "@bob", "over TLS")
    assert "over TLS" in bob.host().take()


def test_ones_own_certificate_is_checked_against_the_usual_authority_variables(
    start_team, certificate
):
    port = free_port()
    flags = {
        "port": port,
        "tls_cert": certificate[0],
        "tls_key": certificate[1],
        "public_url": f"https://localhost:{port}",
    }
    team = start_team(scheme="https", **flags)
    assert "not trusted" in team.alice.fails("sessions")
    for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"):
        assert team.alice.json("sessions", env={variable: str(certificate[0])}) == {"sessions": []}


@pytest.mark.parametrize(
    "target", ["http://relays", "http://relays/"], ids=["prefix kept", "prefix stripped"]
)
def test_a_reverse_proxy_serves_the_relay_under_a_path(
    start_team, closing, certificate, tmp_path, target
):
    port = free_port()
    team = start_team(public_url=f"https://localhost:{port}/tools/brigade/")
    site = f"ssl_certificate {certificate[0]}; ssl_certificate_key {certificate[1]}; "
    site += f"location /tools/brigade/ {{ proxy_pass {target}; }}"
    closing(Nginx(tmp_path, [team.relay.flags["port"]], site, port=port, listen="ssl"))
    bob = team.stranger("bob", SSL_CERT_FILE=certificate[0])
    joined = bob.json("join", team.alice.json("invite", "bob")["invite"])
    assert joined["address"] == f"https://localhost:{port}/tools/brigade"
    host = bob.host()
    team.alice.ok("send", host.id, "through the proxy")
    assert "through the proxy" in host.take()


def test_no_redirect_is_followed(team, closing):
    target = closing(Recorder())
    redirect = (
        f"HTTP/1.1 307 Go\r\nlocation: http://127.0.0.1:{target.port}/\r\ncontent-length: 0\r\n\r\n"
    )
    source = closing(Recorder(reply=redirect.encode()))
    assert "redirect" in team.alice.fails("team", "set-url", f"http://127.0.0.1:{source.port}")
    wait_for(lambda: source.heard)
    assert not target.heard


def test_proxy_variables_are_honoured_and_plain_http_needs_an_opt_in(team, closing):
    """The proxy is given the relay's name, so nothing here looks it up or dials it."""
    proxy = closing(Recorder(reply=b"HTTP/1.1 403 No\r\ncontent-length: 0\r\n\r\n"))
    bob = team.stranger("bob", HTTP_PROXY=proxy.url, HTTPS_PROXY=proxy.url)
    plain = Invite(RelayAddress("http://relay.invalid"), "ab" * 20).encode()
    secure = Invite(RelayAddress("https://relay.invalid"), "ab" * 20).encode()
    assert "plain HTTP" in bob.fails("join", plain)
    # A relay on loopback is never reached by way of a proxy.
    bob.ok("join", team.alice.json("invite", "bob")["invite"])
    assert proxy.heard == []
    bob.fails("join", plain, "--allow-http")
    bob.fails("join", secure)
    assert proxy.heard[0].startswith(b"POST http://relay.invalid/v1/join")
    assert proxy.heard[1].startswith(b"CONNECT relay.invalid:443")


@pytest.fixture
def two_machines():
    """Command prefixes for two network namespaces, joined by one link and by nothing else."""
    names = [f"brigade-{os.getpid()}-{side}" for side in ("relay", "client")]
    steps = [f"netns add {name}" for name in names]
    steps.append(f"-n {names[0]} link add wire type veth peer name wire netns {names[1]}")
    for number, name in enumerate(names, start=1):
        steps += [
            f"-n {name} {step}"
            for step in (
                f"addr add 192.0.2.{number}/24 dev wire",
                "link set wire up",
                "link set lo up",
            )
        ]
    try:
        try:
            for step in steps:
                subprocess.run(["ip", *step.split()], check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            missing("network namespaces cannot be made here: that takes root and iproute2")
        yield [[shutil.which("ip"), "netns", "exec", name] for name in names]
    finally:
        for name in names:
            with suppress(OSError):
                subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def test_two_machines_talk_over_pinned_tls_with_no_set_up(two_machines, closing, tmp_path):
    alices_machine, bobs_machine = two_machines

    def brigade(who, *args):
        prefix = bobs_machine if who == "bob" else alices_machine
        env = clean_env(tmp_path / who)
        done = subprocess.run(
            [*prefix, *BRIGADE, *args], env=env, cwd=env["HOME"], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    relay = Relay(clean_env(tmp_path / "alice"), prefix=alices_machine, host="0.0.0.0")
    closing(relay.launch())
    wait_for(lambda: '"started"' in relay.log.read_text())
    assert "at https://192.0.2.1:" in brigade("bob", "join", brigade("alice", "invite", "bob"))
    brigade("bob", "send", "@alice", "across the wire")
    assert "across the wire" in brigade("alice", "inbox")
    assert re.search("ok +tls: the certificate is the pinned one", brigade("bob", "doctor"))
