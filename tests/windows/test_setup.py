"""The invite's line for Windows, and setup, upgrade and uninstall there."""

import json
import re
import shlex

from brigade_mcp import __version__
from tests.install.machines import clone_of_version
from tests.support.processes import wait_for
from tests.windows.host import WindowsHost
from tests.windows.marks import UNDER_WINE
from tests.windows.wine import windows_path

pytestmark = UNDER_WINE

OTHER_AGENTS_SETTINGS = (".codex/config.toml", ".copilot/mcp-config.json", ".gemini/settings.json")
READ_PATH = (
    "import json, winreg;"
    "key = winreg.OpenKey(winreg.HKEY_CURRENT_USER, 'Environment');"
    "print(json.dumps(winreg.QueryValueEx(key, 'Path')[0].split(';')))"
)


def stored_path(wine):
    return json.loads(wine.ok(wine.python, "-c", READ_PATH))


def test_the_line_installs_and_joins_over_pinned_tls(zoe, setup_output):
    assert "as zoe (member)" in setup_output
    assert f"is installed in {zoe.windows_home}\\program" in setup_output
    assert re.search(r"A message went to https://\S+ and back", setup_output)
    assert zoe.ok(zoe.brigade, "--version") == f"brigade {__version__}\n"
    assert stored_path(zoe) == [rf"{zoe.windows_home}\program\current\bin"]
    calls = (zoe.drive / "claude.log").read_bytes()
    assert re.search(rb"plugin marketplace add .*\\program\\current", calls)


def test_a_wrong_fingerprint_stops_the_line_before_anything_runs(wine, acme):
    line = acme.alice.json("invite", "yan")["windows_command"]
    diverted, count = re.subn("'[0-9a-f]{64}'", f"'{'0' * 64}'", line)
    assert count == 1

    finished = wine.powershell(diverted, env={"BRIGADE_HOME": r"C:\yan"})

    assert finished.returncode == 1
    assert finished.stderr.strip() == "Wrong certificate"
    assert not (wine.drive / "yan").exists()
    assert "yan" in acme.alice.ok("invite", "--list")


def test_the_token_is_in_the_keyring_and_in_no_file(zoe):
    (team,) = json.loads((zoe.home / "settings.json").read_bytes())["teams"]
    assert team["token"]["kept_in"] == "keyring"
    assert not (zoe.home / "tokens").exists()
    listed = "import win32cred; print([each['UserName'] for each in win32cred.CredEnumerate()])"
    assert team["token"]["slot"] in zoe.ok(zoe.brigades_python, "-c", listed)


def test_without_the_keyring_the_token_is_private_and_doctor_sees_if_it_is_not(zoe, acme):
    # Wine keeps a file's ACL as its mode, in which "others" are all other users.
    home = zoe.drive / "open to all"
    home.mkdir()
    home.chmod(0o755)
    env = {"BRIGADE_HOME": r"C:\open to all", "BRIGADE_KEYRING": "off"}
    zoe.ok(zoe.brigade, "join", acme.alice.json("invite", "xia")["invite"], env=env)

    (token,) = home.glob("tokens/[!.]*")
    for path in (token, token.parent, home / "settings.json"):
        assert path.stat().st_mode & 0o007 == 0, path
    assert "Others can read it" not in zoe.run(zoe.brigade, "doctor", env=env).stdout
    token.chmod(0o644)
    assert "Others can read it. Run `icacls" in zoe.run(zoe.brigade, "doctor", env=env).stdout


def test_the_status_line_that_setup_wrote_shows_the_session(zoe, closing):
    settings = json.loads((zoe.profile / ".claude" / "settings.json").read_bytes())
    command = shlex.split(settings["statusLine"]["command"])
    host = closing(WindowsHost(zoe))
    host.prompt()
    facts = json.dumps({"session_id": host.conversation})

    wait_for(lambda: re.match(r"acme · \d+ online", zoe.ok(*command, stdin=facts)), 120)


def test_an_upgrade_leaves_an_open_session_alone_and_uninstall_undoes_setup(
    zoe, acme, closing, tmp_path
):
    home = r"C:\second home"
    env = {"BRIGADE_HOME": home, "CLAUDE_CONFIG_DIR": r"C:\second claude"}
    # Setup also finds these, which do nothing.
    (zoe.drive / "agents").mkdir()
    for agent in ("codex", "copilot", "gemini", "opencode"):
        (zoe.drive / "agents" / f"{agent}.cmd").write_text("@exit /b 0\r\n")
    env["WINEPATH"] = r"C:\agents"
    brigade = rf"{home}\program\current\bin\brigade.exe"
    settings = zoe.drive / "second claude" / "settings.json"
    settings.parent.mkdir()
    own = '{"statusLine": {"type": "command", "command": "echo \\"it\'s é & $x\\""}}\r\n'.encode()
    settings.write_bytes(own)
    path_before = stored_path(zoe)
    zoe.ok(zoe.brigade, "setup", "--yes", acme.alice.json("invite", "wim")["invite"], env=env)
    assert stored_path(zoe) == [*path_before, rf"{home}\program\current\bin"]
    assert b"--after-encoded" in settings.read_bytes()
    for name in OTHER_AGENTS_SETTINGS:
        assert b"second home" in (zoe.profile / name).read_bytes()
    host = closing(WindowsHost(zoe, home=home, **env))

    newer = windows_path(clone_of_version("99.0.0", tmp_path / "newer") / "bin" / "brigade")
    zoe.ok(zoe.python, newer, "upgrade", "--local", env=env)

    assert zoe.ok(brigade, "--version", env=env) == "brigade 99.0.0\n"
    acme.alice.ok("send", host.id, "After the upgrade")
    assert "After the upgrade" in host.take()

    told = zoe.ok(brigade, "uninstall", "--yes", env=env)

    assert stored_path(zoe) == path_before
    assert settings.read_bytes() == own
    assert not any((zoe.profile / name).exists() for name in OTHER_AGENTS_SETTINGS)
    assert not list((zoe.drive / "second home").rglob("brigade.exe"))
    assert rf"{home}\program\releases\{__version__}-" in told
    acme.alice.ok("send", host.id, "After the uninstall")
    assert "After the uninstall" in host.take()
