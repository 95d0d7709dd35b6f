"""Mail goes through real Claude Code sessions, with Esc, subagents, compaction and restarts.

    scripts/claude-run --messages 1000 --seed 1

Only the model is scripted, and the checker reads what reached its endpoint. Brigade's limits on
posts and on intake are the usual ones.
"""

import argparse
import json
import random
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from brigade_mcp.wire.ids import new_key
from tests.faults import checker
from tests.faults.cast import patiently
from tests.faults.claude_code.endpoint import Endpoint, new_message
from tests.faults.claude_code.user import User
from tests.faults.record import Receipt, Record
from tests.faults.report import Progress, report
from tests.support.processes import wait_for
from tests.support.team import UNLIMITED, Team

MEMBERS = ("bob", "carol")
_NOTES = 0.2
_PATIENCE_SECONDS = 120
_LAST_PROMPTS = 6


class Run:
    """Each member has a real session. Their models write to each other, and alice to both."""

    def __init__(self, folder, *, messages, seed):
        self._folder = folder
        self._messages = messages
        self._seed = seed
        self._record = Record()
        self._stop = threading.Event()
        self._users = []

    def _chance(self, purpose):
        return random.Random(f"{self._seed} {purpose}")

    def go(self):
        with ExitStack() as stack:
            self._team = stack.enter_context(closing(Team(self._folder, **UNLIMITED)))
            self._apis = {"alice": self._team.alice.api}
            for member in MEMBERS:
                self._users.append(stack.enter_context(closing(self._new_user(member))))
            wait_for(lambda: all(user.endpoint.requests for user in self._users), 300)
            self._send_enough()
            self._wait_for_the_rest()
            record = self._as_it_stands()
            self._look_up_receipts(record)
        return record

    def _new_user(self, member):
        teammates = [each for each in MEMBERS if each != member]
        chance = self._chance(f"model {member}")
        log = self._folder / f"requests-{member}.log"
        endpoint = Endpoint(self._record, member, teammates=teammates, chance=chance, log=log)
        person = self._team.member(member)
        self._apis[member] = person.api
        return User(person, endpoint, self._record, chance=self._chance(f"user {member}"))

    def _send_enough(self):
        counts = self._record.counts
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(user.run, self._stop) for user in self._users]
            jobs += [pool.submit(self._write, name) for name in ("api", "web")]
            jobs.append(pool.submit(self._kill_relay_now_and_then))
            progress = Progress(self._record, _PATIENCE_SECONDS)
            try:
                while counts["accepted"] < self._messages and not any(job.done() for job in jobs):
                    assert progress.is_moving(counts["requests"]), "no model gets a request"
                    time.sleep(0.2)
            finally:
                self._stop.set()
        for job in jobs:
            job.result()

    def _write(self, name):
        """One of alice's sessions, which uses the HTTP API."""
        chance = self._chance(f"sender {name}")
        session = patiently(self._team.alice.api.session, name)
        while not self._stop.wait(chance.uniform(0, 4)):
            member = chance.choice(MEMBERS)
            for _ in range(chance.randint(1, 4)):
                message, body = new_message(self._record, f"alice/{name}", member, chance)
                fields = {"wake": chance.random() > _NOTES, "idempotency_key": new_key()}
                message.id = patiently(session.send, f"@{member}", body, **fields)["message_id"]
                self._record.counts["accepted"] += 1

    def _kill_relay_now_and_then(self):
        while not self._stop.wait(60):
            self._team.relay.kill()
            self._team.relay.start()
            self._record.counts["kill the relay"] += 1

    def _as_it_stands(self):
        record = self._record
        snapshot = Record(messages=record.messages.copy(), counts=record.counts)
        for user in self._users:
            for handover in user.endpoint.handovers():
                snapshot.hand_over(handover)
        return snapshot

    def _wait_for_the_rest(self):
        """Notes wait for a prompt. The last request then shows what each conversation holds."""
        for user in self._users:
            user.endpoint.is_lively = False
        rounds_with_all = 0
        for _ in range(_LAST_PROMPTS):
            for user in self._users:
                before = user.endpoint.requests
                user.type("Anything new?")
                wait_for(lambda user=user, before=before: user.endpoint.requests > before, 300)
            time.sleep(5)
            record = self._as_it_stands()
            rounds_with_all += not checker.missing(record, record.messages.values())
            if rounds_with_all == 2:
                return

    def _look_up_receipts(self, record):
        for message, copy in checker.missing(record, record.messages.values()):
            api = self._apis[message.sender.partition("/")[0]]
            (recipient,) = api.record(message.id)["recipients"]
            receipt = Receipt(recipient["status"], recipient["reason"])
            record.receipts[message.number, copy.member] = receipt


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--keep", type=Path, help="a new folder to keep the transcripts and the log of requests in"
    )
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    started = time.monotonic()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        record = Run(folder, messages=options.messages, seed=options.seed).go()
    result = report(record, seconds=time.monotonic() - started)
    print(json.dumps(result, indent=2))
    sys.exit(bool(result["violations"]))


if __name__ == "__main__":
    main()
