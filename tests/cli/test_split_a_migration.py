"""docs/split-a-migration.md, run as it is written. The test plays the part of Carol's model."""

import json
import re
import shlex
import subprocess
import threading
from concurrent.futures import Future
from pathlib import Path

import pytest

from brigade_mcp.local.repository_key import repository_key
from tests.support.git import Repository
from tests.support.processes import BRIGADE, ROOT, wait_for

PAGE = (ROOT / "docs" / "split-a-migration.md").read_text()
TRANSCRIPT = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
_PROMPT = re.compile(r"^(alice|bob|carol)(\$|>|'s model>) (.*)\n", re.MULTILINE)
_ID = re.compile(r"(?:task|msg)_[0-9a-f]{16,}")
_TIME = re.compile(r"(?:\d{4}-\d\d-\d\d|\w{3} \d\d \w{3}) \d\d:\d\d")


def steps():
    """Who does what, at which kind of prompt, and what the page says that they then see."""
    parts = _PROMPT.split(TRANSCRIPT)[1:]
    return [parts[start : start + 4] for start in range(0, len(parts), 4)]


class Clone:
    """One person's clone, with a shell and a session in it."""

    def __init__(self, person, origin, commands):
        home = Path(person.env["HOME"])
        (home / ".gitconfig").write_text("[user]\nname = Someone\nemail = someone@example.com\n")
        self.root = origin.clone(home / "shop").root
        self.person = person
        self.env = person.env | {"PATH": f"{commands}:{person.env['PATH']}"}
        self.host = None
        self._offer = None

    def open_session(self):
        self.host = self.person.host(cwd=self.root)
        self.host.prompt()

    def shell(self, line):
        done = subprocess.run(
            ["sh", "-c", f"exec 2>&1; {line}"],
            env=self.env,
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        return done.stdout

    def type_command(self, line):
        """Type /brigade:work. From then on a post starts a turn at once, as in a real host."""
        shown = self.host.work(line.removeprefix("/brigade:work"))["systemMessage"]
        self._offer = Future()
        threading.Thread(target=self._wake_for_offer, daemon=True).start()
        return shown

    def _wake_for_offer(self):
        post = self.host.inbox.next(seconds=None)
        while not self.host.show(post):
            post = self.host.inbox.next(seconds=None)
        self._offer.set_result(post)

    def call_tool(self, line):
        """Make a model's call, and return the lines that its user is shown."""
        tool, _, text = line.partition(" ")
        arguments = json.loads(text)
        if tool == "Edit":
            file = self.root / arguments["file_path"]
            return wait_for(lambda: self._notice_before_edit(file), every=0.2)
        if arguments["action"] == "take":
            assert arguments["task_id"] in self._offer.result(60)
        self.host.mcp.call(tool, **arguments)
        return self.host.hook("PostToolBatch")["systemMessage"]

    def _notice_before_edit(self, file):
        return self.host.before_tool("Edit", file_path=file).get("systemMessage")


def compare(expected, seen, ids):
    """Times may differ, `…` is any lines, and a new id on the page stands for the real one."""
    seen = "".join(f"{line.rstrip()}\n" for line in _TIME.sub("TIME", seen).splitlines())
    pattern = re.escape(_TIME.sub("TIME", expected)).replace(re.escape("…\n"), r"(?:.*\n)*?")
    on_page = _ID.findall(pattern)
    match = re.fullmatch(_ID.sub(lambda _: r"(\w+)", pattern), seen)
    assert match, f"The page has:\n{expected}\nThe output was:\n{seen}"
    for written, real in zip(on_page, match.groups(), strict=True):
        assert ids.setdefault(written, real) == real


@pytest.mark.slow
def test_three_people_split_one_migration(start_team, database, tmp_path):
    team = start_team(database=database)
    command = tmp_path / "bin" / "brigade"
    command.parent.mkdir()
    command.write_text(f'#!/bin/sh\nexec {shlex.join(BRIGADE)} "$@"\n')
    command.chmod(0o755)
    files = {"db/models.py": "", "db/migrations/0041_notes.sql": "", "api/invoices.py": ""}
    origin = Repository.origin(tmp_path / "shop.git", files)
    people = {"alice": team.alice, "bob": team.member("bob"), "carol": team.member("carol")}
    clones = {name: Clone(person, origin, command.parent) for name, person in people.items()}
    clones["bob"].open_session()
    clones["carol"].open_session()

    ids = {}
    for name, prompt, written, expected in steps():
        clone = clones[name]
        line = _ID.sub(lambda match: ids[match[0]], written)
        if prompt == "$":
            seen = clone.shell(line).replace(str(tmp_path), "/home")
        elif prompt == ">":
            seen = clone.type_command(line)
        else:
            seen = clone.call_tool(line)
        # A session may have other lines for its user too.
        compare(expected if prompt == "$" else f"…\n{expected}…\n", seen, ids)
        if "db/models.py" in line and prompt == "$":
            # A session looks for changes after each prompt.
            clone.host.prompt()

    assert len(team.alice.api("GET", "/v1/tasks", status="done")["tasks"]) == 3
    clones["bob"].host.prompt()
    shop = repository_key(origin.clone(tmp_path / "shop").root)
    wait_for(lambda: not team.alice.api("POST", "/v1/edits", repo_key=shop)["sets"])
