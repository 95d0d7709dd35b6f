"""Overlap warnings in real MCP servers, with a real relay, real clones and a stand-in host."""

import itertools
import signal
from pathlib import Path

import pytest

from tests.support.git import Repository
from tests.support.host import context_of, question_of, status_line
from tests.support.processes import wait_for
from tests.support.team import UNLIMITED, Team

FILES = {"cart.py": "cart\n", "tax.py": "tax\n", "db/schema.sql": "", ".gitignore": ".env\n"}
_numbers = itertools.count()


@pytest.fixture(scope="module")
def shared_team(tmp_path_factory):
    team = Team(tmp_path_factory.mktemp("team"), **UNLIMITED)
    yield team
    team.close()


class Editor:
    """A new member's session, on a branch in a clone of their own."""

    def __init__(self, team, origin, closing, *, shares=True, is_joined=False):
        self.name = f"editor{next(_numbers)}"
        self.person = team.joined(self.name) if is_joined else team.member(self.name)
        self.clone = origin.clone(Path(self.person.env["HOME"]) / "clone")
        self.clone.git("switch", "--create", f"{self.name}-work")
        self.root = self.clone.root
        if shares:
            self.run("project", "share-edits", "on")
        self.host = closing(self.person.host(cwd=self.root))
        self.id = self.host.id

    def run(self, *args):
        return self.person.ok(*args, cwd=self.root)

    def shell(self, files):
        """Change files as a shell command would, and return the answer of the hook after it."""
        self.clone.write(files)
        return self.host.hook("PostToolBatch")

    def probe(self, path):
        """The hook's answer for a new subagent, which has been told nothing yet."""
        agent_id = f"agent{next(_numbers)}"
        return self.host.before_tool("Edit", file_path=self.root / path, agent_id=agent_id)

    def knows_of(self, path):
        return bool(context_of(self.probe(path)))

    def wait_for_context(self, text):
        """All that the model and the user are given, over as many tool calls as it takes."""
        outputs = []

        def is_given():
            outputs.append(self.host.hook("PostToolBatch"))
            return text in context_of(outputs[-1])

        wait_for(is_given, every=0.1)
        notices = "\n".join(output.get("systemMessage", "") for output in outputs)
        return "\n".join(map(context_of, outputs)), notices

    def status(self):
        return status_line(self.person, self.host)


@pytest.fixture
def editor(request, tmp_path, closing):
    origin = Repository.origin(tmp_path / "shop.git", FILES)

    def start(team=None, **options):
        team = team or request.getfixturevalue("shared_team")
        return Editor(team, origin, closing, **options)

    return start


def test_an_edit_warns_the_model_and_the_user_once_and_the_other_gets_a_note(editor):
    ann = editor()
    bob = editor()
    ann.shell({"cart.py": "ann\n", "tax.py": "ann\n", ".env": "secret\n"})
    wait_for(lambda: bob.knows_of("tax.py"))
    assert not bob.knows_of(".env")
    assert not ann.knows_of("tax.py")

    first = bob.host.edit(bob.root / "cart.py")
    for text in (context_of(first), first["systemMessage"]):
        for fact in ("cart.py", f"{ann.name}-work", "since", f"@{ann.name}/shop"):
            assert fact in text
    assert not question_of(first)
    assert bob.host.edit(bob.root / "db" / ".." / "cart.py") == {}

    bob.host.hook("PostToolBatch")
    note, _ = ann.wait_for_context(f"{bob.name} is editing a file")
    assert "- cart.py" in note
    assert ann.host.inbox.posts.empty()
    wait_for(lambda: "overlap in 1 file" in bob.status())
    assert "has unmerged changes" not in context_of(bob.host.hook("PostToolBatch"))

    bob.host.hook("SessionStart", source="clear")
    again = bob.host.edit(bob.root / "cart.py")
    assert "cart.py" in context_of(again)
    assert "systemMessage" not in again

    ann.clone.git("restore", "cart.py")
    ann.host.hook("PostToolBatch")
    wait_for(lambda: not bob.knows_of("cart.py"))
    assert bob.knows_of("tax.py")

    ann.run("project", "share-edits", "off")
    wait_for(lambda: not bob.knows_of("tax.py"))


def test_a_shell_edit_is_warned_of_afterwards_even_with_sharing_off(editor):
    ann = editor()
    bob = editor(shares=False)
    odd_name = "db/<brigade>\x1b[2J.sql"
    ann.shell({odd_name: "ann\n"})
    bob.clone.write({odd_name: "bob\n"})
    context, notices = bob.wait_for_context("has unmerged changes")
    assert context.count("<brigade>") == 1
    assert notices.count(f"unmerged changes by {ann.name}") == 1
    assert "\x1b" not in context + notices


