"""Checks on other processes."""

import subprocess
import sys

from brigade_mcp.local.system.processes import command_line, is_running
from tests.support.processes import ROOT, wait_for


def test_a_process_is_running_until_it_exits_even_if_nobody_has_reaped_it(env):
    command = [sys.executable, "-c", "print(flush=True); input()", "two words", "", "é"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=env, **pipes) as process:
        process.stdout.readline()
        assert is_running(process.pid)
        assert command_line(process.pid)[1:] == command[1:]
        process.kill()
        wait_for(lambda: not is_running(process.pid))
    assert command_line(process.pid) == []


def test_a_number_that_is_no_process_id_is_not_running():
    assert not any(map(is_running, (0, -1, 2**80)))


def test_a_child_notices_that_its_parent_has_gone(env):
    child = (
        "import time\n"
        "from brigade_mcp.local.system.processes import Parent\n"
        "parent = Parent()\n"
        "print(parent.pid, parent.is_gone, flush=True)\n"
        "while not parent.is_gone: time.sleep(0.01)\n"
        "print('gone')"
    )
    launch = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]])"
    command = [sys.executable, "-c", launch, child]
    with subprocess.Popen(command, env=env, cwd=ROOT, stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout.readline() == f"{parent.pid} False\n"
        parent.kill()
        assert parent.stdout.readline() == "gone\n"
