"""Sessions on two PostgreSQL nodes race for each other's tasks while processes are killed.

    python -m tests.faults.task_race --sessions 20 --tasks 500 --seed 1

Each session is a real MCP server under a stand-in host. All of them grab at the oldest open tasks,
and every second one is in work mode, and so is sent offers too. The seed cannot fix how the system
schedules the processes.
"""

import argparse
import itertools
import json
import queue
import random
import re
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx

from brigade_mcp.wire.ids import new_key
from tests.faults.task_checker import Hold, Story, Told, violations
from tests.support.host import context_of
from tests.support.mcp import ToolError
from tests.support.postgres import Postgres
from tests.support.processes import BRIGADE, clean_env, wait_for
from tests.support.proxies import FaultyProxy
from tests.support.team import UNLIMITED, UNLIMITED_SESSION, Api, Refused, Relay, Team

DEAD = (ConnectionError, ValueError)  # the server's pipe is broken, or closed
LIMITS = UNLIMITED | {"lease_seconds": 9, "task_absence_seconds": 1, "task_offer_seconds": 3}
TAKES_BETWEEN_FAULTS = 30
TAKES_BETWEEN_ABSENCES = 120

NAMED = r'the task (task_\w+) \("[^"]*"\)'
OFFER = re.compile(rf"offers {NAMED}")
OUTCOME = re.compile(rf"(finished|could not do|gave back|reports) {NAMED}.*\s+(Hold \d+\.)")
ABANDONMENT = re.compile(rf"(member\d+)'s session [^,]*, so {NAMED} is abandoned")
EVENTS = {"finished": "done", "could not do": "failed", "gave back": "released", "reports": "late"}


