"""The invite's message, and the line in it. The launcher here uses the tests' environment."""

import base64
import io
import re
import subprocess
import zipfile

import pytest

from brigade_mcp import __version__
from brigade_mcp.install.downloads import installer_script
from brigade_mcp.install.release import Release
from brigade_mcp.wire.errors import InvalidInput
from tests.install.machines import home_of, installed_command, newcomer, run, succeed, user_files
from tests.support.claude import copy_plugin
from tests.support.processes import ROOT, free_port, missing
from tests.support.proxies import Nginx
from tests.support.releases import FIRST_RELEASE, check_out
from tests.support.team import http


def test_the_line_installs_and_joins_and_with_no_terminal_changes_nothing_else(acme, name):
    invited = acme.alice.json("invite", name)
    assert invited["command"].endswith(f" {invited['invite']}")
    assert invited["command"] in invited["message"].splitlines()
    assert "acme" in invited["message"]

    # A proxy cannot reach this machine's loopback, so the line must go round it.
    bob = newcomer(acme, name, https_proxy=f"http://127.0.0.1:{free_port()}")
    told = succeed(bob.env, "sh", "-c", invited["command"]).stdout

    assert f"as {name} (member)" in told
    assert "and back in" in told
    assert "Left to do:\n  - Put `brigade` on your PATH\n  - Install Claude Code" in told
    assert user_files(bob) == {}
    installed = bob.home / "program" / "current" / "bin" / "brigade"
    assert succeed(bob.env, installed, "--version").stdout == f"brigade {__version__}\n"


def test_a_wrong_fingerprint_stops_the_line_before_anything_runs(acme, name):
    command = acme.alice.json("invite", name)["command"]
    other_key = base64.b64encode(bytes(32)).decode()
    diverted = re.sub(r"sha256//[\w+/=]+", f"sha256//{other_key}", command)
    bob = newcomer(acme, name)

    finished = run(bob.env, "sh", "-c", diverted)

    assert finished.returncode != 0
    assert "pinned public key" in finished.stderr
    assert list(home_of(bob).iterdir()) == []
    assert name in acme.alice.ok("invite", "--list")


def test_a_script_still_gets_the_bare_invite_from_standard_output(acme, name):
    finished = acme.alice.run("invite", name)
    assert re.fullmatch(r"brigade1_[a-z2-7]+\n", finished.stdout)
    assert "curl" in finished.stderr


@pytest.mark.slow
@pytest.mark.parametrize("target", ["http://relays", "http://relays/"], ids=["kept", "stripped"])
def test_the_line_works_with_an_authority_behind_a_path(start_team, closing, tmp_path, target):
    certificate = tmp_path / "certificate.pem"
    key = tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost"
    names = ["-addext", "subjectAltName=DNS:localhost"]
    files = ["-out", certificate, "-keyout", key]
    subprocess.run(["openssl", *request.split(), *names, *files], check=True, capture_output=True)
    port = free_port()
    team = start_team(public_url=f"https://localhost:{port}/tools/brigade")
    site = f"ssl_certificate {certificate}; ssl_certificate_key {key}; "
    site += f"location /tools/brigade/ {{ proxy_pass {target}; }}"
    closing(Nginx(tmp_path, [team.relay.flags["port"]], site, port=port, listen="ssl"))
    command = team.alice.json("invite", "bob")["command"]
    bob = newcomer(team, "bob")

    assert "--insecure" not in command
    assert "certificate" in run(bob.env, "sh", "-c", command).stderr
    assert list(home_of(bob).iterdir()) == []

    trusting = bob.env | {"SSL_CERT_FILE": str(certificate), "CURL_CA_BUNDLE": str(certificate)}
    assert "and back in" in succeed(trusting, "sh", "-c", f"{command} --yes").stdout
    assert installed_command(bob).exists()


def test_no_code_is_offered_over_plain_http_beyond_this_machine(start_team):
    team = start_team(public_url="http://relay.invalid:8787")
    invited = team.alice.json("invite", "bob")
    assert invited["command"] == f"bin/brigade setup --allow-http {invited['invite']}"


@pytest.mark.slow
def test_an_invite_to_a_first_release_relay_gives_the_way_from_a_clone(start_team, tmp_path):
    team = start_team(program=check_out(FIRST_RELEASE, tmp_path / "first"))
    finished = run(team.alice.env, ROOT / "bin" / "brigade", "invite", "bob")
    assert f"bin/brigade setup {finished.stdout}" in finished.stderr
    assert "too old" in finished.stderr


def test_a_relay_serves_the_files_that_it_started_with_and_no_stray_ones(start_team, tmp_path):
    clone = copy_plugin(tmp_path / "clone")
    for stray in ("brigade_mcp/key.pem", "brigade_mcp/.env", "hooks/relay.db", "notes.md"):
        (clone / stray).write_text("private")
    team = start_team(program=[clone / "bin" / "brigade"])
    (clone / "skills" / "ask" / "SKILL.md").write_text("pulled later")

    served = Release.from_zip(http().get(f"{team.relay.url}/release.zip").content).files

    assert b"private" not in served.values()
    assert served["skills/ask/SKILL.md"] == (ROOT / "skills" / "ask" / "SKILL.md").read_bytes()


def test_a_release_holds_every_file_of_the_package_and_the_plugin():
    parts = [".claude-plugin", "agents", "bin", "brigade_mcp", "hooks", "skills"]
    listed = subprocess.run(["git", "-C", ROOT, "ls-files", *parts], capture_output=True, text=True)
    if listed.returncode:
        missing("this is no git clone")
    assert set(listed.stdout.splitlines()) <= set(Release.running().files)


def test_a_download_that_is_cut_short_runs_nothing(acme, name):
    script = installer_script(Release.running()).decode()
    bob = newcomer(acme, name)
    for length in (200, len(script) // 2, len(script) - 30, len(script) - 3):
        run(bob.env, "python3", "-I", "-", "--yes", stdin=script[:length])
        assert list(home_of(bob).iterdir()) == []


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"../outside.py": b""}, "leads out"),
        ({"/outside.py": b""}, "leads out"),
        ({".claude-plugin/plugin.json": b'{"version": "../1"}'}, "version is malformed"),
        ({".claude-plugin/plugin.json": b"[]"}, "no release"),
    ],
)
def test_an_archive_that_is_no_release_is_refused(changes, cause):
    with pytest.raises(InvalidInput, match=cause):
        Release.from_zip(zipped({**Release.running().files, **changes}))


def test_a_sign_in_page_in_place_of_the_archive_is_refused():
    with pytest.raises(InvalidInput, match="Nothing was changed"):
        Release.from_zip(b"<html>Sign in</html>")
