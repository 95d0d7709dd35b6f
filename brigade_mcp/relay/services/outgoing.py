"""What every message goes through, whoever it is for: its checks, and the storing of it."""

import zlib

from brigade_mcp.relay.services import authors, files, guards, topics, traits
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import WRITTEN
from brigade_mcp.relay.services.history import Envelope
from brigade_mcp.relay.services.names import check_length
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import MessageRow
from brigade_mcp.wire import ids
from brigade_mcp.wire.errors import InvalidInput, TooLarge
from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Send


def _hash(*parts: str) -> int:
    return int(ids.digest(*parts)[:15], 16)


def _check_request(request: Send, body: bytes, limits: Limits) -> None:
    if len(body) > limits.body_bytes:
        raise TooLarge(
            f"The body has {len(body)} bytes; the limit is {limits.body_bytes} (body_bytes). "
            "Send it as a file, with `brigade send --attach` or the TeamShareFile tool."
        )
    if request.body.isspace():
        raise InvalidInput("The body is blank. Say something.")
    if request.summary:
        check_length("summary", request.summary, limits.summary_chars, "summary_chars")
    if request.reply_all and not request.reply_to:
        raise InvalidInput("reply_all needs reply_to, the id of the message to answer.")
    if request.kind not in WRITTEN:
        for field in ("for_person", "reply_all", "pin_seconds", "file_ids", "author"):
            if getattr(request, field):
                raise InvalidInput(
                    f"A {request.kind} is between two sessions, so it takes no {field}."
                )


def _fingerprint(request: Send, content_hash: int) -> int:
    """A hash of all that a retry must repeat.

    A retry may come after an upgrade, so a field that the first release lacked counts only where it
    is set.
    """
    repeated = repr((content_hash, request.to, request.summary, request.kind, request.wake))
    if request.for_person:
        repeated += " for_person"
    if request.reply_all:
        repeated += " reply_all"
    if request.pin_seconds:
        repeated += f" pin_seconds={request.pin_seconds}"
    if request.file_ids:
        repeated += f" file_ids={request.file_ids!r}"
    return _hash(repeated)


class Outgoing:
    """A message to send, with all that can be worked out before the transaction."""

    __slots__ = (
        "_body",
        "_content_hash",
        "caller",
        "files",
        "fingerprint",
        "id",
        "request",
        "sender",
        "traits",
    )

    def __init__(self, caller: Caller, request: Send) -> None:
        self._body = request.body.encode()
        _check_request(request, self._body, caller.limits)
        self.caller = caller
        self.request = request
        self.sender = request.from_session_id or ids.terminal_id(caller.member_id)
        self.id = ids.message_id(self.sender, request.idempotency_key)
        self.traits = traits.FILES if request.file_ids else 0
        self.files: list[FileInfo] = []
        parent_id = ids.normal_id(request.reply_to) if request.reply_to else ""
        self._content_hash = _hash(self.sender, parent_id, request.body, *request.file_ids)
        if request.author:
            authors.check_may_name(caller)
            self.traits |= authors.trait_of(request.author)
            # Two people who both write "Yes" have not sent the same message.
            self._content_hash = _hash(str(self._content_hash), authors.as_name(request.author))
        self.fingerprint = _fingerprint(request, self._content_hash)

    def also_repeats(self, rest: str) -> None:
        """Add to what a retry must repeat, where the request has more than a send has."""
        self.fingerprint = _hash(str(self.fingerprint), rest)

    def duplicate_hash(self, recipient: str) -> int:
        """What makes two messages identical: sender, parent, body, files and recipient."""
        return self._content_hash ^ zlib.crc32(recipient.encode())

    def check(self, tx: Batch, duplicate_hash: int) -> guards.Windows:
        """Refuse a message that is over a sender's limits. Pass the result to `store`."""
        if self.request.file_ids:
            self.files = files.check(tx, self.caller, self.request.file_ids)
        if self.request.kind in WRITTEN:
            guards.check_duplicates(tx, self.caller.limits, duplicate_hash)
        return guards.check_rates(tx, self.caller, self.sender)

    def store(
        self,
        tx: Batch,
        *,
        windows: guards.Windows | None,
        duplicate_hash: int,
        address: str,
        parent: Envelope | None,
        more_traits: int = 0,
        may_wake: bool = True,
    ) -> MessageRow:
        """Write the message, with no copies yet.

        Make every check first, as a failure after a write undoes the whole batch.
        """
        request = self.request
        session = tx.party(self.sender)
        assert session, "The send has checked its session."
        seq = tx.next_seq()
        if windows:
            tx.set_session_window(self.sender, windows[0])
            tx.set_member_window(self.caller.member_id, windows[1])
        is_written = request.kind in WRITTEN
        message = MessageRow(
            seq=seq,
            id=self.id,
            from_session_id=self.sender,
            from_member_id=self.caller.member_id,
            from_name=authors.as_name(request.author) if request.author else session.name,
            address=address,
            kind=request.kind,
            wake=int(may_wake and request.wake and not request.for_person),
            for_person=int(request.for_person),
            reply_to=parent.id if parent else None,
            thread_id=(parent.thread_id or parent.id) if parent else None,
            created_at=tx.now,
            fingerprint=self.fingerprint,
            echo=duplicate_hash,
            summary=request.summary.encode() if request.summary and is_written else None,
            body=self._body if is_written else request.kind.encode(),
            traits=self.traits | more_traits,
        )
        tx.add_message(message)
        if self.files:
            files.attach(tx, message.seq, self.files)
        tx.wake(topics.traffic(self.caller.member_id))
        return message
