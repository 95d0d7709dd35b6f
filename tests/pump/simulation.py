"""A simulated host and model around the real delivery code, on a clock that the test moves.

The host behaves as Claude Code was measured to: it cuts what is too long, drops posts, discards the
result of a cancelled call, and takes a prompt back at an interruption before any output.
"""

import random
import re
from collections import Counter, defaultdict
from contextlib import suppress
from types import SimpleNamespace

from brigade_mcp.host.claude_code.host import LIMITS
from brigade_mcp.host.plain import PlainHost
from brigade_mcp.host.protocol import Caller, EventKind, HostEvent
from brigade_mcp.local.seen import Seen
from brigade_mcp.pump import frame, sizing
from brigade_mcp.pump.delivery import Delivery
from brigade_mcp.pump.intake import IntakeLimits
from brigade_mcp.pump.receipts import Receipts
from brigade_mcp.wire.messages import Mail
from brigade_mcp.wire.text import inert, safe_json

REQUEST_CHARS = 60_000
HOURLY_CHARS = 300_000
RESULT_CHARS = 50_000
LONE_MESSAGE_CHARS = 250_000
CONTEXT_CHARS = 10_000
PREVIEW_CHARS = 2000

FILLERS = ["a", "a", '"', "\x1b", "\x7f", "🙂", "<brigade>"]
BODY_BYTES = [20, 20, 20, 3000, 9000, 19_000, 32_000]


def units(text):
    return len(text.encode("utf-16-le")) // 2


class SimulatedHost(PlainHost):
    limits = LIMITS

    def __init__(self, *, has_socket):
        super().__init__()
        self.post_address = "queue" if has_socket else None
        self.queue = []
        self.kept_markers = set()

    async def post(self, text):
        self.queue.append(text)

    def has_kept(self, marker):
        return marker in self.kept_markers