class Racer:
    """One member's session, driven by one thread as a model would drive it."""

    def __init__(self, race, number, person):
        self.race = race
        self.number = number
        self.api = person.api
        self.host = person.host(**UNLIMITED_SESSION)
        self.id = self.host.id
        self._chance = random.Random(f"{race.seed} session {number}")
        self._offers = []
        self.has_stopped_taking = False

    def run(self):
        self._opt_in()
        while not self.race.over.is_set():
            self._read_mail()
            task_id = self._choose()
            if task_id:
                self._work_on(task_id)

    def _opt_in(self):
        if self.number % 2:
            with suppress(*DEAD):
                self.host.hook("UserPromptExpansion", command_name="brigade:work")

    def _restart(self):
        self.host.mcp.kill()
        with suppress(*DEAD):
            self.host.start()
        self._opt_in()

    def _read_mail(self):
        """Take each post in a turn of its own. Once the board is empty, type a prompt for notes."""
        with suppress(queue.Empty):
            while True:
                self._turn(self.host.inbox.next(0))
        if self.has_stopped_taking and not self.race.over.wait(2):
            self._turn("hello")

    def _turn(self, prompt):
        """As in Claude Code, a post whose hook cannot be reached goes to the model all the same."""
        text = prompt
        try:
            output = self.host.hook("UserPromptSubmit", prompt=prompt)
            text = "" if output.get("decision") == "block" else f"{prompt}\n{context_of(output)}"
            text += context_of(self.host.hook("Stop"))
            # This answer shows that the server lived to record it all.
            self.host.mcp.request("ping", {}).result(60)
        except DEAD:
            self._record(text, recorded=False)
            self._restart()
        else:
            self._record(text, recorded=True)

    def _record(self, text, *, recorded):
        told = self.race.told
        self._offers += OFFER.findall(text)
        for verb, task_id, result in OUTCOME.findall(text):
            told[task_id].append(Told(self.number, EVENTS[verb], result, recorded))
        for holder, task_id in ABANDONMENT.findall(text):
            # One member may lose a task twice, so equal words are no sign of a repeat.
            count = len(told[task_id])
            told[task_id].append(Told(self.number, "abandoned", f"{holder} {count}", recorded))

    def _choose(self):
        if self.race.is_board_empty.is_set():
            self.has_stopped_taking = True
            return None
        if self._offers:
            self.race.count("offers answered")
            return self._offers.pop()
        # With two sessions for each task that is in view, they often reach for the same one.
        page = ask(self.api, "/v1/tasks", status="open", limit=self.race.sessions // 2)["tasks"]
        others = [each for each in page if self.race.authors[each["task_id"]] != self.number]
        if not others:
            self.race.over.wait(1)
            return None
        return self._chance.choice(others)["task_id"]

    def _work_on(self, task_id):
        if self._step("take", task_id) != "accepted":
            self.race.count("takes lost")
            return
        since = time.monotonic()
        number = self.race.count("takes won")
        step = self._chance.choices(["done", "fail", "release"], [85, 5, 10])[0]
        if number % TAKES_BETWEEN_ABSENCES == 10:
            step = "done"
            self._stay_away(task_id)
        time.sleep(self._chance.uniform(0, 0.1))
        until = time.monotonic()
        text = f"Hold {number}."
        answer = self._step(step, task_id, body=text)
        self.race.holds[task_id].append(Hold(self.number, since, until, step, text, answer))

    def _stay_away(self, task_id):
        """Die with the task in hand, and come back only when it has been lost."""
        self.host.mcp.kill()
        self.race.count("holders killed")
        path = f"/v1/tasks/{task_id}"
        while ask(self.api, path)["holder_session_id"] == self.id and not self.race.over.wait(1):
            pass
        self._restart()

    def _step(self, action, task_id, **more):
        """Try until there is an answer, and return it as `Hold.answer` has it."""
        refusal = "refused"
        while not self.race.over.is_set():
            try:
                self.host.mcp.call("TeamTask", action=action, task_id=task_id, **more)
                return "accepted"
            except DEAD:
                self._restart()
            except ToolError as error:
                if error.code == "conflict":
                    return refusal
                assert error.code == "unavailable", error
            refusal = "unknown"
        return "unknown"


def ask(api, path, **query):
    """Read from the relay, however many of its nodes are down at first."""

    def attempt():
        try:
            return api("GET", path, **query)
        except httpx.TransportError:
            return None
        except Refused as error:
            assert error.code == "unavailable", error
            return None

    return wait_for(attempt, 60)


class Race:
    """One race, and the record of what each session saw. `program` is what the nodes run."""

    def __init__(self, folder, database, *, sessions, tasks, seed, program=BRIGADE):
        self.folder = folder
        self.database = database
        self.sessions = sessions
        self.tasks = tasks
        self.seed = seed
        self.program = program
        self.authors = {}
        self.holds = defaultdict(list)
        self.told = defaultdict(list)
        self.counts = Counter()
        self.is_board_empty = threading.Event()
        self.over = threading.Event()
        self._counting = threading.Lock()

    def count(self, what):
        with self._counting:
            self.counts[what] += 1
            return self.counts[what]

    def _set_up(self, stack):
        flags = {"database": self.database, "program": self.program, **LIMITS}
        team = stack.enter_context(closing(Team(self.folder, **flags)))
        second = stack.enter_context(closing(Relay(clean_env(self.folder / "2"), **flags).launch()))
        self.nodes = [team.relay, second.ready()]
        self.proxy = FaultyProxy(*(node.flags["port"] for node in self.nodes))
        stack.callback(self.proxy.close)
        self.api = Api(self.proxy.url, team.alice.api.token)
        people = [team.member(f"member{number}", self.proxy.url) for number in range(self.sessions)]
        with ThreadPoolExecutor(4) as pool:
            self.racers = list(pool.map(Racer, itertools.repeat(self), itertools.count(), people))
        stack.callback(self._kill_servers)
        for number in range(self.tasks):
            author = self.racers[number % self.sessions]
            fields = {"idempotency_key": new_key(), "from_session_id": author.id}
            task = author.api("POST", "/v1/tasks", title=f"Number {number}", **fields)
            self.authors[task["task_id"]] = author.number

    def _kill_servers(self):
        for racer in self.racers:
            racer.host.mcp.kill()

    def _break_things(self):
        """The faults keep pace with the takes, so that a fast machine has as many as a slow one."""
        chance = random.Random(f"{self.seed} faults")
        nodes = itertools.cycle(self.nodes)

        def restart_node():
            node = next(nodes)
            node.kill()
            node.start()

        faults = [
            ("nodes killed", restart_node),
            ("servers killed", lambda: chance.choice(self.racers).host.mcp.kill()),
            ("spells of lost replies", lambda: self.proxy.swallow(b"POST /v1/tasks", times=5)),
            ("servers killed", lambda: chance.choice(self.racers).host.mcp.kill()),
        ]
        for number, (name, fault) in enumerate(itertools.cycle(faults), start=1):
            while self.counts["takes won"] < number * TAKES_BETWEEN_FAULTS:
                if self.over.wait(0.05):
                    return
            fault()
            self.count(name)

    def _judge(self, quiet_seconds):
        """Wait until the board is empty, and then until all is well or no more news comes."""
        while ask(self.api, "/v1/tasks", limit=1)["tasks"]:
            if self.over.wait(0.5):
                return None
        self.is_board_empty.set()
        # A holder that was killed may still have its late result to send.
        wait_for(lambda: all(racer.has_stopped_taking for racer in self.racers), 180, every=0.2)
        board = {task_id: ask(self.api, f"/v1/tasks/{task_id}") for task_id in self.authors}
        news = -1
        quiet_since = time.monotonic()
        while self._violations(board) and time.monotonic() < quiet_since + quiet_seconds:
            if news != sum(map(len, list(self.told.values()))):
                news = sum(map(len, list(self.told.values())))
                quiet_since = time.monotonic()
            time.sleep(0.5)
        time.sleep(3)  # A repeat would come now.
        self.over.set()
        return board

    def _violations(self, board):
        found = []
        for task_id, task in board.items():
            story = Story(
                author=self.authors[task_id],
                holds=list(self.holds[task_id]),
                told=list(self.told[task_id]),
                status=task["status"],
                result=task["result"],
                late_results=[late["text"] for late in task["late_results"]],
            )
            found += [(name, task_id, story) for name in violations(story)]
        return found

    def go(self, seconds, quiet_seconds=90):
        with ExitStack() as stack:
            self._set_up(stack)
            started = time.monotonic()
            with ThreadPoolExecutor(self.sessions + 2) as pool:
                judge = pool.submit(self._judge, quiet_seconds)
                parts = [pool.submit(racer.run) for racer in self.racers]
                parts += [pool.submit(self._break_things), judge]
                wait(parts, seconds, FIRST_EXCEPTION)
                self.over.set()
            for part in parts:
                part.result()
        board = judge.result()
        assert board, f"The board was not empty after {seconds} s: {self.counts}"
        return {
            "finished": sum(task["status"] in ("done", "failed") for task in board.values()),
            "late results": sum(len(task["late_results"]) for task in board.values()),
            **self.counts,
            "seconds": round(time.monotonic() - started),
            "violations": self._violations(board),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("sessions", 20), ("tasks", 500), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder, closing(Postgres()) as postgres:
        result = Race(Path(folder), postgres.new_database(), **options).go(seconds=1800)
    print(json.dumps(result))
    sys.exit(bool(result["violations"]))


if __name__ == "__main__":
    main()
