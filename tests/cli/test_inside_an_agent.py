"""A model's shell is no way round its user's controls, nor round the question before a share."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.git import Repository

IN_AGENT = {"CLAUDECODE": "1"}


def test_a_model_cannot_attach_a_file(shared, cli):
    owner = shared.member("owner")
    (Path(owner.env["HOME"]) / "private.txt").write_text("private")
    refusal = cli.fails(owner, "send", "@alice", "Here.", "--attach", "private.txt", env=IN_AGENT)
    assert "TeamShareFile" in refusal
    refusal = cli.fails(owner, "task", "add", "Read it", "--attach", "private.txt", env=IN_AGENT)
    assert "TeamShareFile" in refusal
    assert cli.ok(owner, "history") == "No messages.\n"


def send_every_kind(cli, author, *, to, word):
    """Put a word into each kind of text that a member can choose, and return the receipts."""
    (Path(author.env["HOME"]) / f"{word}.txt").write_text(word)
    attach = ("--attach", f"{word}.txt")
    name = author.api("GET", "/v1/me")["member"]
    cli.ok(author, "member", "alias", name, f"{word}@example.com")
    cli.ok(author, "channel", "join", word)
    return [
        cli.json(author, "send", to, f"A striped {word}", *attach),
        cli.json(author, "send", "#general", f"A striped {word}", *attach),
        cli.json(author, "send", f"#{word}", f"A striped {word}", *attach),
        cli.json(author, "send", "#general", f"A pinned {word}", "--pin", "1h"),
    ]


@pytest.mark.parametrize(
    ("control", "word"), [("hold", "zebra"), ("refuse", "okapi"), ("mute", "tapir")]
)
def test_no_command_shows_a_model_what_its_user_keeps_out(shared, cli, tmp_path, control, word):
    guarded = shared.member(f"guarded-{control}")
    unguarded = shared.member(f"open-{control}")
    author = shared.member(f"author-{control}")
    if control == "mute":
        cli.ok(guarded, "mute", "author-mute")
    else:
        cli.ok(guarded, "inbound", control)
    sent = send_every_kind(cli, author, to=f"@guarded-{control},@open-{control}", word=word)
    task = cli.json(author, "task", "add", f"Feed the {word}", word, "--to", f"repo:{word}")
    checkout = Repository.create(tmp_path / "zoo").root
    cli.ok(author, "claim", f"{word}.py", "--reason", word, cwd=checkout)

    commands = [
        ["task", "list"],
        ["task", "show", task["task_id"]],
        ["claim", "--all"],
        ["inbox"],
        ["pins"],
        ["channel", "list"],
        ["member", "list"],
        ["history"],
        ["history", "--channel", "general"],
        ["history", "--search", "striped"],
        *(["history", each["message_id"]] for each in sent),
        ["file", "get", sent[0]["files"][0]["file_id"]],
    ]
    for command in commands:
        # The JSON holds every field that the text is made from.
        assert word in cli.ok(unguarded, *command, "--json", env=IN_AGENT), command
        done = cli.run(guarded, *command, "--json", env=IN_AGENT)
        assert "unexpected" not in done.stderr
        assert word not in done.stdout + done.stderr, command


def test_naming_the_team_does_not_get_a_model_round_project_off(shared, cli):
    user = shared.joined("guarded")
    team = json.loads((user.home / "settings.json").read_text())["teams"][0]["team"]
    cli.ok(user, "project", "off")
    commands = [
        ["inbox"],
        ["pins"],
        ["watch"],
        ["channel", "list"],
        ["history", "--search", "anything"],
        ["file", "get", "file_0000000000000000"],
        ["send", "@alice", "Hello."],
        ["task", "list"],
        ["task", "add", "A title"],
        ["claim"],
    ]
    for command in commands:
        assert "kept out" in cli.fails(user, *command, env=IN_AGENT)
        assert "kept out" in cli.fails(user, *command, "--team", team, env=IN_AGENT)
    cli.ok(user, "pins", "--team", team)


@pytest.mark.parametrize(
    "variable",
    ["CLAUDECODE", "CODEX_THREAD_ID", "OPENCODE", "COPILOT_AGENT_SESSION_ID", "GEMINI_CLI"],
)
def test_each_agents_variable_keeps_a_command_for_a_person(shared, cli, variable):
    assert "is for a person" in cli.fails(shared.alice, "release", env={variable: "1"})


def release_below(program, person, *, programs_env):
    """Run `brigade release` with the person's own variables, below a shell of this name."""
    clean = ["env", "-i", *(f"{name}={value}" for name, value in person.env.items())]
    command = [*program, "-c", '"$@"; exit $?', "-", *clean, *person.program, "release"]
    return subprocess.run(
        command,
        executable=shutil.which("sh"),
        env=programs_env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("program", ["/opt/claude", "codex", "bin/.opencode", "copilot", "gemini"])
def test_unsetting_the_variable_does_not_make_a_model_a_person(shared, program):
    done = release_below([program], shared.alice, programs_env=shared.alice.env)
    assert "is for a person" in done.stderr


def test_another_program_or_an_agent_with_other_homes_is_no_obstacle(shared, env):
    for program, programs_env in (("copilot-notes", shared.alice.env), ("copilot", env)):
        done = release_below([program], shared.alice, programs_env=programs_env)
        assert done.returncode == 0, done.stderr
