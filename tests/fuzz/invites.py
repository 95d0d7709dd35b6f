"""An invite survives pasting, and a damaged one is refused and never read as another."""

import base64
import hashlib
import re
import zlib

from brigade_mcp.wire import address
from brigade_mcp.wire.address import Invite, RelayAddress
from brigade_mcp.wire.errors import InvalidInput
from tests.fuzz import pack, unpack

TRACED = [address]
SEEDS = [
    pack("Run: brigade join '", "' by 18:00", "\n> ", "a", "team"),
    pack("an old one: brigade1_aaaa", "", "", "", ""),
    pack("", " thanks", "\u200b", "77", "\u00e4"),
    b"s" * 20 + b"\x00https://relay.example.com",
    b"s" * 20 + b"\x20" + b"f" * 32 + b"https://relay.example.com",
]
WORDS = ["brigade1_", "Brigade", "https://", "\r\n", "#", "=", "\u212a", "\u0130", "\u00ad"]


def parsed(text):
    """The invite in a text, or None if it is refused."""
    try:
        invite = Invite.parse(text)
    except InvalidInput as error:
        assert not re.search("[a-z0-9]{16}", error.message), "an error quotes no secret"
        return None
    assert re.fullmatch("[0-9a-f]{40}", invite.secret)
    assert Invite.parse(invite.encode()) == invite, "it can be passed on"
    return invite


def with_checksum(payload):
    """Any bytes as an invite that passes for undamaged, which chance alone would never make."""
    packed = len(payload).to_bytes(2) + zlib.crc32(payload).to_bytes(4) + payload
    return "brigade1_" + base64.b32encode(packed).decode()


def check(data):
    before, after, line_break, typo, prefix = unpack(data, 5)
    parsed(before)
    parsed(with_checksum(data))

    digest = hashlib.sha256(data)
    fingerprint = digest.hexdigest() if len(data) % 2 else ""
    try:
        where = RelayAddress.parse(f"https://relay.example.com/{prefix}#{fingerprint}")
    except InvalidInput:
        return
    invite = Invite(where, secret=digest.hexdigest()[:40])
    word = invite.encode()
    cut = int.from_bytes(digest.digest()[:2]) % len(word)
    assert parsed(word[:cut] + typo + word[cut + 1 :]) in (None, invite), "damage is noticed"
    assert parsed(word[:cut]) in (None, invite), "a cut is noticed"

    wrapped = word[:cut] + re.sub(r"\w", "", line_break) + word[cut:]
    if "1" not in after:
        # A later `brigade1` would rightly be taken for a later invite.
        assert parsed(before + wrapped + after) == invite, "it survives pasting"
        assert parsed(before + wrapped.upper() + after) == invite, "case does not matter"
