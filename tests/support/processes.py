"""Running Brigade as its users do, in an environment built from nothing."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BRIGADE = [sys.executable, "-P", str(ROOT / "brigade_mcp" / "__main__.py")]


def clean_env(home, **extra):
    """Nothing is inherited: no CLAUDE* or ANTHROPIC* variable, no real home folder, no real keyring."""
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


def run_brigade(env, *args, stdin="", cwd=None, timeout=60):
    command = [*BRIGADE, *map(str, args)]
    text = isinstance(stdin, str)
    cwd = cwd or env["HOME"]
    return subprocess.run(
        command, env=env, cwd=cwd, input=stdin, capture_output=True, text=text, timeout=timeout
    )


def wait_for(condition, seconds=30, every=0.02):
    """The condition's first true value. The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(every)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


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
