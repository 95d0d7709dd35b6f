"""Tokens: in the OS keyring, or in a private file where that is missing, locked or hanging."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from brigade_mcp.local.files import home, read_at_most, write_private
from brigade_mcp.local.system.stored_settings import KEYRING_ALWAYS_ANSWERS
from brigade_mcp.wire.errors import Unauthenticated, Unavailable

T = TypeVar("T")

KEYRING = "keyring"
FILE = "file"

_SERVICE = "brigade"
# The time includes loading the library, which is slow the first time.
_KEYRING_TIMEOUT_SECONDS = 60 if KEYRING_ALWAYS_ANSWERS else 3
_TOKEN_BYTES = 4096

# A lookup that outlasts the timeout, as an unlock prompt does, is picked up by the next try.
_lookups: dict[str, Future[str | None]] = {}


def _ask_keyring(action: Callable[[ModuleType], T]) -> Future[T]:
    """Run the action in a daemon thread, as a keyring can hang for ever, even on import."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            import keyring

            future.set_result(action(keyring))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def looks_like_token(text: str) -> bool:
    """Whether the text can go into a header. Only the relay knows whether it is a token."""
    return len(text) <= _TOKEN_BYTES and re.fullmatch("[ -~]+", text) is not None


def file_of(slot: str) -> Path:
    return home() / "tokens" / slot


def store(slot: str, token: str) -> str:
    """Keep a token, and return where it went: `KEYRING` or `FILE`."""

    def store_and_check(keyring: ModuleType) -> bool:
        keyring.set_password(_SERVICE, slot, token)
        # The null backend takes a token and keeps nothing.
        return bool(keyring.get_password(_SERVICE, slot) == token)

    if os.environ.get("BRIGADE_KEYRING") != "off":
        with suppress(Exception):
            if _ask_keyring(store_and_check).result(_KEYRING_TIMEOUT_SECONDS):
                return KEYRING
    write_private(file_of(slot), token + "\n")
    return FILE


def _damaged(place: object) -> Unauthenticated:
    return Unauthenticated(
        f"Your token in {place} is damaged: it is not one line of plain text. "
        "Restore it, or get a new invite and run `brigade join`."
    )


def _read_file(slot: str) -> str | None:
    path = file_of(slot)
    try:
        content = read_at_most(path, _TOKEN_BYTES)
    except FileNotFoundError:
        return None
    if content is None:
        raise _damaged(path)
    return content.decode("utf-8-sig", errors="replace").strip()


def _read_keyring(slot: str) -> str | None:
    if slot not in _lookups:
        _lookups[slot] = _ask_keyring(lambda keyring: keyring.get_password(_SERVICE, slot))
    lookup = _lookups[slot]
    try:
        return lookup.result(_KEYRING_TIMEOUT_SECONDS)
    except Exception:
        raise Unavailable(
            "The keyring that holds your token is locked or not answering. Unlock it."
        ) from None
    finally:
        if lookup.done():
            _lookups.pop(slot, None)


def fetch(slot: str, kept_in: str) -> str:
    token = _read_file(slot) if kept_in == FILE else _read_keyring(slot)
    if not token:
        raise Unauthenticated(
            f"Your token is gone from its {kept_in}. Get a new invite, then run `brigade join`."
        )
    if not looks_like_token(token):
        raise _damaged(file_of(slot) if kept_in == FILE else "the keyring")
    return token


def discard(slot: str, kept_in: str) -> None:
    """Delete a token that no longer works. One that stays behind does no harm."""
    with suppress(Exception):
        if kept_in == FILE:
            file_of(slot).unlink()
        else:
            deletion = _ask_keyring(lambda keyring: keyring.delete_password(_SERVICE, slot))
            deletion.result(_KEYRING_TIMEOUT_SECONDS)
