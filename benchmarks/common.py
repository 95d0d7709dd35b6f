"""What the benchmarks share: a relay in each configuration, ntfy beside it, and statistics."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from tests.support.postgres import Postgres
from tests.support.processes import ROOT, clean_env, free_port, stop, wait_for
from tests.support.team import UNLIMITED, Relay, Team, http

BODY_BYTES = 200


def body(number):
    return f"{number} ".ljust(BODY_BYTES, "x")


def summary(seconds):
    milliseconds = [each * 1000 for each in seconds]
    return {
        "median_ms": statistics.median(milliseconds),
        "p99_ms": statistics.quantiles(milliseconds, n=100, method="inclusive")[98],
    }


def mebibytes(process):
    return psutil.Process(process.pid).memory_info().rss / 2**20


def cpu_seconds(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:{ROOT}/.cache/ntfy/bin") or sys.exit(
        f"{name} is not installed"
    )


@contextmanager
def brigade(setup="sqlite", database=None):
    """A team on `sqlite`, `tls`, `postgres` or `postgres-2-nodes`. Only rate, backlog and loop limits are raised."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        flags = {**UNLIMITED, "database": database or folder / "relay.db"}
        if setup == "tls":
            flags |= {"scheme": "https", "tls": "self-signed"}
        if setup.startswith("postgres"):
            flags["database"] = stack.enter_context(closing(Postgres())).new_database()
        team = stack.enter_context(closing(Team(folder, **flags)))
        team.nodes = [team.relay]
        if setup.endswith("2-nodes"):
            team.nodes.append(
                stack.enter_context(closing(Relay(clean_env(folder / "node"), **flags).start()))
            )
        yield team


@contextmanager
def ntfy():
    """Syncing each send, as Brigade does, with its rate limits lifted and no authentication."""
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        flags = {
            "listen-http": f"127.0.0.1:{port}",
            "cache-file": "c.db?_journal_mode=WAL&_sync=FULL",
            "visitor-request-limit-exempt-hosts": "127.0.0.1",
            "visitor-subscription-limit": "100000",
            "log-level": "error",
        }
        command = [
            program("ntfy"),
            "serve",
            *(f"--{name}={value}" for name, value in flags.items()),
        ]
        server = subprocess.Popen(
            command, cwd=folder, env={"HOME": folder}, stderr=subprocess.DEVNULL
        )
        server.port, server.url, server.database = (
            port,
            f"http://127.0.0.1:{port}",
            Path(folder) / "c.db",
        )

        def answers():
            with suppress(httpx.TransportError):
                return http().get(f"{server.url}/v1/health").is_success

        try:
            wait_for(answers)
            yield server
        finally:
            stop(server)
