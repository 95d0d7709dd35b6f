"""Gives a session its pins again once its conversation has been cleared or compacted.

A hook cannot wait for the relay, so a copy of the session's pins is kept at hand. The relay's
stream says when that copy is out of date: a pin has been made or has ended, or the user has changed
whose text they accept. Nothing is given from the copy until it has been fetched anew, nor while the
relay is out of reach.
"""

import logging
import time
from collections.abc import Awaitable, Callable, Sequence

from brigade_mcp.client.relay import backoff
from brigade_mcp.local.seen import Seen
from brigade_mcp.pump.mailbox import Mailbox
from brigade_mcp.pump.signal import Signal
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.messages import Mail

log = logging.getLogger(__name__)

FetchPins = Callable[[], Awaitable[Sequence[Mail]]]


class Reminders:
    """Puts each pin that the conversation has lost back in the mailbox, as a *reminder*."""

    def __init__(self, mailbox: Mailbox, seen: Seen) -> None:
        self._mailbox = mailbox
        self._seen = seen
        self._stamp: str | None = None
        self._repo: str | None = None
        self._version = 0
        self._is_current = False
        self._out_of_date = Signal()
        # The relay lists only the pins that the session has had. The others are known by arriving.
        self._fetched: dict[str, Mail] = {}
        self._arrived: dict[str, Mail] = {}
        # These were taken out of the mailbox unread, whatever the record on disk says.
        self._withdrawn: set[str] = set()

    def note_stamp(self, stamp: str | None) -> None:
        """Take in the overview's `pins_stamp`. Give None also when the relay is out of reach."""
        if stamp != self._stamp:
            self._stamp = stamp
            self._drop_copy()

    def note_repository(self, repo: str | None) -> None:
        if repo != self._repo:
            self._repo = repo
            self._drop_copy()

    def note_arrival(self, mail: Mail) -> None:
        if mail.pin:
            self._arrived[mail.message_id] = mail
        if mail.unpins:
            self._mailbox.withdraw([mail.unpins])
            self._fetched.pop(mail.unpins, None)
            self._arrived.pop(mail.unpins, None)
            # A fetch that is under way may still list it.
            self._drop_copy()

    def note_written_here(self, pin_id: str) -> None:
        """The model has just written this pin, so it needs it only once that has been lost."""
        self._seen.record([pin_id], "delivered")
        # The stream can tell of a pin before the reply to its send has come.
        self._mailbox.withdraw_reminders([pin_id])
        self._withdrawn.discard(pin_id)

    def note_conversation_lost(self) -> None:
        """The model no longer has what it was given. This outlasts a restart of the server."""
        self._seen.record_clearing()
        self.offer()

    def offer(self) -> None:
        """Bring the mailbox's reminders into line with the copy and with the time."""
        if not self._is_current:
            return
        for pin_id, mail in self._arrived.items():
            # The relay would now list it, and a pin can outlast the record of its delivery.
            if self._seen.status(pin_id) == "delivered":
                self._fetched[pin_id] = mail
        pins = self._fetched | self._arrived
        for mail in sorted(pins.values(), key=lambda each: each.sent_at):
            if mail.pin and mail.pin.expires_at <= time.time():
                self._mailbox.withdraw_reminders([mail.message_id])
            elif self._is_missing(mail.message_id):
                self._withdrawn.discard(mail.message_id)
                self._mailbox.remind(mail)

    async def run(self, fetch: FetchPins) -> None:
        """Keep the copy current, until cancelled. A team with no pins costs no request."""
        waits = backoff()
        retry_in = None
        while True:
            await self._out_of_date.wait(retry_in)
            retry_in = None
            if self._stamp is None or self._is_current:
                continue
            version = self._version
            try:
                pins = await fetch()
            except BrigadeError as error:
                log.debug("cannot fetch the pins: %s", error)
                retry_in = next(waits)
                continue
            waits = backoff()
            if version == self._version:
                self._fetched = {mail.message_id: mail for mail in pins}
                self._withdrawn &= self._fetched.keys()
                self._is_current = True
                self.offer()

    def _is_missing(self, pin_id: str) -> bool:
        if self._mailbox.has_any([pin_id]):
            return False
        if pin_id not in self._fetched and self._seen.status(pin_id) != "delivered":
            return False  # The relay took it back before it was delivered.
        return pin_id in self._withdrawn or self._seen.is_cleared_away(pin_id)

    def _drop_copy(self) -> None:
        self._version += 1
        self._is_current = False
        self._withdrawn.update(self._mailbox.withdraw_reminders([*self._fetched, *self._arrived]))
        self._fetched = {}
        self._arrived = {
            pin_id: mail
            for pin_id, mail in self._arrived.items()
            if self._mailbox.has_any([pin_id])
        }
        self._out_of_date.set()
