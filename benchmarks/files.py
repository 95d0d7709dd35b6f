"""What a file of the largest size costs: memory on both sides, and delay to the team's mail."""

import http.client
import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.common import body, brigade, mebibytes, summary
from brigade_mcp.wire.ids import new_key

FILE_BYTES = 25 * 2**20
ROUNDS = 3
SECONDS_BETWEEN_SENDS = 0.005


class Sender:
    """Times sends within the team that moves the file, on one open connection."""

    def __init__(self, team):
        carol = team.alice.api.add("carol")
        self._to = team.alice.api.add("dave").session().id
        self._headers = {"authorization": f"Bearer {carol.token}"}
        self._connection = http.client.HTTPConnection("127.0.0.1", team.relay.flags["port"])

    def send(self):
        time.sleep(SECONDS_BETWEEN_SENDS)
        key = new_key()
        request = json.dumps({"idempotency_key": key, "to": self._to, "body": body(key)})
        started = time.perf_counter()
        self._connection.request("POST", "/v1/messages", request.encode(), self._headers)
        response = self._connection.getresponse()
        reply = response.read()
        assert response.status == 200, reply
        return time.perf_counter() - started


class Phase:
    """The commands of one kind, with the highest memory and all the sends seen while they ran."""

    def __init__(self, team, sender):
        self._team = team
        self._sender = sender
        self.sends = []
        self.durations = []
        self.client_mib = 0
        self.relay_mib = 0

    def run(self, person, *args):
        started = time.perf_counter()
        process = person.spawn(*args, "--json", stdin=subprocess.DEVNULL)
        while process.poll() is None:
            self.sends.append(self._sender.send())
            self.relay_mib = max(self.relay_mib, mebibytes(self._team.relay.process))
            with suppress(psutil.NoSuchProcess):
                self.client_mib = max(self.client_mib, mebibytes(process))
        self.durations.append(time.perf_counter() - started)
        assert process.returncode == 0
        return json.loads(process.stdout.read())


def move_files(team, bob, sender, size):
    """Upload and download a few new files of this size."""
    upload = Phase(team, sender)
    download = Phase(team, sender)
    source = Path(team.folder) / "build.bin"
    for _ in range(ROUNDS):
        source.write_bytes(os.urandom(size))
        sent = upload.run(team.alice, "send", "@bob", "The build.", "--attach", str(source))
        saved = download.run(bob, "file", "get", sent["files"][0]["file_id"], "--force")
        assert Path(saved["path"]).read_bytes() == source.read_bytes()
    return {"upload": upload, "download": download}


def measure_on(setup):
    """Memory is compared with that of the same commands on a file of 1 KiB."""
    with brigade(setup) as team:
        bob = team.member("bob")
        sender = Sender(team)
        small = move_files(team, bob, sender, 1024)
        usual = [sender.send() for _ in range(500)]
        relay_before = mebibytes(team.relay.process)
        large = move_files(team, bob, sender, FILE_BYTES)
        usual += [sender.send() for _ in range(500)]
    results = {"usual_sends": summary(usual)}
    for name, phase in large.items():
        sends = summary(phase.sends)
        results[name] = {
            "seconds": min(phase.durations),
            "relay_added_mib": phase.relay_mib - relay_before,
            "client_added_mib": phase.client_mib - small[name].client_mib,
            "sends": sends,
            "p99_ratio": sends["p99_ms"] / results["usual_sends"]["p99_ms"],
        }
    return results


def measure():
    return {setup: measure_on(setup) for setup in ("sqlite", "postgres")}
