"""The sending side of a run: a session's model with its tools, and a bot with the HTTP API."""

import hashlib
import http.client
import json
import time
from contextlib import closing, suppress
from urllib.parse import urlsplit

from brigade_mcp.wire.ids import new_key
from tests.faults.addresses import FOR_MANY, FORMS, WITH_FILES, AddressBook
from tests.faults.bodies import checksum_of, write_body
from tests.faults.cast import DEAD
from tests.faults.record import Message
from tests.support.mcp import ToolError

_NOTES = 0.05
FILES = 0.04
_CANCELLED = 0.01
_LONGEST_BURST = 16
_LARGEST_FILE = 300_000  # The relay stores this in three chunks.
_CALL_SECONDS = 300
_RETRY_SECONDS = 0.2


class Sender:
    """Sends one message at a time, in bursts to one address, until `stop` is set.

    A subclass has `_transmit`, which returns the receipt if the message is accepted.
    """

    def __init__(self, cast, record, session, *, chance, pause_seconds, stop):
        self._cast = cast
        self._record = record
        self._me = session
        self._chance = chance
        self._pause_seconds = pause_seconds
        self._stop = stop
        self._book = AddressBook(cast, record, session, chance)

    def _is_done(self):
        return self._stop.is_set() or self._me.has_left.is_set()

    def run(self):
        try:
            while not self._is_done():
                self._send_burst(self._choose_form())
        finally:
            self._me.is_sending = False

    def _choose_form(self):
        """Rare forms are favoured until they have been used, so that a short run has them all."""
        forms = self._book.forms
        unused = [form for form in forms if not self._record.counts[f"to {form}"]]
        if unused and self._chance.random() < 0.5:
            return self._chance.choice(unused)
        return self._chance.choices(forms, [FORMS[form] for form in forms])[0]

    def _send_burst(self, form):
        address = self._book.write(form)
        if address is None:
            return
        for _ in range(1 if form in FOR_MANY else self._chance.randint(1, _LONGEST_BURST)):
            is_accepted = self._send(form, address)
            self._me.sends_ended += 1
            if not is_accepted or self._is_done():
                time.sleep(_RETRY_SECONDS)
                return
            time.sleep(self._chance.uniform(0, 2 * self._pause_seconds))

    def _send(self, form, address):
        number = next(self._record.numbers)
        arguments = {**address.arguments, "body": write_body(number, self._chance)}
        if self._chance.random() < _NOTES and form != "for_person":
            arguments["wake"] = False
        message = self._record.messages[number] = Message(
            number=number,
            sender=self._me.name,
            form=form,
            copies=address.copies,
            channel=address.channel,
            checksum=checksum_of(arguments["body"]),
        )
        receipt = self._transmit(message, arguments)
        if receipt:
            self._note_accepted(message, receipt)
        return bool(receipt)

    def _may_be_refused(self, message, code):
        if code == "unauthenticated":
            return message.server in self._cast.servers_being_revoked
        readers = [self._cast.by_name.get(name) for copy in message.copies for name in copy.readers]
        return code == "not_found" and any(each and not each.is_steady for each in readers)

    def _note_accepted(self, message, receipt):
        named = {recipient["member"] for recipient in receipt["recipients"]}
        message.copies = [
            copy._replace(required=True) if copy.member in named else copy
            for copy in message.copies
        ]
        message.ended = next(self._record.numbers)
        message.id = receipt["message_id"]
        self._record.counts["accepted"] += 1
        self._record.counts[f"to {message.form}"] += 1
        self._record.counts[f"sent by {self._me.kind}"] += 1
        if message.file_hash:
            self._record.counts["attach a file"] += 1


class ModelSender(Sender):
    """Calls the tools of its session's MCP server. It attaches files, and cancels some calls."""

    def _transmit(self, message, arguments):
        server = self._me.host.mcp
        message.server = server.serial
        tool = "TeamSendMessage"
        can_attach = message.form in WITH_FILES and not (self._me.is_old or self._me.is_guest)
        if can_attach and self._chance.random() < self._record.chance_of("attach a file", FILES):
            tool = "TeamShareFile"
            arguments.pop("wake", None)
            arguments["path"] = self._write_file(message)
        with suppress(*DEAD):
            if self._chance.random() > self._record.chance_of("cancel a send", _CANCELLED):
                return self._call(server, tool, arguments, message)
            # It may then go or not, but never twice, damaged or to the wrong session.
            call = server.start(tool, **arguments)
            time.sleep(self._chance.uniform(0, 0.01))
            server.cancel(call)
            self._record.counts["cancel a send"] += 1
        return None

    def _write_file(self, message):
        content = self._chance.randbytes(self._chance.randint(1, _LARGEST_FILE))
        message.file_hash = hashlib.sha256(content).hexdigest()
        # A cancelled call may still be reading the last one, so each has a name of its own.
        path = self._me.folder / f"{message.number}.bin"
        path.write_bytes(content)
        return str(path)

    def _call(self, server, tool, arguments, message):
        """Try again, as the error says to. That must never make a second message."""
        while not self._is_done():
            try:
                return server.finish(server.start(tool, **arguments), _CALL_SECONDS)
            except ToolError as error:
                if error.code != "unavailable":
                    assert self._may_be_refused(message, error.code), (message, error)
                    return None
            time.sleep(_RETRY_SECONDS)
        return None


class BotSender(Sender):
    """Uses the HTTP API through the faulty link, and tries again with the same idempotency key."""

    def run(self):
        address = urlsplit(self._cast.link.url).netloc
        with closing(http.client.HTTPConnection(address, timeout=30)) as self._connection:
            super().run()

    def _transmit(self, message, arguments):
        body = json.dumps({"idempotency_key": new_key(), **arguments}).encode()
        while not self._is_done():
            answer = self._post(body)
            if "error" not in answer:
                return answer
            if answer["error"]["code"] != "unavailable":
                assert self._may_be_refused(message, answer["error"]["code"]), (message, answer)
                return None
            time.sleep(_RETRY_SECONDS)
        return None

    def _post(self, body):
        headers = {"authorization": f"Bearer {self._cast.apis[self._me.member].token}"}
        try:
            self._connection.request("POST", "/v1/messages", body, headers)
            return json.load(self._connection.getresponse())
        except (OSError, http.client.HTTPException):
            self._connection.close()
            return {"error": {"code": "unavailable"}}
