"""What local/system does on Windows: locks, files, pipes, programs, shells and the hook channel."""

import json
import shlex
import subprocess
import sys
from urllib.parse import unquote

import pytest

from brigade_mcp.local.system.shells import for_bash_and_powershell, percent_encoded
from tests.support.processes import ROOT
from tests.windows.marks import UNDER_WINE
from tests.windows.wine import SCRIPTS, windows_path

pytestmark = UNDER_WINE

CHECKS = [
    "locks_exclude_and_share_and_leave_the_file_readable",
    "a_killed_holder_frees_its_lock",
    "a_killed_launcher_takes_its_command_along",
    "a_file_is_replaced_once_its_reader_lets_go",
    "a_post_fails_where_the_pipe_is_missing_stuck_closed_or_a_file",
    "a_server_keeps_listening_after_a_client_that_left_early",
    "a_program_in_the_current_folder_is_not_run",
    "the_users_path_keeps_its_variables_and_its_type",
    "an_organisations_policy_keeps_mail_out",
]


@pytest.mark.parametrize("check", CHECKS)
def test_that(zoe, tmp_path, check):
    zoe.ok(zoe.brigades_python, windows_path(SCRIPTS / "checks.py"), check, cwd=tmp_path)


def test_a_hook_finds_its_own_agents_server_through_the_launchers(zoe):
    server = [zoe.brigades_python, windows_path(ROOT / "tests/hook_channel/toy.py")]
    hook = [zoe.brigade, "hook", "toy", "ping"]
    printed = zoe.ok(zoe.agent, windows_path(SCRIPTS / "hooking_agent.py"), *server, *hook)
    assert json.loads(printed)["fields"] == ["event", "größe"]


def test_bash_and_powershell_read_a_command_alike(wine, tmp_path):
    folder = tmp_path / "Zoë O'Neil\u2019s ''$HOME & (x); `y` #1"
    folder.mkdir()
    (folder / "python").symlink_to(sys.executable)
    (folder / "show.py").write_text("import json, sys; print(json.dumps(sys.argv))")
    text = "~/line.sh | tr \"a\" 'é'\n$x"
    words = [str(folder / "python"), "-I", "-S", str(folder / "show.py"), percent_encoded(text)]

    line = for_bash_and_powershell(words)

    assert unquote(words[-1]) == text
    assert shlex.split(line) == words
    assert json.loads(subprocess.check_output(["bash", "-c", line])) == words[3:]
    assert json.loads(wine.powershell(line).stdout) == words[3:]
