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


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class RelayAddress:
    """Written `https://host:port/prefix#fingerprint`. The fingerprint is the SHA-256 of a self-made certificate."""

    url: str
    fingerprint: str | None = None

    @classmethod
    def parse(cls, text: str) -> "RelayAddress":
        url, _, fingerprint = text.strip().partition("#")
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or parts.query or "@" in parts.netloc or not url.isprintable() or " " in url:
            raise InvalidInput(
                "A relay's address looks like https://relay.example.com:8787, with no login or query."
            )
        if fingerprint and not re.fullmatch("[0-9a-f]{64}", fingerprint.lower()):
            raise InvalidInput(
                "What follows # in a relay's address must be a fingerprint of 64 hexadecimal digits."
            )
        return cls(parts.geturl().rstrip("/"), fingerprint.lower() or None)

    def __str__(self) -> str:
        return f"{self.url}#{self.fingerprint}" if self.fingerprint else self.url

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")

    @property
    def is_encrypted(self) -> bool:
        return self.url.startswith("https:")


@dataclass(frozen=True)
class Invite:
    """One word of base32, which survives chat programs, with a length and a checksum so that damage is noticed."""

    address: RelayAddress
    secret: str = field(repr=False)  # 40 hexadecimal digits

    def encode(self) -> str:
        pin = bytes.fromhex(self.address.fingerprint or "")
        payload = bytes.fromhex(self.secret) + bytes([len(pin)]) + pin + self.address.url.encode()
        packed = len(payload).to_bytes(2) + zlib.crc32(payload).to_bytes(4) + payload
        return _INVITE_PREFIX + base64.b32encode(packed).decode().rstrip("=").lower()

    @classmethod
    def parse(cls, pasted: str) -> "Invite":
        """Accepts whatever pasting adds: spaces, line breaks, quotes, and words before or after."""
        prefix = _INVITE_PREFIX.rstrip("_")
        _, found, letters = re.sub("[^a-z0-9]", "", pasted.lower()).rpartition(prefix)
        if not found:
            raise InvalidInput(
                f"That is not a Brigade invite, which starts with {_INVITE_PREFIX}. Ask your admin."
            )
        letters = re.split("[0189]", letters)[0]
        packed = base64.b32decode(letters + "a" * (-len(letters) % 8), casefold=True)
        payload = packed[6 : 6 + int.from_bytes(packed[:2])]
        if len(payload) <= _SECRET_BYTES or zlib.crc32(payload).to_bytes(4) != packed[2:6]:
            raise InvalidInput("This invite is cut short or mistyped. Copy the whole of it again.")
        secret, pin_length, rest = (
            payload[:_SECRET_BYTES],
            payload[_SECRET_BYTES],
            payload[_SECRET_BYTES + 1 :],
        )
        url = rest[pin_length:].decode(errors="replace")
        return cls(RelayAddress.parse(f"{url}#{rest[:pin_length].hex()}"), secret.hex())
