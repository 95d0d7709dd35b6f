"""How a relay is reached: its socket, its TLS, and the addresses that follow from them."""

import ipaddress
import socket
import ssl
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import ifaddr

from brigade_mcp.relay.store.base import Store
from brigade_mcp.wire.address import RelayAddress, is_loopback
from brigade_mcp.wire.errors import InvalidInput, Unavailable

_VIRTUAL_ADAPTERS = ("docker", "br-", "veth", "virbr", "vmnet", "bridge")


@dataclass(frozen=True)
class Listener:
    socket: socket.socket
    tls: ssl.SSLContext | None
    local: RelayAddress  # for clients on this machine
    public: (
        RelayAddress | None
    )  # for invites; None where nothing says that other machines can reach it

    @property
    def prefix(self) -> str:
        return urlsplit(self.public.url).path if self.public else ""


def _bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server(
            (host, port), family=family, backlog=4096, dualstack_ipv6=host == "::"
        )
    except (OSError, ValueError, TypeError) as error:
        raise Unavailable(
            f"Cannot listen on {host}:{port} ({error}). Pick another --host or --port."
        ) from None


def _network_address() -> str:
    """This machine's likeliest address, from its adapters alone: nothing is sent to find it."""
    for adapter in sorted(
        ifaddr.get_adapters(), key=lambda each: each.nice_name.startswith(_VIRTUAL_ADAPTERS)
    ):
        for each in adapter.ips:
            if isinstance(each.ip, str) and not (
                (ip := ipaddress.ip_address(each.ip)).is_loopback or ip.is_link_local
            ):
                return each.ip
    return "127.0.0.1"


def _context(certificate: Path, key: Path | None = None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")  # never a prompt
    except OSError as error:
        raise InvalidInput(
            f"Cannot use {certificate} ({error}). Give a PEM chain and its unencrypted key."
        ) from None
    return context


async def listen(
    store: Store,
    host: str,
    port: int,
    *,
    mode: str,
    certificate: Path | None,
    key: Path | None,
    public_url: str | None,
) -> Listener:
    public = RelayAddress.parse(public_url) if public_url else None
    context, fingerprint = None, None
    if certificate or mode == "self-signed" or (mode == "auto" and not is_loopback(host)):
        from brigade_mcp.relay import (
            tls,  # a relay without TLS is spared the memory of `cryptography`
        )

        if public and not public.is_encrypted:
            raise InvalidInput(
                "--public-url is http, but the relay would speak TLS. Use https, or add --tls off."
            )
        if certificate:
            context = _context(certificate, key)
            fingerprint = (
                None if public else tls.fingerprint(certificate.read_text())
            )  # no name to check it by
        else:
            pem = await store.write(tls.own_certificate)
            with tempfile.NamedTemporaryFile("w") as file:  # the ssl module loads only from a file
                print(pem, file=file, flush=True)
                context, fingerprint = _context(Path(file.name)), tls.fingerprint(pem)
    bound = _bind(host, port)

    def at(name: str) -> RelayAddress:
        place = f"{f'[{name}]' if ':' in name else name}:{bound.getsockname()[1]}"
        return RelayAddress(f"{'https' if context else 'http'}://{place}", fingerprint)

    everywhere = host in ("0.0.0.0", "::", "")
    local = at("127.0.0.1" if everywhere else host)
    if public:
        public = replace(public, fingerprint=public.fingerprint or fingerprint)
    elif not is_loopback(host):
        public = at(_network_address() if everywhere else host)
    # An authority's certificate names a host, so it cannot be checked at 127.0.0.1.
    return Listener(
        bound, context, public if certificate and public and public_url else local, public
    )
