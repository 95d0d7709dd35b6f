"""Which proxy, if any, stands between this machine and a relay. The rules are curl's."""

import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit

from brigade_mcp.wire.address import is_loopback

_DEFAULT_PORTS = {"http": 80, "https": 443}


def proxy_for(url: str, proxies: Mapping[str, str]) -> str | None:
    """The URL of the proxy to use.

    `proxies` is what `urllib.request.getproxies` returns: the values of the `*_proxy` variables,
    under the keys http, https, all and no.
    """
    parts = urlsplit(url)
    host = (parts.hostname or "").rstrip(".")
    if is_loopback(host):
        # A proxy cannot reach this machine's loopback, and it would see the token.
        return None
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy:
        return None
    port = parts.port or _DEFAULT_PORTS[parts.scheme]
    exceptions = proxies.get("no", "").lower().replace(",", " ").split()
    if any(_matches(entry, host, port) for entry in exceptions):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _matches(entry: str, host: str, port: int) -> bool:
    """Whether one entry of NO_PROXY covers the host. An entry that means nothing covers nothing."""
    if entry == "*":
        return True
    # curl takes neither a scheme nor a port here. Many other programs do, and users rely on it.
    entry = entry.rpartition("://")[2]
    if entry.count(":") == 1 or "]:" in entry:
        entry, _, entry_port = entry.rpartition(":")
        if entry_port != str(port):
            return False
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        domain = entry.strip(".")
        return host == domain or host.endswith(f".{domain}")
    try:
        network = ipaddress.ip_network(entry.replace("[", "").replace("]", ""), strict=False)
    except ValueError:
        return False
    return address in network
