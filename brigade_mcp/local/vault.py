"""Tokens: in the OS keyring, or in a file of mode 0600 where that is missing, locked or hanging."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from brigade_mcp.local.files import home, write_private
from brigade_mcp.wire.errors import Unauthenticated, Unavailable

T = TypeVar("T")
KEYRING, FILE = "keyring", "file"
_SERVICE = "brigade"
_PATIENCE_SECONDS = 3
# A lookup that outlasts our patience, as an unlock prompt does, is picked up by the next try.
_lookups: dict[str, Future[str | None]] = {}


def _ask_keyring(action: Callable[[ModuleType], T]) -> Future[T]:
    """In a daemon thread, since a keyring can hang for ever, even while it is imported."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            import keyring

            future.set_result(action(keyring))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def file_of(slot: str) -> Path:
    return home() / "tokens" / slot


def store(slot: str, token: str) -> str:
    """Returns where the token went."""

    def store_and_check(keyring: ModuleType) -> bool:
        keyring.set_password(_SERVICE, slot, token)
        return bool(
            keyring.get_password(_SERVICE, slot) == token
        )  # the null backend takes it and keeps nothing

    if os.environ.get("BRIGADE_KEYRING") != "off":
        with suppress(Exception):
            if _ask_keyring(store_and_check).result(_PATIENCE_SECONDS):
                return KEYRING
    write_private(file_of(slot), token + "\n")
    return FILE


def fetch(slot: str, kept_in: str) -> str:
    token = None
    if kept_in == FILE:
        with suppress(FileNotFoundError):
            token = file_of(slot).read_text().strip()
    else:
        if slot not in _lookups:
            _lookups[slot] = _ask_keyring(lambda keyring: keyring.get_password(_SERVICE, slot))
        lookup = _lookups[slot]
        try:
            token = lookup.result(_PATIENCE_SECONDS)
        except Exception:
            raise Unavailable(
                "The keyring that holds your token is locked or not answering. Unlock it."
            ) from None
        finally:
            if lookup.done():
                _lookups.pop(slot, None)
    if not token:
        raise Unauthenticated(
            f"Your token is gone from its {kept_in}. Get a new invite, then run `brigade join`."
        )
    return token


def discard(slot: str, kept_in: str) -> None:
    with suppress(Exception):  # a dead token that stays behind does no harm
        if kept_in == FILE:
            file_of(slot).unlink()
        else:
            _ask_keyring(lambda keyring: keyring.delete_password(_SERVICE, slot)).result(
                _PATIENCE_SECONDS
            )
