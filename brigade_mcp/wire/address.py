"""Where a relay is, and the invite that says so."""

import base64
import ipaddress
import re
import zlib
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from brigade_mcp.wire.errors import InvalidInput

_INVITE_PREFIX = "brigade1_"
_SECRET_BYTES = 20
_LENGTH_BYTES = 2
_CHECKSUM_BYTES = 4
_HEADER_BYTES = _LENGTH_BYTES + _CHECKSUM_BYTES


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_usable(url: str) -> bool:
    if not url.isprintable() or " " in url:
        return False
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return False
    # In `[::1]8787` urlsplit sees no port, and httpx sees one.
    if re.search(r"\][^:]", parts.netloc):
        return False
    has_server = parts.scheme in ("http", "https") and bool(parts.hostname) and port != 0
    return has_server and not parts.query and "@" not in parts.netloc


@dataclass(frozen=True)
class RelayAddress:
    """A relay's URL, written `https://host:port/prefix#fingerprint`.

    The fingerprint is the SHA-256 of a certificate that the relay made for itself. With one, the
    address is pinned: that certificate is trusted, and no other.
    """

    url: str
    fingerprint: str | None = None

    @classmethod
    def parse(cls, text: str) -> "RelayAddress":
        url, _, fingerprint = text.strip().partition("#")
        fingerprint = fingerprint.lower()
        if not _is_usable(url):
            raise InvalidInput(
                "A relay's address looks like https://relay.example.com:8787, "
                "with no login or query."
            )
        if fingerprint and not re.fullmatch("[0-9a-f]{64}", fingerprint):
            raise InvalidInput(
                "What follows # in a relay's address must be a fingerprint "
                "of 64 hexadecimal digits."
            )
        return cls(url=urlsplit(url).geturl().rstrip("/"), fingerprint=fingerprint or None)

    def __str__(self) -> str:
        return f"{self.url}#{self.fingerprint}" if self.fingerprint else self.url

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")

    @property
    def is_encrypted(self) -> bool:
        return self.url.startswith("https:")


def _checksum(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(_CHECKSUM_BYTES)


@dataclass(frozen=True)
class Invite:
    """A relay's address, and a secret of 40 hexadecimal digits with which to join it once.

    It is written as one word of base32, which survives chat programs. A length and a checksum come
    first, so that damage is noticed. Then come the secret, the fingerprint with its length,
    and the URL.
    """

    address: RelayAddress
    secret: str = field(repr=False)

    def encode(self) -> str:
        pin = bytes.fromhex(self.address.fingerprint or "")
        payload = bytes.fromhex(self.secret) + bytes([len(pin)]) + pin + self.address.url.encode()
        packed = len(payload).to_bytes(_LENGTH_BYTES) + _checksum(payload) + payload
        return _INVITE_PREFIX + base64.b32encode(packed).decode().rstrip("=").lower()

    @classmethod
    def parse(cls, pasted: str) -> "Invite":
        """Accepts whatever pasting adds: spaces, line breaks, quotes, and words before or after."""
        payload = _unpack(pasted)
        secret = payload[:_SECRET_BYTES]
        pin_start = _SECRET_BYTES + 1
        pin_end = pin_start + payload[_SECRET_BYTES]
        fingerprint = payload[pin_start:pin_end].hex()
        url = payload[pin_end:].decode(errors="replace")
        return cls(address=RelayAddress.parse(f"{url}#{fingerprint}"), secret=secret.hex())


def _unpack(pasted: str) -> bytes:
    """The checked payload of the last invite in the text."""
    squeezed = re.sub("[^a-z0-9]", "", pasted.lower())
    _, found, rest = squeezed.rpartition(_INVITE_PREFIX.rstrip("_"))
    if not found:
        raise InvalidInput(
            f"That is not a Brigade invite, which starts with {_INVITE_PREFIX}. Ask your admin."
        )
    # Base32 lacks these digits, so the first of them belongs to words after the invite.
    letters = re.split("[0189]", rest, maxsplit=1)[0]
    padding = "a" * (-len(letters) % 8)
    packed = base64.b32decode(letters + padding, casefold=True)
    length = int.from_bytes(packed[:_LENGTH_BYTES])
    payload = packed[_HEADER_BYTES : _HEADER_BYTES + length]
    if len(payload) <= _SECRET_BYTES or _checksum(payload) != packed[_LENGTH_BYTES:_HEADER_BYTES]:
        raise InvalidInput("This invite is cut short or mistyped. Copy the whole of it again.")
    return payload
