"""Sessions exchange messages while relays, servers, connections and hosts fail around them.

    python -m tests.faults.run --store postgres --sessions 20 --messages 10000 --seed 1

The seed fixes who sends what, and the sequence of faults. It cannot fix how the system schedules
the processes.
"""

import argparse
import json
import queue
import random
import re
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from tests.faults.checker import Handover, Message, duplicates_in_window, violations
from tests.support.mcp import ToolError
from tests.support.postgres import Postgres
from tests.support.processes import clean_env
from tests.support.proxies import FaultyProxy
from tests.support.team import UNLIMITED, UNLIMITED_SESSION, Relay, Team, bodies

DROPPED_POSTS = 0.02
INBOX_READS = 0.02
DEAD = (ConnectionError, ValueError)  # the server's pipe is broken, or closed


def messages_in(text):
    return [
        Message(*map(int, found))
        for found in re.findall(r"from (\d+) to (\d+) number (\d+)\.", text)
    ]


class Run:
    """One run: its relays, its sessions, and the record of what each sent and saw."""

    def __init__(
        self, folder, database, *, sessions, messages, seed, quiet_seconds=45, **host_options
    ):
        self.folder = folder
        self.database = database
        self.sessions = sessions
        self.each_sends = messages // sessions
        self.seed = seed
        self.quiet_seconds = quiet_seconds
        self.host_options = host_options
        self.stack = ExitStack()
        self.accepted = []
        self.handovers = []
        self.faults = Counter()
        self.sending_done = threading.Event()
        self.over = threading.Event()

    def _closed_later(self, thing):
        return self.stack.enter_context(closing(thing))

    def _set_up(self):
        flags = {"database": self.database, "heartbeat_seconds": 3, **UNLIMITED}
        team = self._closed_later(Team(self.folder, **flags))
        self.relays = [team.relay]
        if str(self.database).startswith("postgresql"):
            second = Relay(clean_env(self.folder / "node"), **flags).start()
            self.relays.append(self._closed_later(second))
        ports = [relay.flags["port"] for relay in self.relays]
        self.proxy = self._closed_later(FaultyProxy(*ports))
        # Posts are not rate-limited here, or the run would take hours. The policy's test has that.
        options = UNLIMITED_SESSION | self.host_options
        people = [team.member(f"member{number}", self.proxy.url) for number in range(self.sessions)]
        self.hosts = [person.host(**options) for person in people]
        self.addresses = [host.id for host in self.hosts]

    def _send(self, me):
        chance = random.Random(f"{self.seed} sender {me}")
        others = [each for each in range(self.sessions) if each != me]
        number = 0
        left = self.each_sends
        while left and not self.over.wait(chance.uniform(0, 0.1)):
            number += 1
            message = Message(me, chance.choice(others), number)
            server = self.hosts[me].mcp
            body = f"from {me} to {message.recipient} number {number}."
            with suppress(*DEAD):
                while not self.over.is_set():
                    try:
                        server.call(
                            "TeamSendMessage", to=self.addresses[message.recipient], body=body
                        )
                    except ToolError as error:
                        assert error.code == "unavailable", error
                    else:
                        self.accepted.append(message)
                        left -= 1
                        break

    def _host(self, me):
        """Acts as Claude Code does: a hook that cannot be reached holds nothing back."""
        host = self.hosts[me]
        chance = random.Random(f"{self.seed} host {me}")
        while not self.over.is_set():
            text = ""
            recorded = False
            with suppress(*DEAD, ToolError):
                try:
                    post = host.inbox.next(1)
                except queue.Empty:
                    host.prompt()
                    continue
                roll = chance.random()
                server = host.mcp
                if roll < INBOX_READS:
                    text = " ".join(bodies(server.call("TeamReadInbox")))
                    server.tools()  # any later answer shows that the server lived to record it
                    recorded = True
                elif roll < INBOX_READS + DROPPED_POSTS:
                    self.faults["drop a post"] += 1
                else:
                    text = post  # This stands if the server dies before its hook answers.
                    if not host.show(post):
                        text = ""
                    recorded = True
                    host.hook("Stop")
            self.handovers += [Handover(message, me, recorded) for message in messages_in(text)]

    def _break_things(self):
        chance = random.Random(f"{self.seed} faults")

        def restart_relay():
            relay = chance.choice(self.relays)
            relay.kill()
            time.sleep(chance.uniform(0, 0.5))
            relay.start()

        def restart_server():
            host = chance.choice(self.hosts)
            host.mcp.kill()
            time.sleep(chance.uniform(0, 0.5))
            host.start()

        def freeze(process):
            process.send_signal(signal.SIGSTOP)
            time.sleep(chance.uniform(0.5, 6))
            process.send_signal(signal.SIGCONT)

        def stall():
            for link in self.proxy.streams()[::3]:
                link.stalled = True

        faults = {
            "kill a relay": restart_relay,
            "kill a server": restart_server,
            "freeze a relay": lambda: freeze(chance.choice(self.relays).process),
            "freeze a server": lambda: freeze(chance.choice(self.hosts).mcp.process),
            "cut connections": lambda: [link.cut() for link in list(self.proxy.links)],
            "swallow replies": lambda: self.proxy.swallow(b"POST ", times=chance.randint(1, 20)),
            "stall streams": stall,
        }
        while not self.sending_done.is_set():
            names = [*faults, "kill a server", "kill a server"]
            for name in chance.sample(names, len(names)):
                if not self.sending_done.wait(chance.uniform(0.2, 1)):
                    faults[name]()
                    self.faults[name] += 1

    def _wait_for_the_rest(self):
        """Wait until all has arrived or nothing more comes, then a little for duplicates."""
        count = -1
        since = 0
        while set(self.accepted) - {each.message for each in list(self.handovers)}:
            if len(self.handovers) != count:
                count = len(self.handovers)
                since = time.monotonic()
            elif time.monotonic() > since + self.quiet_seconds:
                break
            time.sleep(0.2)
        time.sleep(3)

    def go(self, seconds):
        with self.stack:
            self._set_up()
            started = time.monotonic()
            everyone = range(self.sessions)
            with ThreadPoolExecutor(2 * len(everyone) + 1) as pool:
                try:
                    hosts = [pool.submit(self._host, me) for me in everyone]
                    breaker = pool.submit(self._break_things)
                    for sender in [pool.submit(self._send, me) for me in everyone]:
                        sender.result(started + seconds - time.monotonic())
                    self.sending_done.set()
                    breaker.result()
                    self._wait_for_the_rest()
                finally:
                    self.sending_done.set()
                    self.over.set()
            for host in hosts:
                host.result()
        return {
            "accepted": len(self.accepted),
            "violations": violations(self.accepted, self.handovers),
            "duplicates_in_window": duplicates_in_window(self.handovers),
            "faults": dict(self.faults),
            "seconds": round(time.monotonic() - started),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=["sqlite", "postgres"], default="sqlite")
    for name, default in (("sessions", 20), ("messages", 10_000), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = vars(parser.parse_args())
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = folder / "relay.db"
        if options.pop("store") == "postgres":
            database = stack.enter_context(closing(Postgres())).new_database()
        result = Run(folder, database, **options).go(seconds=1800)
    print(json.dumps(result, indent=2))
    sys.exit(bool(result["violations"]))


if __name__ == "__main__":
    main()
