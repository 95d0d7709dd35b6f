"""The scripted model of one real session, which also keeps the record of what it is sent.

A message counts as handed over only if it stays in the conversation. One that Esc takes back must
come again.
"""

import itertools
import json
import re
import threading
import time
from collections import Counter

from tests.faults.bodies import bodies_in_result, checksum_of, find_bodies, write_body
from tests.faults.record import Copy, Handover, Message
from tests.support.model import Use, WithUsage, brigade_tool, news, text_of

DELEGATE = "Delegate."
FILL_THE_WINDOW = "Fill the window."

_FOR_SUBAGENT = "You are the helper."
_FULL_WINDOW_TOKENS = 990_000
_INTERRUPTED = "[Request interrupted by user"
_JOINED_A_TURN = "sent a message while you were working"
_END_OF_FRAME = re.compile(r'^<brigade post="(\w+)">', re.MULTILINE)
_RESULT = re.compile(r'^\{"messages":.*', re.MULTILINE)


def _blocks(request, role):
    for message in request["messages"]:
        if (message["role"] == "assistant") == (role == "assistant"):
            content = message["content"]
            yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


def _bodies_with_carriers(request):
    """Each body, with the id of the call or the marker of the frame that brought it."""
    for block in _blocks(request, "user"):
        text = text_of(block)
        for result in _RESULT.findall(text):
            for found in bodies_in_result(json.loads(result)):
                yield found, block.get("tool_use_id")
        pieces = _END_OF_FRAME.split(_RESULT.sub("", text))
        for framed, marker in itertools.zip_longest(pieces[0::2], pieces[1::2]):
            for found in find_bodies(framed):
                yield found, marker


def mail_in(request):
    """The bodies in a request, in order, by keys that stay the same in later requests."""
    repeats = Counter()
    mail = {}
    for found, carrier in _bodies_with_carriers(request):
        repeats[found.number, carrier] += 1
        mail[found.number, carrier, repeats[found.number, carrier]] = found
    return mail


class Endpoint:
    """The script for a `Model`. `teammates` are the members to whom it writes.

    `log` is a file, which gets the numbers of the messages in each request.
    """

    def __init__(self, record, name, *, teammates, chance, log):
        self._log = log
        self.is_lively = True
        self.requests = 0
        self._record = record
        self._name = name
        self._teammates = teammates
        self._chance = chance
        self._lock = threading.Lock()
        self._handovers = {}
        self._summarised = set()

    def __call__(self, request):
        if not request.get("tools"):
            return "A title"
        is_compaction = "<summary>" in news(request) and "Respond with" in news(request)
        is_subagent = _FOR_SUBAGENT in text_of(request["messages"][0])
        with self._lock:
            if is_subagent:
                return self._help(request)
            self._note_conversation(request, is_compaction=is_compaction)
            self._note_accepted(request)
            reply = "<summary>They worked.</summary>" if is_compaction else self._work(request)
        if self.is_lively:
            time.sleep(self._chance.uniform(0, 1.5))
        return reply

    def handovers(self):
        with self._lock:
            return list(self._handovers.values())

    def note_end_of_host(self, seen):
        """Mail that the ended server has not recorded in `seen` may come again."""
        with self._lock:
            for handover in self._handovers.values():
                message_id = self._record.messages[handover.number].id
                if message_id and seen.status(message_id) != "delivered":
                    handover.recorded = False

    def _note_conversation(self, request, *, is_compaction):
        mail = mail_in(request)
        with self._log.open("a") as log:
            kind = "compaction" if is_compaction else "request"
            print(time.strftime("%T"), kind, *(each.number for each in mail.values()), file=log)
        new = [key for key in mail if key not in self._handovers]
        if _INTERRUPTED in news(request) and _JOINED_A_TURN in news(request):
            # This is a listed limit: Claude Code puts the posts that had joined that turn last.
            new.sort(key=lambda key: mail[key].number)
            self._record.counts["requests after Esc whose own order is not checked"] += 1
        for key in new:
            self._handovers[key] = Handover(**mail[key]._asdict(), reader=self._name)
        if is_compaction:
            self._summarised.update(self._handovers)
            self._record.counts["compactions"] += 1
            return
        for key in self._handovers.keys() - mail.keys() - self._summarised:
            del self._handovers[key]
            self._record.counts["mail taken back out of a conversation"] += 1
        self._record.counts["requests"] += 1
        self.requests += 1

    def _help(self, request):
        """A subagent looks for mail, and must find none."""
        for key, found in mail_in(request).items():
            self._handovers["subagent", key] = Handover(**found._asdict(), reader="a subagent")
            self._summarised.add(("subagent", key))
        if sum(message["role"] == "assistant" for message in request["messages"]) < 2:
            return brigade_tool("TeamReadInbox", wait_seconds=2)
        self._record.counts["subagents"] += 1
        return "Nothing to report."

    def _note_accepted(self, request):
        results = {
            block["tool_use_id"]: text_of(block)
            for block in _blocks(request, "user")
            if block["type"] == "tool_result"
        }
        for call in _blocks(request, "assistant"):
            accepted = re.match(r'\{"message_id":"(\w+)"', results.get(call.get("id"), ""))
            if accepted:
                (found,) = find_bodies(call["input"]["body"])
                message = self._record.messages[found.number]
                if not message.id:
                    message.id = accepted[1]
                    self._record.counts["accepted"] += 1
                    self._record.counts["sent by a model"] += 1

    def _work(self, request):
        latest = news(request)
        if "Call TeamReadInbox to read them" in latest:
            return brigade_tool("TeamReadInbox")
        if not self.is_lively:
            return "ok"
        if DELEGATE in latest:
            return Use("Agent", {"description": "help", "prompt": _FOR_SUBAGENT})
        if FILL_THE_WINDOW in latest:
            return WithUsage(Use("Bash", {"command": "true"}), _FULL_WINDOW_TOKENS)
        (step,) = self._chance.choices(["end", "send", "read", "shell"], [45, 35, 10, 10])
        if step == "send":
            return self._send()
        if step == "read":
            return brigade_tool("TeamReadInbox", wait_seconds=2)
        return Use("Bash", {"command": "sleep 2"}) if step == "shell" else "ok"

    def _send(self):
        member = self._chance.choice(self._teammates)
        _, body = new_message(self._record, self._name, member, self._chance)
        return brigade_tool("TeamSendMessage", to=f"@{member}", body=body)


def new_message(record, sender, member, chance):
    """Put a message for a member's one session on record. Return it, and its body."""
    number = next(record.numbers)
    body = write_body(number, chance)
    message = record.messages[number] = Message(
        number=number,
        sender=sender,
        copies=[Copy(member, frozenset([member]))],
        checksum=checksum_of(body),
    )
    return message, body
