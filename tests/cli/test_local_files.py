"""Settings that a person has edited, files that are damaged, and a home folder on NFS."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from brigade_mcp.local.settings import load_settings
from tests.support.checks import refused
from tests.support.processes import ROOT


@pytest.fixture
def alice(shared, tmp_path):
    """A copy of the admin's credentials, which a test may spoil."""
    person = shared.stranger(tmp_path.name)
    shutil.copytree(shared.alice.home / "tokens", person.home / "tokens")
    shutil.copy(shared.alice.home / "settings.json", person.home)
    return person


def write_rules(person, rules):
    file = person.home / "settings.json"
    settings = json.loads(file.read_text())
    file.write_text(json.dumps(settings | {"projects": rules}))


@pytest.mark.parametrize(
    "spelling",
    ["~/secret", "~/secret/", "{home}/secret/", "$HOME/secret", "{home}//a/../secret", "~/link"],
)
def test_a_folder_rule_is_understood_however_its_folder_is_spelled(alice, cli, spelling):
    home = Path(alice.env["HOME"])
    (home / "secret" / "below").mkdir(parents=True)
    (home / "link").symlink_to("secret")
    write_rules(alice, {spelling.format(home=home): None})
    assert cli.json(alice, "project", "--dir", "secret/below")["team"] is None
    assert cli.json(alice, "project")["team"] == "team"

    assert cli.json(alice, "project", "reset", "--dir", "secret")["team"] == "team"
    assert json.loads((alice.home / "settings.json").read_text())["projects"] == {}


def test_a_rule_may_name_its_team_and_keeping_out_wins_over_another_spelling(alice, cli):
    write_rules(alice, {"~": "Team"})
    assert cli.json(alice, "project")["rule"] == alice.env["HOME"]
    for rules in ({"~": "team", "~/": None}, {"~/": None, "~": "team"}):
        write_rules(alice, rules)
        assert "kept out" in cli.fails(alice, "sessions")


def nested(depth):
    return b'{"version": 1, "x": ' + b"[" * depth + b"]" * depth + b"}"


DAMAGED_SETTINGS = {
    "line 3 has a trailing comma": b'{\n"version": 1,\n"projects": {"/a": null,\n\n}\n}',
    "line 2 has a comment": b'{\n// mine\n"version": 1}',
    "line 2, column 1 is not JSON": b'{"version": 1\n"teams": []}',
    "line 2 is not UTF-8": b'{"version": 1,\n"caf\xe9": 1}',
    'the key "projects" appears twice': b'{"version": 1, "projects": {}, "projects": {}}',
    "'secret' must start with / or ~/": b'{"version": 1, "projects": {"secret": null}}',
    "projects./a": b'{"version": 1, "projects": {"/a": false}}',
    'no "version"': b"{}",
    "it is empty": b"",
    "nested more than 64": nested(2000),
    "more than 64 levels": nested(300),
    "too long": b'{"version": ' + b"1" * 5000 + b"}",
    "larger than 4 MiB": b" " * 5_000_000,
}


@pytest.mark.parametrize("cause", DAMAGED_SETTINGS)
def test_damaged_settings_are_left_alone_and_their_fault_is_named(alice, cli, cause):
    file = alice.home / "settings.json"
    file.write_bytes(DAMAGED_SETTINGS[cause])
    told = cli.fails(alice, "project", "off")
    assert cause in told
    assert str(file) in told
    assert file.read_bytes() == DAMAGED_SETTINGS[cause]


@pytest.mark.parametrize(
    "content", [b"brg_\xff\xfe", b"one\ntwo", b"x" * 100_000], ids=["binary", "lines", "huge"]
)
def test_a_damaged_token_file_is_named(alice, cli, content):
    (file,) = (alice.home / "tokens").iterdir()
    file.write_bytes(content)
    assert f"{file} is damaged" in cli.fails(alice, "sessions")


def test_files_that_a_windows_editor_saved_still_work(alice, cli):
    for file in (alice.home / "settings.json", *(alice.home / "tokens").iterdir()):
        file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert "alice" in cli.ok(alice, "member", "list")


def test_the_mcp_server_goes_on_through_damaged_files_and_recovers(alice):
    settings = alice.home / "settings.json"
    (token,) = (alice.home / "tokens").iterdir()
    good_settings = settings.read_bytes()
    good_token = token.read_bytes()
    settings.write_bytes(nested(2000))
    token.write_bytes(b"\xff\xfe")

    server = alice.mcp()
    with refused("invalid_input", "nested"):
        server.call("TeamListSessions")
    settings.write_bytes(good_settings)
    with refused("unauthenticated", "damaged"):
        server.call("TeamListSessions")
    token.write_bytes(good_token)
    assert server.call("TeamListSessions")["self"]["member"] == "alice"


# NFS turns each `flock` into a byte-range lock, which is what `lockf` takes on any disk.
EDIT_AS_ON_NFS = """
import fcntl, sys
from brigade_mcp.local.settings import edit_settings

fcntl.flock = fcntl.lockf
for number in range(50):
    with edit_settings() as settings:
        settings.used_invites.append(f"{sys.argv[1]}{number}")
"""


def test_two_processes_edit_the_settings_in_turn_under_the_lock_rules_of_nfs(env):
    command = [sys.executable, "-c", EDIT_AS_ON_NFS]
    writers = [subprocess.Popen([*command, prefix], env=env, cwd=ROOT) for prefix in "ab"]
    assert [writer.wait(120) for writer in writers] == [0, 0]
    assert len(set(load_settings().used_invites)) == 100
