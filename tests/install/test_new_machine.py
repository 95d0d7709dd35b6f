"""From an empty home folder on a machine of its own to a Claude Code that a teammate wakes."""

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.install.machines import bare_path, online_env, python_without_pip, run, succeed
from tests.support import claude as claude_support
from tests.support.processes import BRIGADE, ROOT, clean_env, missing, wait_for
from tests.support.team import Relay

pytestmark = [pytest.mark.install, pytest.mark.slow, pytest.mark.timeout(900)]

CLONE_NEWNET = 0x40000000


@pytest.fixture
def two_machines():
    """The names of two network namespaces, joined by one link and to nothing else."""
    relay = f"brigade-{os.getpid()}-operator"
    newcomer = f"brigade-{os.getpid()}-newcomer"
    steps = [
        f"netns add {relay}",
        f"netns add {newcomer}",
        f"-n {relay} link add wire type veth peer name wire netns {newcomer}",
        f"-n {relay} addr add 192.0.2.1/24 dev wire",
        f"-n {newcomer} addr add 192.0.2.2/24 dev wire",
    ]
    for namespace in (relay, newcomer):
        steps += [f"-n {namespace} link set wire up", f"-n {namespace} link set lo up"]
    try:
        try:
            for step in steps:
                subprocess.run(["ip", *step.split()], check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            missing("network namespaces cannot be made here: that takes root and iproute2")
        yield relay, newcomer
    finally:
        for namespace in (relay, newcomer):
            with suppress(OSError):
                subprocess.run(["ip", "netns", "delete", namespace], capture_output=True)


@contextmanager
def inside(namespace):
    """Put this thread in a namespace, with the sockets that it opens and the programs it starts."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as outer, open(f"/var/run/netns/{namespace}") as inner:
        assert libc.setns(inner.fileno(), CLONE_NEWNET) == 0
        try:
            yield
        finally:
            assert libc.setns(outer.fileno(), CLONE_NEWNET) == 0


@pytest.fixture
def wheelhouse(tmp_path):
    """A folder of the pinned wheels, which stands in for the package index."""
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    folder = tmp_path / "wheelhouse"
    env = online_env(tmp_path / "downloader")
    download = ["-m", "pip", "download", "--dest", folder, "-c", ROOT / "constraints.txt"]
    succeed(env, sys.executable, "-m", "venv", tmp_path / "pip")
    succeed(env, tmp_path / "pip" / "bin" / "python", *download, *requirements)
    return folder


def test_one_line_takes_a_new_machine_to_a_session_that_a_teammate_wakes(
    two_machines, wheelhouse, tmp_path, closing, monkeypatch
):
    program = os.environ.get("BRIGADE_TEST_CLAUDE") or missing("no private copy of Claude Code")
    on_the_relays_machine = [shutil.which("ip"), "netns", "exec", two_machines[0]]
    alice = clean_env(tmp_path / "alice")
    relay = closing(Relay(alice, prefix=on_the_relays_machine, host="0.0.0.0").launch())
    wait_for(lambda: '"started"' in relay.log.read_text(), 90)

    def as_alice(*arguments):
        finished = succeed(alice, *on_the_relays_machine, *BRIGADE, *arguments, "--json")
        return json.loads(finished.stdout)

    line = as_alice("invite", "bob")["command"]
    home = tmp_path / "bob's home"
    home.mkdir()
    python = python_without_pip(tmp_path / "python")
    bob = {
        "HOME": str(home),
        "PATH": bare_path(tmp_path / "programs", python=python, claude=program),
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(wheelhouse),
    }
    assert run(bob, "python3", "-c", "import ensurepip").returncode == 1

    with inside(two_machines[1]):
        # Claude Code may run here as it may with only loopback: the one route ends at the relay.
        (route,) = subprocess.check_output(["ip", "route"], text=True).splitlines()
        assert route.startswith("192.0.2.0/24 dev wire")
        monkeypatch.setattr(claude_support, "claude_program", lambda: program)

        diverted = re.sub(r"sha256//\S{4}", "sha256//AAAA", line)
        assert run(bob, "sh", "-c", diverted).returncode != 0
        assert list(home.iterdir()) == []

        finished = succeed(bob, "sh", "-c", f"{line} --yes")
        assert "installing dependencies" in finished.stderr
        assert not any(home.glob(".cache/brigade/*/bin/pip*")), "the relay's pip was not needed"
        assert "A message went to https://192.0.2.1:" in finished.stdout
        assert "brigade " in succeed(bob, "bash", "-c", ". ~/.bashrc; brigade --version").stdout

        session = closing(claude_support.Claude(bob, plugin=None))

    def bob_is_online():
        return any(each["delivery"] != "terminal" for each in as_alice("sessions")["sessions"])

    wait_for(bob_is_online, 120, every=0.5)
    assert session.model.requests == []
    as_alice("send", "@bob", "Welcome aboard.")
    session.sees("Welcome aboard.", 90)

    session.close()
    with inside(two_machines[1]):
        succeed(bob, home / ".local" / "bin" / "brigade", "uninstall", "--yes")
    assert list(Path(home, ".cache", "brigade").iterdir()) == []
