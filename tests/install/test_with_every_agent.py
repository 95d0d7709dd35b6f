"""Setup, doctor and uninstall, on a machine that has all five coding agents."""

from pathlib import Path

import pytest

from tests.install.machines import home_of, newcomer, user_files
from tests.support.claude import claude_program, require_only_loopback
from tests.support.packages import ONLY_FOR_SLOW_TESTS
from tests.support.processes import missing

pytestmark = [pytest.mark.host, pytest.mark.slow, pytest.mark.timeout(600)]

USERS_FILES = {
    ".codex/config.toml": '# Mine.\nmodel = "mine"\n',
    ".config/opencode/tui.jsonc": '{\n  // Mine.\n  "theme": "mine"\n}\n',
    ".copilot/settings.json": '{\n  // Mine.\n  "beep": true\n}\n',
    ".gemini/settings.json": '{\n  // Mine.\n  "ui": { "theme": "mine" }\n}\n',
}


def files_outside_claude_code(person):
    """Claude Code's own commands leave caches and backups."""
    files = user_files(person)
    return {
        path: files[path]
        for path in files
        if "claude" not in str(path.relative_to(home_of(person)))
    }


def test_one_setup_connects_all_five_and_one_uninstall_undoes_it(team):
    require_only_loopback()
    person = newcomer(team, "bob", claude=claude_program())
    for package in ONLY_FOR_SLOW_TESTS:
        program = package.program() or missing(f"no private copy of {package.name}")
        (Path(person.env["PATH"]) / package.name).symlink_to(program)
    for name, text in USERS_FILES.items():
        (home_of(person) / name).parent.mkdir(parents=True)
        (home_of(person) / name).write_text(text)
    before = files_outside_claude_code(person)

    output = person.ok("setup", team.alice.json("invite", "bob")["invite"], "--yes", timeout=300)

    assert "Left to do" not in output
    assert output.count("Install the skills") == 1
    for name in USERS_FILES:
        assert "Mine." in (home_of(person) / name).read_text()
    checks = {check["name"]: check["status"] for check in person.json("doctor")["checks"]}
    for name in ("plugin", "codex", "opencode", "copilot", "gemini"):
        assert checks[name] == "ok", name
    assert "Done." not in person.ok("setup", "--yes", timeout=300)

    person.ok("uninstall", "--yes", timeout=300)

    after = files_outside_claude_code(person)
    assert after.keys() == before.keys()
    for path, content in before.items():
        assert after[path].rstrip() == content.rstrip()  # Codex's file can keep an empty line.
