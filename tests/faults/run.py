"""Sessions exchange messages while relays, servers, connections and hosts fail around them.

    python -m tests.faults.run --store postgres --messages 100000 --seed 1

The seed fixes each sender's choices, and the sequence of faults. It cannot fix how the system
schedules the processes.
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
from typing import NamedTuple

from tests.faults import checker
from tests.faults.addresses import FORMS
from tests.faults.breaker import Breaker
from tests.faults.cast import FEWEST_SESSIONS, Cast, patiently
from tests.faults.readers import Conversation, read_terminal
from tests.faults.record import Receipt, Record
from tests.faults.report import Progress, report
from tests.faults.sender import BotSender, ModelSender
from tests.support.postgres import Postgres
from tests.support.processes import BRIGADE

# A run goes on until each of these has happened, and each fault.
_ALWAYS = [
    *(f"to {form}" for form in FORMS),
    *("attach a file", "drop a post", "cancel a send", "mail in a cancelled result"),
]
_MOST_THREADS = 500
_PATIENCE_SECONDS = 120
_SECONDS_FOR_DUPLICATES = 2


class Pace(NamedTuple):
    """The times of a run, in seconds. Those that are drawn at random have their mean here."""

    between_faults: float
    between_sends: float
    turn: float
    freeze: float


# A short run packs its faults together. A long one sends flat out, and spends less on turns.
SHORT = Pace(between_faults=0.4, between_sends=0.05, turn=0.3, freeze=1)
LONG = Pace(between_faults=3, between_sends=0, turn=1.2, freeze=3)


class Run:
    """One run, which sends at least `messages`. `postgres` is a server that it may crash."""

    def __init__(
        self,
        folder,
        database,
        *,
        messages,
        seed,
        sessions=FEWEST_SESSIONS,
        bots=1,
        pace=SHORT,
        program=BRIGADE,
        postgres=None,
    ):
        self.record = Record()
        self._cast = Cast(folder, database, program=program)
        self._messages = messages
        self._seed = seed
        self._sessions = sessions
        self._bots = bots
        self._pace = pace
        self._sending_done = threading.Event()
        self._over = threading.Event()
        self._pool = ThreadPoolExecutor(_MOST_THREADS)
        self._sending = []
        self._reading = []
        self._breaker = Breaker(
            self._cast,
            self.record,
            chance=self._chance("faults"),
            on_guest=self._bring_to_life,
            pace=pace,
            postgres=postgres,
        )

    def _chance(self, purpose):
        return random.Random(f"{self._seed} {purpose}")

    def _start_sender(self, kind, session):
        sender = kind(
            self._cast,
            self.record,
            session,
            chance=self._chance(f"sender {session.name}"),
            pause_seconds=self._pace.between_sends,
            stop=self._sending_done,
        )
        self._sending.append(self._pool.submit(sender.run))

    def _bring_to_life(self, session):
        if session.is_old:
            self.record.old_readers.add(session.name)
        conversation = Conversation(
            self.record,
            session,
            chance=self._chance(f"host {session.name}"),
            turn_seconds=self._pace.turn,
            stop=self._over,
        )
        self._reading.append(self._pool.submit(conversation.run))
        self._reading.append(self._pool.submit(conversation.save_files))
        self._start_sender(ModelSender, session)

    def go(self, *, faults=None, until=lambda record: True, quiet_seconds=_PATIENCE_SECONDS):
        """Run, and return the record. `faults` names some, in place of all.

        Sending goes on `until` that is true too. Mail then has until `quiet_seconds` of silence.
        """
        faults = faults or [*self._breaker.faults, "kill a server"]
        with closing(self._cast), self._pool:
            try:
                self._cast.start(self._sessions)
                self._start_threads(faults)
                self._send_enough([*_ALWAYS, *faults], until)
                self._wait_for_the_rest(quiet_seconds)
            finally:
                self._sending_done.set()
                self._over.set()
        self._raise_failures()
        return self.record

    def _start_threads(self, faults):
        for number in range(self._bots):
            self._start_sender(BotSender, self._cast.add_bot(f"bot{number}"))
        for session in self._cast.sessions:
            self._bring_to_life(session)
        self._reading.append(self._pool.submit(read_terminal, self._cast, self.record, self._over))
        self._sending.insert(0, self._pool.submit(self._breaker.run, faults, self._sending_done))

    def _raise_failures(self):
        for job in [*self._sending, *self._reading]:
            if job.done():
                job.result()

    def _send_enough(self, events, until):
        counts = self.record.counts
        progress = Progress(self.record, _PATIENCE_SECONDS)
        while not (
            counts["accepted"] >= self._messages
            and all(counts[event] for event in events)
            and until(self.record)
        ):
            self._raise_failures()
            assert progress.is_moving(counts["accepted"]), "no send is accepted any more"
            time.sleep(0.2)
        self._sending_done.set()
        # The breaker comes first, as it may yet add a guest's sender.
        for job in self._sending:
            job.result()

    def _wait_for_the_rest(self, quiet_seconds):
        """Wait until all has arrived or is explained, or until nothing more comes."""
        record = self.record
        progress = Progress(record, quiet_seconds)
        owed = list(record.messages.values())
        while progress.is_moving(len(record.handovers) + len(record.downloads)):
            self._raise_failures()
            missing = checker.missing(record, owed)
            self._look_up_receipts(missing)
            excuses = checker.Excuses(record)
            unexplained = {
                each.number: each for each, copy in missing if not excuses.find(each, copy)
            }
            owed = list(unexplained.values())
            if not owed and not self._has_unsaved_files():
                break
            time.sleep(1)
        time.sleep(_SECONDS_FOR_DUPLICATES)
        self._look_up_receipts(checker.missing(record, owed))

    def _has_unsaved_files(self):
        record = self.record
        return any(
            (each.reader, each.file_id) not in record.downloads
            for each in list(record.handovers)
            if each.file_id and each.reader not in record.removed
        )

    def _look_up_receipts(self, missing):
        """Ask the relay what the sender of each missing copy is shown."""
        found = {}
        for message, copy in missing:
            sender = self._cast.by_name[message.sender]
            if sender.name in self.record.removed:
                continue
            if message.id not in found:
                found[message.id] = patiently(self._cast.apis[sender.member].record, message.id)
            for recipient in found[message.id]["recipients"]:
                if recipient["member"] == copy.member or len(message.copies) == 1:
                    receipt = Receipt(recipient["status"], recipient["reason"])
                    self.record.receipts[message.number, copy.member] = receipt


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=["sqlite", "postgres"], default="sqlite")
    for name, default in (("sessions", 8), ("bots", 24), ("messages", 100_000), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = vars(parser.parse_args())
    if not FEWEST_SESSIONS <= options["sessions"] <= 20:
        parser.error(f"--sessions must be from {FEWEST_SESSIONS} to 20, which a receipt can name.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    started = time.monotonic()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = folder / "relay.db"
        if options.pop("store") == "postgres":
            options["postgres"] = stack.enter_context(closing(Postgres()))
            database = options["postgres"].new_database()
        record = Run(folder, database, pace=LONG, **options).go()
    result = report(record, seconds=time.monotonic() - started)
    print(json.dumps(result, indent=2))
    sys.exit(bool(result["violations"]))


if __name__ == "__main__":
    main()
