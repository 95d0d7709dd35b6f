"""Loading a certificate from files, and again when it has been renewed."""

import asyncio
import logging
import ssl
from pathlib import Path
from typing import Self

from brigade_mcp.wire.errors import InvalidInput

log = logging.getLogger(__name__)

_WATCH_SECONDS = 1


def load_context(certificate: Path, key: Path | None = None) -> ssl.SSLContext:
    """A server's context for a PEM chain. The key may be in the same file."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _load_into(context, certificate, key)
    return context


def _load_into(context: ssl.SSLContext, certificate: Path, key: Path | None) -> None:
    try:
        # The empty password keeps OpenSSL from prompting for one.
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InvalidInput(
            f"Cannot use {certificate} ({error}). Give a PEM chain and its unencrypted key."
        ) from None


class ReloadingContext(ssl.SSLContext):
    """A server's context that gives each new connection the last good certificate in its files.

    A certificate that clients pin is replaced only on request, because they will refuse the next.
    """

    def __new__(cls, certificate: Path, key: Path | None, *, is_pinned: bool) -> Self:
        return super().__new__(cls, ssl.PROTOCOL_TLS_SERVER)

    def __init__(self, certificate: Path, key: Path | None, *, is_pinned: bool) -> None:
        self._certificate = certificate
        self._key = key
        self._is_pinned = is_pinned
        self._is_reload_requested = False
        self._loaded_stamp = self._stamp()
        _load_into(self, certificate, key)
        # A failed load can spoil a context, so each renewal goes into a fresh one.
        self._current: ssl.SSLContext = self
        self.sni_callback = self._choose_context

    def request_reload(self) -> None:
        """Have `watch` read the files again. This is safe in a signal handler."""
        self._is_reload_requested = True

    async def watch(self) -> None:
        """Reload whenever the files change or a reload is requested, until cancelled."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            stamp = self._stamp()
            has_changed = stamp != self._loaded_stamp
            self._loaded_stamp = stamp
            if self._is_reload_requested or (has_changed and not self._is_pinned):
                self._is_reload_requested = False
                self._reload()
            elif has_changed:
                _warn("certificate kept", "Members pin it. Send SIGHUP to replace it all the same.")

    def _reload(self) -> None:
        try:
            self._current = load_context(self._certificate, self._key)
        except InvalidInput as error:
            # A renewal may have written one file of the two. The other's change retries.
            _warn("certificate kept", error.message)
            return
        log.info("certificate reloaded")
        if self._is_pinned:
            _warn(
                "certificate pinned",
                "If it is a new one, restart so that invites carry its fingerprint, "
                "and have each member run `brigade team set-url`.",
            )

    def _choose_context(
        self, connection: ssl.SSLObject | ssl.SSLSocket, name: str | None, context: ssl.SSLContext
    ) -> None:
        """OpenSSL calls this in every handshake, whether or not the client names a host."""
        connection.context = self._current

    def _stamp(self) -> list[object]:
        """What changes when a file is rewritten or replaced, or a link is pointed elsewhere."""
        stamp: list[object] = []
        for path in (self._certificate, self._key or self._certificate):
            try:
                status = path.stat()
            except OSError:
                stamp.append(None)
            else:
                stamp.append(
                    (status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size)
                )
        return stamp


def _warn(event: str, reason: str) -> None:
    log.warning(event, extra={"fields": {"reason": reason}})
