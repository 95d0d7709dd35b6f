"""Another team on the same relay, whose sends show what a large send costs everyone else."""

import json
import multiprocessing
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from benchmarks.common import body
from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.ids import new_key

_PAUSE_SECONDS = 0.002


class Client:
    """One token's requests, on one connection that stays open."""

    def __init__(self, port, token):
        self._connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self._headers = {"authorization": f"Bearer {token}"}

    def start(self, method, path, **fields):
        content = json.dumps(fields).encode() if fields else None
        self._connection.request(method, path, content, self._headers)
        response = self._connection.getresponse()
        assert response.status == 200, response.read()
        return response

    def call(self, method, path, **fields):
        return json.load(self.start(method, path, **fields))

    def send(self, to):
        key = new_key()
        return self.call("POST", "/v1/messages", idempotency_key=key, to=to, body=body(key))

    def close(self):
        self._connection.close()


def _keep_sending(port, token, to, pipe):
    timings = []
    with closing(Client(port, token)) as client:
        client.send(to)
        pipe.send("ready")
        while not pipe.poll(_PAUSE_SECONDS):
            started = time.monotonic()
            client.send(to)
            timings.append((started, time.monotonic()))
    pipe.send(timings)


@contextmanager
def another_team_sending(team):
    """Yields a list that afterwards holds the start and the end of each of that team's sends.

    They come from a process of their own, so that the large team's clients do not delay them.
    """
    invite = Invite.parse(team.operator("team", "create", "other")["invite"])
    sender = team.alice.api.join(invite.secret)
    recipient = sender.add("recipient").session()
    context = multiprocessing.get_context("spawn")
    pipe, their_end = context.Pipe()
    arguments = (team.relay.flags["port"], sender.token, recipient.id, their_end)
    process = context.Process(target=_keep_sending, args=arguments)
    process.start()
    their_end.close()
    try:
        pipe.recv()
        timings = []
        yield timings
        pipe.send("stop")
        timings += pipe.recv()
    finally:
        process.terminate()
        process.join()


def during(timings, start, end):
    """The seconds of each send that overlapped this span."""
    return [ended - started for started, ended in timings if ended > start and started < end]