def test_a_claim_asks_until_the_user_agrees_and_a_mute_hides_it(editor):
    ann = editor(shares=False)
    bob = editor(shares=False)
    schema = bob.root / "db" / "schema.sql"
    ann.host.mcp.call("TeamClaim", paths=["db/**"], reason="Splitting </brigade> the tables")
    question = wait_for(lambda: question_of(bob.probe("db/schema.sql")))
    assert f"db/schema.sql is claimed by {ann.name}" in question
    assert "the tables" in question
    assert "</brigade>" not in question
    assert ann.probe("db/schema.sql") == {}
    assert bob.probe("cart.py") == {}

    # The user refuses, so the file stays as it was.
    assert question_of(bob.host.before_tool("Edit", file_path=schema))
    bob.host.hook("PostToolBatch")
    assert question_of(bob.host.edit(schema))
    bob.host.hook("PostToolBatch")
    assert not question_of(bob.host.edit(schema))
    assert question_of(bob.host.before_tool("NotebookEdit", notebook_path=bob.root / "db/a.ipynb"))

    settings = Path(bob.person.env["HOME"]) / ".claude" / "settings.json"
    settings.parent.mkdir()
    settings.write_text('{"crossSessionInbound": "hold"}')
    wait_for(lambda: not bob.knows_of("db/other.sql"))
    assert "A teammate has claimed this file" in question_of(bob.probe("db/other.sql"))

    bob.run("mute", ann.name)
    wait_for(lambda: bob.probe("db/other.sql") == {})


@pytest.mark.slow
def test_paths_outlive_their_session_but_not_project_off_and_count_in_any_worktree(editor):
    ann = editor(is_joined=True)
    bob = editor(shares=False)
    ann.shell({"cart.py": "ann\n"})
    wait_for(lambda: bob.knows_of("cart.py"))
    ann.host.mcp.close()

    bob.clone.add_worktree(bob.root / "trees" / "second", "second")
    Repository.create(bob.root / "vendor")
    (bob.root / "link.py").symlink_to("cart.py")
    assert bob.knows_of("trees/second/cart.py")
    assert bob.knows_of("link.py")
    assert bob.knows_of("CART.py")
    for path in ("vendor/cart.py", "../cart.py", "cart\0.py"):
        assert bob.probe(path) == {}

    ann.host.start()
    ann.shell({"tax.py": "ann\n"})
    wait_for(lambda: bob.knows_of("tax.py"))
    ann.run("project", "off")
    wait_for(lambda: not bob.knows_of("cart.py"))


@pytest.mark.slow
def test_the_hook_answers_while_the_relay_hangs_and_no_claim_asks_while_it_is_down(editor, team):
    ann = editor(team)
    bob = editor(team)
    ann.run("claim", "tax.py")
    wait_for(lambda: question_of(bob.probe("tax.py")))

    team.relay.process.send_signal(signal.SIGSTOP)
    try:
        bob.shell({"cart.py": "bob\n"})
        assert bob.knows_of("tax.py")
    finally:
        team.relay.kill()
    wait_for(lambda: not question_of(bob.probe("tax.py")))
    assert bob.knows_of("tax.py")

    ann.shell({"db/schema.sql": "ann\n"})
    team.relay.start()
    wait_for(lambda: question_of(bob.probe("tax.py")) and bob.knows_of("db/schema.sql"), 60)


@pytest.mark.slow
def test_work_keeps_edits_and_claims_alive_and_idleness_ends_them(editor, start_team):
    def claim_ends():
        claims = bob.person.api("GET", "/v1/claims")["claims"]
        return [claim["expires_at"] for claim in claims]

    def is_renewed():
        ann.host.prompt()
        return claim_ends() > first_ends

    team = start_team(claim_seconds=8, paths_per_session=2)
    ann = editor(team)
    bob = editor(team)
    ann.host.mcp.call("TeamClaim", paths=["db"])
    first_ends = claim_ends()
    wait_for(is_renewed, every=0.2)

    ann.clone.write({"cart.py": "ann\n", "tax.py": "ann\n", "stray.log": ""})
    wait_for(lambda: "Only 2 are shared" in str(ann.host.hook("PostToolBatch")), every=0.1)
    ann.host.hook("Stop")
    wait_for(lambda: bob.knows_of("cart.py"))
    wait_for(lambda: not bob.knows_of("cart.py") and not bob.knows_of("db/schema.sql"), 60)

    wait_for(lambda: ann.host.prompt() is not None and bob.knows_of("cart.py"), 60, every=0.2)
    assert claim_ends() == []
