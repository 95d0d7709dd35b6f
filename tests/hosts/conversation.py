"""One conversation in a real agent's terminal, as its model and the team's relay see it."""

import secrets
import time

_SECONDS_BETWEEN_PROMPTS = 20


def unique(words):
    """The words, made so that they can be found in a request."""
    return f"{words} {secrets.token_hex(4)}."


class Conversation:
    """Opens a terminal, and runs one turn in it. `id` is its session's.

    Its requests are told from those of other conversations by their first prompt.
    """

    def __init__(self, agent, team):
        self.agent = agent
        self._api = team.alice.api
        before = self._online().keys()
        self._greeting = unique("Hello")
        self.screen = agent.open()
        self._submit(self._greeting)
        prompted_at = time.monotonic()

        def new_sessions():
            # A server that was still starting has missed the prompt, and may wait for another.
            nonlocal prompted_at
            if time.monotonic() > prompted_at + _SECONDS_BETWEEN_PROMPTS:
                self.say()
                prompted_at = time.monotonic()
            return self._online().keys() - before

        (self.id,) = self.expect("a new session", new_sessions)
        self.wait_until_idle()

    def expect(self, what, condition):
        return self.screen.expect(what, condition)

    def row(self):
        """Its row on the roster, or an empty one while it is offline."""
        return self._online().get(self.id, {})

    def requests(self):
        return [each for each in self.agent.model.requests if self._greeting in each.seen()]

    def seen(self):
        """The text of its latest request, less what the model wrote itself."""
        requests = self.requests()
        return requests[-1].seen() if requests else ""

    def sees(self, text):
        self.expect(f"the model to be sent {text[:60]!r}", lambda: text in self.seen())

    def wait_for_status(self, message_id, status):
        self.expect(f"the status {status}", lambda: self._api.status(message_id) == status)

    def wait_until_idle(self):
        """Wait until the roster says so, and no request has come between two looks."""
        counts = []

        def is_at_rest():
            counts.append(len(self.requests()) if self.row().get("state") == "idle" else None)
            return len(counts) >= 5 and counts[-1] is not None and len(set(counts[-5:])) == 1

        self.expect("the session to be idle", is_at_rest)

    def reply_once(self, cue, reply):
        """Have the model give this reply once it has been sent the cue, and "ok" otherwise."""
        replies = [reply]

        def script(request):
            return replies.pop() if replies and cue in request.seen() else "ok"

        self.agent.model.script = script

    def say(self, words="Carry on"):
        """Type a prompt, and wait until the model has been sent it."""
        self._submit(unique(words))

    def turn(self, words="Carry on"):
        self.say(words)
        self.wait_until_idle()

    def quit(self):
        self.agent.quit(self.screen)

    def resume(self):
        self.screen = self.agent.open(resume=True)

    def _submit(self, prompt):
        self.screen.submit(prompt, until=lambda: prompt in self.seen())

    def _online(self):
        sessions = self._api("GET", "/v1/sessions")["sessions"]
        return {row["session_id"]: row for row in sessions if row["host"] == self.agent.name}
