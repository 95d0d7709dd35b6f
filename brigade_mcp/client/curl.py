"""How curl can reach a relay as safely as Brigade's own client does."""

import base64
import hashlib

import httpx
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from brigade_mcp.client.transport import open_http, translate
from brigade_mcp.wire.address import RelayAddress


async def curl_options(address: RelayAddress, *, allow_http: bool = False) -> list[str]:
    """The options with which curl trusts a pinned relay, and no other server.

    Brigade pins a certificate, and curl pins the key in it. So the certificate is fetched here,
    over a connection that checks Brigade's pin. `--insecure` only turns off the search for an
    authority: curl still checks the key before it sends anything.
    """
    if not (address.is_encrypted and address.fingerprint):
        return []
    certificate = x509.load_der_x509_certificate(await _fetch_certificate(address, allow_http))
    key = certificate.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    key_hash = base64.b64encode(hashlib.sha256(key).digest()).decode()
    return ["--insecure", "--pinnedpubkey", f"sha256//{key_hash}"]


async def _fetch_certificate(address: RelayAddress, allow_http: bool) -> bytes:
    try:
        async with (
            open_http(address, allow_http=allow_http) as http,
            http.stream("GET", f"{address.url}/healthz") as response,
        ):
            connection = response.extensions["network_stream"].get_extra_info("ssl_object")
            return bytes(connection.getpeercert(binary_form=True))
    except httpx.HTTPError as error:
        raise translate(error, address) from None
