"""How a relay is reached: its socket, its TLS, and the addresses that follow from them."""

import ipaddress
import socket
import ssl
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import ifaddr

from brigade_mcp.local.system.private_files import keep_private
from brigade_mcp.relay.certificates import ReloadingContext, load_context
from brigade_mcp.relay.store.interface import Store
from brigade_mcp.wire.address import RelayAddress, is_loopback
from brigade_mcp.wire.errors import InvalidInput, Unavailable

_VIRTUAL_ADAPTERS = (
    "docker",
    "br-",
    "veth",
    "virbr",
    "vmnet",
    "bridge",
    "Hyper-V",
    "VirtualBox",
    "VMware",
)
_EVERY_ADDRESS = ("0.0.0.0", "::", "")


@dataclass(frozen=True)
class Listener:
    """A bound socket, and the addresses at which clients find it.

    `local` is for clients on this machine. `public` is for invites, and is None where nothing says
    that other machines can reach the relay.
    """

    socket: socket.socket
    tls: ssl.SSLContext | None
    local: RelayAddress
    public: RelayAddress | None

    @property
    def prefix(self) -> str:
        """The path under which a reverse proxy serves the relay."""
        return urlsplit(self.public.url).path if self.public else ""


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
    """Bind the socket. The arguments are the flags of `brigade serve`, and `mode` is --tls."""
    given = RelayAddress.parse(public_url) if public_url else None
    is_self_signed = mode == "self-signed" or (mode == "auto" and not is_loopback(host))
    if (certificate or is_self_signed) and given and not given.is_encrypted:
        raise InvalidInput(
            "--public-url is http, but the relay would speak TLS. Use https, or add --tls off."
        )
    context = None
    fingerprint = None
    if certificate:
        context, fingerprint = _operators_certificate(certificate, key, given)
    elif is_self_signed:
        context, fingerprint = await _own_certificate(store)
    bound = _bind(host, port)

    def address_at(name: str) -> RelayAddress:
        scheme = "https" if context else "http"
        bracketed = f"[{name}]" if ":" in name else name
        return RelayAddress(f"{scheme}://{bracketed}:{bound.getsockname()[1]}", fingerprint)

    is_everywhere = host in _EVERY_ADDRESS
    local = address_at("127.0.0.1" if is_everywhere else host)
    public = None
    if given:
        public = replace(given, fingerprint=given.fingerprint or fingerprint)
        if certificate:
            # An authority's certificate names a host, so it cannot be checked at 127.0.0.1.
            local = public
    elif not is_loopback(host):
        public = address_at(_network_address() if is_everywhere else host)
    return Listener(socket=bound, tls=context, local=local, public=public)


def _operators_certificate(
    certificate: Path, key: Path | None, public: RelayAddress | None
) -> tuple[ssl.SSLContext, str | None]:
    """The context, and the fingerprint to pin if there is no name to check the certificate by."""
    is_pinned = public is None or public.fingerprint is not None
    context = ReloadingContext(certificate, key, is_pinned=is_pinned)
    if public:
        return context, None

    # A relay that needs no fingerprint is spared the memory of `cryptography`.
    from brigade_mcp.relay import tls

    return context, tls.fingerprint(certificate.read_text("utf-8"))


async def _own_certificate(store: Store) -> tuple[ssl.SSLContext, str]:
    """The context and the fingerprint of the certificate that the relay made for itself."""
    from brigade_mcp.relay import tls

    pem = await store.write(tls.own_certificate)
    # The ssl module loads a certificate only from a file.
    with tempfile.TemporaryDirectory() as folder:
        keep_private(folder)
        file = Path(folder, "relay.pem")
        file.write_bytes(pem.encode())
        return load_context(file), tls.fingerprint(pem)


def _bind(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port),
            family=socket.AF_INET6 if ":" in host else socket.AF_INET,
            backlog=4096,
            dualstack_ipv6=host == "::",
        )
    except (OSError, ValueError, TypeError) as error:
        raise Unavailable(
            f"Cannot listen on {host}:{port} ({error}). Pick another --host or --port."
        ) from None


def _network_address() -> str:
    """This machine's likeliest IPv4 address, from its adapters alone. Nothing is sent."""
    real_ones_first = sorted(
        ifaddr.get_adapters(),
        key=lambda adapter: adapter.nice_name.startswith(_VIRTUAL_ADAPTERS),
    )
    for adapter in real_ones_first:
        # ifaddr gives an IPv6 address as a tuple.
        addresses = [each.ip for each in adapter.ips if isinstance(each.ip, str)]
        for address in addresses:
            parsed = ipaddress.ip_address(address)
            if not (parsed.is_loopback or parsed.is_link_local):
                return address
    return "127.0.0.1"
