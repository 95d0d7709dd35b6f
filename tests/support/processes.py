"""Running Brigade as its users do, in an environment built from nothing."""

import atexit
import itertools
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BRIGADE = [sys.executable, "-P", str(ROOT / "brigade_mcp" / "__main__.py")]

_FIRST_PORT = 20_000
_LAST_PORT = 32_000
_PORTS_IN_A_BLOCK = 300


def clean_env(home, **extra):
    """Nothing is inherited: no CLAUDE* or ANTHROPIC* variable, no real home or keyring."""
    Path(home).mkdir(parents=True, exist_ok=True)
    return {
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "BRIGADE_HOME": f"{home}/brigade",
        "BRIGADE_BRIDGE_DIR": f"{home}/bridge",
        "BRIGADE_VENV": sys.prefix,
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        **{name: str(value) for name, value in extra.items()},
    }


def run_brigade(env, *args, stdin="", cwd=None, timeout=60, program=BRIGADE):
    command = [*program, *map(str, args)]
    text = isinstance(stdin, str)
    cwd = cwd or env["HOME"]
    return subprocess.run(
        command, env=env, cwd=cwd, input=stdin, capture_output=True, text=text, timeout=timeout
    )


def wait_for(condition, seconds=30, every=0.02):
    """The condition's first true value. The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if value:
            return value
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(every)


def _own_ports():
    """Ports below those that the system hands out, in a block that no other test process uses.

    A port that the system chose could be taken by some outgoing connection before a relay binds it,
    or while a test has the relay down.
    """
    for first in range(_FIRST_PORT, _LAST_PORT, _PORTS_IN_A_BLOCK):
        try:
            claim = socket.create_server(("127.0.0.1", first))
        except OSError:
            continue
        atexit.register(claim.close)
        yield from itertools.cycle(range(first + 1, first + _PORTS_IN_A_BLOCK))


_ports = _own_ports()
_taking_a_port = threading.Lock()


def free_port():
    with _taking_a_port:
        for port in itertools.islice(_ports, _PORTS_IN_A_BLOCK):
            with suppress(OSError), socket.create_server(("127.0.0.1", port)):
                return port
    raise AssertionError("no port is free")


def stop(process, seconds=10):
    process.terminate()
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def missing(reason):
    """Skip for want of a program. In CI that is a failure."""
    import pytest

    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
