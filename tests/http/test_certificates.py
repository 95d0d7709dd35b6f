"""Certificates from an authority: which are trusted, and their renewal."""

import os
import shutil
import signal
import ssl
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from brigade_mcp.client import trust
from brigade_mcp.wire import api
from brigade_mcp.wire.model import Empty
from tests.http.clients import Connection, client_at
from tests.support.checks import refused
from tests.support.processes import BRIGADE, free_port, missing, wait_for
from tests.support.proxies import Recorder

pytestmark = pytest.mark.anyio

PEM = serialization.Encoding.PEM
SIGNS_CERTIFICATES = x509.KeyUsage(
    digital_signature=False,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=True,
    crl_sign=True,
    encipher_only=False,
    decipher_only=False,
)


class Authority:
    """A company's own authority, which writes what it issues to the same two files."""

    def __init__(self, folder, *, has_key_usage=True):
        self.file = folder / "authority.pem"
        self.issued = (folder / "chain.pem", folder / "key.pem")
        self._key = ec.generate_private_key(ec.SECP256R1())
        extensions = [x509.BasicConstraints(ca=True, path_length=None)]
        if has_key_usage:
            extensions.append(SIGNS_CERTIFICATES)
        self.file.write_text(self._sign("Acme", self._key, extensions, days_left=2))

    def issue(self, name="localhost", days_left=2):
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.DNSName(name)])
        certificate = self._sign(name, key, [names], days_left=days_left)
        key_pem = key.private_bytes(
            PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        self.issued[0].write_text(certificate)
        self.issued[1].write_bytes(key_pem)
        return certificate

    def _sign(self, name, key, critical_extensions, *, days_left):
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=Acme"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=10),
            not_valid_after=now + timedelta(days=days_left),
        )
        for extension in critical_extensions:
            builder = builder.add_extension(extension, critical=True)
        for extension in (
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        ):
            builder = builder.add_extension(extension, critical=False)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(PEM).decode()


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


def start_with(start_team, authority, *, is_named=True):
    port = free_port()
    flags = {"public_url": f"https://localhost:{port}"} if is_named else {}
    chain, key = authority.issued
    return start_team(scheme="https", port=port, tls_cert=chain, tls_key=key, **flags)


def served_by(relay):
    return ssl.get_server_certificate(("127.0.0.1", relay.flags["port"]))


def test_an_authority_in_the_systems_trust_store_is_trusted(start_team, authority):
    """The store is replaced inside a mount namespace, so the machine's own is left alone."""
    store = Path(ssl.get_default_verify_paths().openssl_cafile)
    unshare = [shutil.which("unshare") or "unshare", "--map-root-user", "--mount"]
    if not store.exists() or not shutil.which("unshare"):
        missing("this needs unshare, and the system's ca-certificates")
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        missing("mount namespaces cannot be made here")
    authority.issue()
    alice = start_with(start_team, authority).alice
    assert "system's trust store" in alice.fails("sessions")

    script = 'mount --bind "$1" "$2" && shift 2 && exec "$@"'
    command = [*unshare, "sh", "-c", script, "sh", authority.file, store, *BRIGADE, "sessions"]
    done = subprocess.run(command, env=alice.env, cwd=alice.env["HOME"], capture_output=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("has_key_usage", "issue", "cause", "remedy"),
    [
        (False, {}, "key usage", "reissued"),
        (True, {"days_left": -1}, "expired", "renew"),
        (True, {"name": "other.example"}, "mismatch", "another name"),
    ],
    ids=["no key usage", "expired", "wrong name"],
)
async def test_a_refused_certificate_gets_its_true_cause(
    tmp_path, closing, monkeypatch, has_key_usage, issue, cause, remedy
):
    # This makes any Python as strict as 3.13.
    monkeypatch.setattr(trust, "STRICT_CHECKS", True)
    authority = Authority(tmp_path, has_key_usage=has_key_usage)
    authority.issue(**issue)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    server = closing(Recorder(authority.issued))
    async with client_at(f"https://localhost:{server.port}") as client:
        with refused("unauthorized", cause, remedy) as caught:
            await client.call(api.ME, Empty())
    assert "SSL_CERT_FILE" not in str(caught.value)


def test_a_renewed_certificate_is_served_and_a_broken_one_is_not(start_team, authority):
    first = authority.issue()
    team = start_with(start_team, authority)
    assert served_by(team.relay) == first
    with team.alice.api.session().stream() as events:
        next(events)
        authority.issued[0].write_text("half a certificate")
        wait_for(lambda: "certificate kept" in team.relay.log.read_text())
        assert served_by(team.relay) == first

        renewed = authority.issue()
        wait_for(lambda: served_by(team.relay) == renewed, every=0.2)
        trusting = {"SSL_CERT_FILE": str(authority.file)}
        team.alice.ok("send", "@alice", "still open", env=trusting)
        assert any("still open" in str(event) for event in events)


def test_a_pinned_certificate_is_replaced_only_at_sighup(start_team, authority):
    first = authority.issue()
    relay = start_with(start_team, authority, is_named=False).relay
    renewed = authority.issue()
    wait_for(lambda: "Members pin it" in relay.log.read_text())
    assert served_by(relay) == first
    os.kill(relay.process.pid, signal.SIGHUP)
    wait_for(lambda: served_by(relay) == renewed, every=0.2)


def test_a_relay_with_no_certificate_lives_through_sighup(shared_team, sender, receiver):
    os.kill(shared_team.relay.process.pid, signal.SIGHUP)
    sender.send(receiver, "after")
    assert receiver.bodies() == ["after"]


def test_endless_headers_get_431_inside_tls_too(start_team, closing):
    relay = start_team(scheme="https", tls="self-signed").relay
    connection = closing(Connection(relay.flags["port"], b"GET /" + b"x" * 100_000, tls=True))
    assert connection.response()[0] == 431
    assert '"level": "error"' not in relay.log.read_text()
