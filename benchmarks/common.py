"""What the benchmarks share: a relay in each configuration, ntfy beside it, and statistics."""

import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
import psycopg

from tests.support import ntfy_program
from tests.support.postgres import Postgres
from tests.support.processes import BRIGADE, clean_env, free_port, stop, wait_for
from tests.support.team import UNLIMITED, Relay, Team, http

BODY_BYTES = 200


def body(number):
    return f"{number} ".ljust(BODY_BYTES, "x")


def summary(seconds):
    milliseconds = [each * 1000 for each in seconds]
    percentiles = statistics.quantiles(milliseconds, n=100, method="inclusive")
    return {"median_ms": statistics.median(milliseconds), "p99_ms": percentiles[98]}


def mebibytes(process):
    return psutil.Process(process.pid).memory_info().rss / 2**20


def cpu_seconds(process):
    times = psutil.Process(process.pid).cpu_times()
    return times.user + times.system


def query(database, sql):
    """The rows of a query, read straight from a SQLite file or from PostgreSQL."""
    is_postgres = str(database).startswith("postgresql")
    connect = psycopg.connect if is_postgres else sqlite3.connect
    with closing(connect(database)) as connection:
        return connection.execute(sql).fetchall()


def find_program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:{ntfy_program.PROGRAM.parent}")
    if not found:
        sys.exit(f"{name} is not installed")
    return found


@contextmanager
def brigade(setup="sqlite", *, program=BRIGADE, **more_flags):
    """A team on `sqlite`, `tls`, `postgres` or `postgres-2-nodes`.

    Only the rate, backlog and loop limits are raised.
    """
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        flags = {**UNLIMITED, **more_flags, "database": folder / "relay.db", "program": program}
        if setup == "tls":
            flags |= {"scheme": "https", "tls": "self-signed"}
        if setup.startswith("postgres"):
            postgres = stack.enter_context(closing(Postgres()))
            flags["database"] = postgres.new_database()
        team = stack.enter_context(closing(Team(folder, **flags)))
        team.nodes = [team.relay]
        if setup.endswith("2-nodes"):
            second = Relay(clean_env(folder / "node"), **flags).start()
            team.nodes.append(stack.enter_context(closing(second)))
        yield team


@dataclass
class Ntfy:
    """A running ntfy server."""

    process: subprocess.Popen
    port: int
    database: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def answers(self):
        with suppress(httpx.TransportError):
            return http().get(f"{self.url}/v1/health").is_success


@contextmanager
def ntfy():
    """It syncs each send, as Brigade does. Its rate limits are lifted, and it checks no token."""
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        command = [
            find_program("ntfy"),
            "serve",
            f"--listen-http=127.0.0.1:{port}",
            "--cache-file=c.db?_journal_mode=WAL&_sync=FULL",
            "--visitor-request-limit-exempt-hosts=127.0.0.1",
            "--visitor-subscription-limit=100000",
            "--log-level=error",
        ]
        env = {"HOME": folder}
        process = subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL)
        server = Ntfy(process=process, port=port, database=Path(folder) / "c.db")
        try:
            wait_for(server.answers)
            yield server
        finally:
            stop(process)
