"""The receiving side of a run: a stand-in for Claude Code's turns, and a person at a terminal."""

import hashlib
import queue
import time
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path

from brigade_mcp.wire import features
from tests.faults.bodies import bodies_in_result, find_bodies
from tests.faults.cast import DEAD, TERMINAL, patiently
from tests.faults.record import Handover
from tests.support.host import context_of
from tests.support.mcp import ToolError

DROPPED_POSTS = 0.02
_INBOX_READS = 0.05
CANCELLED_READS = 0.05
_PROMPTS = 0.05
_CALL_SECONDS = 300


class Conversation:
    """Acts as Claude Code does: a hook that cannot be reached holds nothing back."""

    def __init__(self, record, session, *, chance, turn_seconds, stop):
        self._turn_seconds = turn_seconds
        self._record = record
        self._me = session
        self._host = session.host
        self._chance = chance
        self._stop = stop
        self._server = None
        self._unproven = []
        self._is_told_to_read = False
        self.unsaved_files = queue.SimpleQueue()

    def run(self):
        while not (self._stop.is_set() or self._me.has_left.is_set()):
            posts = self._next_posts()
            if self._server is not self._host.mcp:
                self._server = self._host.mcp
                self._unproven = []
            with suppress(*DEAD):
                self._take_turn(posts)
            # Mail that comes while a model thinks is packed into fewer posts.
            time.sleep(self._chance.uniform(0, 2 * self._turn_seconds))

    def _next_posts(self):
        posts = []
        with suppress(queue.Empty):
            posts.append(self._host.inbox.next(1))
            while True:
                posts.append(self._host.inbox.next(0))
        return posts

    def _take_turn(self, posts):
        chance = self._chance
        if not posts or chance.random() < _PROMPTS:
            self._hook("UserPromptSubmit", prompt="Go on.")
        cancelled_reads = self._record.chance_of("mail in a cancelled result", CANCELLED_READS)
        if chance.random() < cancelled_reads and not self._me.is_old:
            self._cancel_a_read()
        if chance.random() < _INBOX_READS or self._is_told_to_read:
            self._read_inbox()
        for post in posts:
            if chance.random() < self._record.chance_of("drop a post", DROPPED_POSTS):
                self._record.counts["drop a post"] += 1
            else:
                self._show(post)
        while context_of(self._hook("Stop")):
            pass

    def _answer(self, call):
        """Any answer shows that the server lived to record what it had handed over before."""
        try:
            answer = self._server.finish(call, _CALL_SECONDS)
        except ToolError as error:
            assert error.code in ("unavailable", "unauthenticated"), error
            answer = {"messages": []}
        for handover in self._unproven:
            handover.recorded = True
        self._unproven = []
        return answer

    def _call_hook(self, event, **facts):
        return self._answer(self._host.start_hooks(event, server=self._server, **facts)[0])

    def _hook(self, event, **facts):
        output = self._call_hook(event, **facts)
        self._take_context(output)
        return output

    def _take_context(self, output):
        context = context_of(output)
        self._is_told_to_read |= "Call TeamReadInbox" in context
        self._unproven += self._give(find_bodies(context), recorded=False)

    def _show(self, post):
        try:
            output = self._call_hook("UserPromptSubmit", prompt=post)
        except DEAD:
            self._give(find_bodies(post), recorded=False)
            return
        if output.get("decision") != "block":
            self._give(find_bodies(post), recorded=True)
            self._take_context(output)

    def _read_inbox(self):
        self._is_told_to_read = False
        result = self._answer(self._server.start("TeamReadInbox"))
        self._unproven += self._give(bodies_in_result(result), recorded=False)

    def _cancel_a_read(self):
        """Cancel before, while or after the result is written. The model never sees it."""
        server = self._server
        call = server.start("TeamReadInbox")
        call.add_done_callback(lambda _: self._note_unseen(server, call))
        wait([call], self._chance.choice([0, 0.002, 0.01, 5]))
        server.cancel(call)
        self._record.counts["cancel a read"] += 1

    def _note_unseen(self, server, call):
        with suppress(*DEAD, ToolError):
            for found in bodies_in_result(server.finish(call)):
                self._record.cancelled[found.number, self._me.name] = server.serial
                self._record.counts["mail in a cancelled result"] += 1

    def _give(self, bodies, *, recorded):
        """Give mail to the model, and return its handovers."""
        handovers = [
            Handover(
                **found._asdict(),
                reader=self._me.name,
                server=self._server.serial,
                recorded=recorded,
            )
            for found in bodies
        ]
        for handover in handovers:
            if handover.file_id:
                self.unsaved_files.put(handover.file_id)
            self._record.hand_over(handover)
            self._remember_for_replies(self._record.messages.get(handover.number))
        return handovers

    def _remember_for_replies(self, message):
        # Nobody reads a bot's inbox.
        if message and not message.sender.startswith("bot"):
            self._me.last_read = message.number
            if message.form in ("group", "#channel"):
                self._me.last_read_by_many = message.number

    def save_files(self):
        """Fetch each file that the model was told of, and hash what arrives on the disk."""
        while not (self._stop.is_set() or self._me.has_left.is_set()):
            with suppress(queue.Empty):
                file_id = self.unsaved_files.get(timeout=0.5)
                if not self._save(file_id):
                    self.unsaved_files.put(file_id)
                    time.sleep(0.5)

    def _save(self, file_id):
        """Whether there is no more to try."""
        server = self._host.mcp
        try:
            saved = server.finish(server.start("TeamGetFile", file_id=file_id), _CALL_SECONDS)
        except DEAD:
            return False
        except ToolError as error:
            return error.code not in ("unavailable", "unauthenticated")
        path = Path(saved["path"])
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        self._record.downloads[self._me.name, file_id] = digest
        path.unlink()
        return True


def read_terminal(cast, record, stop):
    """alice has no session. She reads her terminal's inbox over the HTTP API."""
    path = f"/v1/sessions/{cast.terminal_id}"
    shows = features.SHOWN
    while not stop.wait(0.5):
        page = patiently(cast.admin, "GET", f"{path}/inbox", shows=shows)
        for found in bodies_in_result(page):
            record.hand_over(Handover(**found._asdict(), reader=TERMINAL))
        ids = [mail["message_id"] for mail in page["messages"]]
        if ids:
            patiently(cast.admin, "POST", f"{path}/ack", message_ids=ids, shows=shows)