class Simulation:
    """One session's life. Each step checks the promise, and raises AssertionError if it breaks."""

    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.now = 0.0
        self.host = SimulatedHost(has_socket=self.random.random() < 0.7)
        self.seen = Seen(folder / f"{seed}.seen")
        receipts = Receipts(client=None, identity=SimpleNamespace(seen=self.seen))
        self.delivery = Delivery(
            self.host, self.seen, receipts, IntakeLimits(), clock=lambda: self.now
        )
        self.mails = {}
        self.conversation = []  # It holds the id of each message that is in it whole.
        self.next_request = []  # It holds the size of each text since the last request.
        self.messages_in_next_request = 0
        self.hour = []  # It holds the time, size and message count of each text in this hour.
        self.removable_prompt = None
        self.happened = Counter()

    def run(self, steps):
        try:
            for _ in range(steps):
                self.random.choice(self.possible_steps())()
                self.settle()
                self.check()
            self.read_the_rest()
        finally:
            self.seen.close()

    def possible_steps(self):
        always = [self.mail_arrives, self.mail_arrives, self.time_passes, self.host_drops_a_post]
        if not self.host.state.busy:
            return [*always, self.person_types, self.person_types]
        endings = [self.model_finishes, self.model_finishes, self.request_fails]
        return [*always, *endings, *[self.model_calls_tools, self.person_interrupts] * 2]

    # These methods are the steps.

    def mail_arrives(self):
        for _ in range(self.random.choice([1, 1, 2, 6])):
            filler = self.random.choice(FILLERS)
            count = self.random.choice(BODY_BYTES) // len(filler.encode())
            name = f"m{len(self.mails)}"
            self.mails[name] = Mail(
                message_id=name,
                from_session_id=f"ses_{self.random.randrange(5):016x}",
                from_member="alice",
                from_name="api",
                body=f"[{name}]{filler * count}[end]",
                wake=self.random.random() < 0.5,
                sent_at=0,
            )
            self.delivery.mailbox.receive([self.mails[name]])

    def time_passes(self):
        self.now += self.random.choice([0.5, 3, 3, 100, 4000])
        if not self.host.state.busy:
            self.delivery.note_interruption()

    def host_drops_a_post(self):
        if self.host.queue:
            self.host.queue.pop(self.random.randrange(len(self.host.queue)))
            self.happened["dropped post"] += 1

    def person_types(self):
        self.hour.clear()
        length_before = len(self.conversation)
        response = self.fire(EventKind.PROMPT, by_person=True, may_be_taken_back=True)
        self.removable_prompt = (length_before, frame.markers(response.answer.context))
        self.request()

    def person_interrupts(self):
        if self.removable_prompt and self.random.random() < 0.7:
            length_before, _ = self.removable_prompt
            self.happened["taken back"] += len(self.conversation) > length_before
            del self.conversation[length_before:]
            self.hour.clear()
            self.removable_prompt = None
        self.keep_prompt()
        self.host.state.busy = False

    def model_calls_tools(self):
        self.keep_prompt()
        for _ in range(self.random.randrange(4)):
            self.read_inbox(self.random.choice(["used", "used", "cancelled", "crossed"]))
        if self.random.random() < 0.3:
            with self.delivery.calls.reading(Caller(subagent_id="helper")) as waiter:
                assert waiter.collect() is None, "a subagent took mail"
        self.fire(EventKind.TOOLS_DONE)
        self.settle()
        while self.host.queue:
            self.take_post(starts_turn=False)
        self.request()

    def model_finishes(self):
        self.keep_prompt()
        self.fire(EventKind.TURN_END)
        if self.host.state.busy:
            self.request()

    def request_fails(self):
        self.keep_prompt()
        self.fire(EventKind.TURN_FAILED)

    # These methods are the host's part in the steps.

    def keep_prompt(self):
        if self.removable_prompt:
            self.host.kept_markers.update(self.removable_prompt[1])
        self.removable_prompt = None

    def read_inbox(self, fate):
        with self.delivery.calls.reading(Caller(ends_with_event=True)) as waiter:
            handover = waiter.collect()
        if handover is None:
            return
        self.happened[f"{fate} result"] += 1
        if fate != "cancelled":
            handover.sent()
        if fate != "used":
            handover.lost()
            return
        text = safe_json({"messages": [sizing.mail_in_result(mail) for mail in handover.mails]})
        limit = LONE_MESSAGE_CHARS if len(handover.mails) == 1 else RESULT_CHARS
        self.add(text.removeprefix('{"messages":[').removesuffix("]}"), limit, as_json=True)

    def take_post(self, *, starts_turn):
        text = self.host.queue.pop(0)
        response = self.fire(EventKind.PROMPT, text=text, starts_turn=starts_turn)
        if response.answer.turn_away:
            self.happened["post turned away"] += 1
            self.host.state.busy = not starts_turn
        return not response.answer.turn_away

    def fire(self, kind, **fields):
        event = HostEvent(kind=kind, **fields)
        self.host.state.hooks_fire = True
        self.host.state.busy = kind in (EventKind.PROMPT, EventKind.TOOLS_DONE)
        self.delivery.courier.observe()
        response = self.delivery.respond(event, frame.markers(event.text))
        if event.text and not response.answer.turn_away:
            self.add(event.text, LONE_MESSAGE_CHARS)
        if response.handover and self.random.random() < 0.1:
            self.happened["hook timed out"] += 1
            response.handover.lost()
        elif response.handover:
            response.handover.sent()
            self.add(response.answer.context, CONTEXT_CHARS)
            self.host.state.busy = True
        return response

    def add(self, text, limit, *, as_json=False):
        """Put a text in the conversation, or its preview if it is too long."""
        if units(text) > limit:
            text = text[:PREVIEW_CHARS]
        names = re.findall(r"\[(m\d+)\]", text)
        for name in names:
            body = self.mails[name].body
            if (safe_json(body) if as_json else inert(body)) in text:
                self.conversation.append(name)
        size = units(re.sub(r"\n?<brigade>\d+ more team.*", "", text))
        self.next_request.append(size)
        self.messages_in_next_request += len(names)
        self.hour.append((self.now, size, len(names)))

    def request(self):
        is_one_message = self.messages_in_next_request == 1
        assert is_one_message or sum(self.next_request) <= REQUEST_CHARS, "a request is flooded"
        self.next_request = []
        self.messages_in_next_request = 0

    def settle(self):
        while True:
            self.delivery.observe()
            with suppress(StopIteration):
                # The simulated host never waits, so the coroutine ends in its first step.
                self.delivery.courier.post_what_is_due().send(None)
            if self.host.state.busy or not self.host.queue:
                return
            if self.take_post(starts_turn=True):
                self.request()

    # These methods check the promise.

    def delivered(self):
        return {name for name in self.mails if self.seen.status(name) == "delivered"}

    def check(self):
        assert len(self.conversation) == len(set(self.conversation)), "a message came twice"
        # A result whose cancellation crossed it has been acknowledged, and waits to go again.
        returned = {each.item.id for each in self.delivery.mailbox.entries() if each.returned}
        missing = self.delivered() - set(self.conversation)
        coming_again = {name for name in missing if self.delivery.mailbox.has_any([name])}
        assert missing <= returned | coming_again, "a delivered message is not whole"

        arrived = defaultdict(list)
        for name in self.conversation:
            arrived[self.mails[name].from_session_id].append(name)
        for sender, names in arrived.items():
            sent = [name for name, mail in self.mails.items() if mail.from_session_id == sender]
            assert names == sent[: len(names)], "a message is not whole, or is out of order"

        recent = [each for each in self.hour if each[0] > self.now - 3600]
        assert sum(size for _, size, _ in recent) <= HOURLY_CHARS, "the hour is flooded"

    def read_the_rest(self):
        """With a person there, and a model that reads its inbox, everything arrives."""
        for _ in range(len(self.mails) + 1):
            self.keep_prompt()
            self.fire(EventKind.TURN_END)
            self.request()
            self.person_types()
            self.keep_prompt()
            self.read_inbox("used")
            self.fire(EventKind.TOOLS_DONE)
            self.request()
            self.check()
            if not self.delivery.mailbox:
                break
        assert sorted(self.conversation) == sorted(self.mails), "a message is not whole"
        assert self.delivered() == set(self.mails)
