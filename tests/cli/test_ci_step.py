"""The step of docs/ci.md, run as it is written, with a send-only token."""

import re
import shlex
import subprocess

import pytest

from brigade_mcp.wire.features import SHOWN
from tests.support.processes import BRIGADE, ROOT, clean_env

(STEP,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "ci.md").read_text(), re.DOTALL)
LOG = "FAILED test_totals\n" * 100_000


@pytest.fixture(scope="module")
def token(shared):
    return shared.alice.api("POST", "/v1/tokens", name="ci", send_only=True)["token"]


@pytest.fixture
def fail_build(shared, token, tmp_path):
    """A function that makes a checkout with one commit and a log, and runs the step there."""
    env = clean_env(tmp_path / "home", BRIGADE_URL=shared.relay.url, BRIGADE_TOKEN=token)
    command = tmp_path / "bin" / "brigade"
    command.parent.mkdir()
    command.write_text(f'#!/bin/sh\nexec {shlex.join(BRIGADE)} "$@"\n')
    command.chmod(0o755)
    env["PATH"] = f"{command.parent}:{env['PATH']}"
    checkout = tmp_path / "workspace"
    checkout.mkdir()

    def run(*words):
        done = subprocess.run(
            words, env=env, cwd=checkout, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stderr

    def fail(*, author, log):
        identity = ("-c", "user.name=Someone", "-c", f"user.email={author}")
        run("git", "init")
        run("git", "remote", "add", "origin", "git@git.example.com:acme/shop.git")
        run("git", *identity, "commit", "--allow-empty", "--message", "Break the totals")
        (checkout / "build.log").write_text(log)
        return run("sh", "-ec", STEP)

    return fail


def inbox(session):
    return session.api("GET", f"{session.path}/inbox", epoch=1, shows=SHOWN)["messages"]


def member_with_alias(shared, name):
    person = shared.member(name)
    person.api("POST", "/v1/aliases", member=name, alias=f"{name}@example.com")
    return person


def test_the_author_is_told_in_the_right_repository_and_can_fetch_the_log(shared, cli, fail_build):
    bob = member_with_alias(shared, "bob")
    in_shop = bob.api.session("checkout", repo="shop", shows=SHOWN)
    elsewhere = bob.api.session("latest", repo="blog", shows=SHOWN, prompted=True)

    fail_build(author="Bob@Example.com", log=LOG)

    (mail,) = inbox(in_shop)
    assert inbox(elsewhere) == []
    assert (mail["from_member"], mail["wake"]) == ("ci", True)
    assert mail["body"].startswith("The build of shop failed at commit ")
    with open(cli.json(bob, "file", "get", mail["files"][0]["file_id"])["path"]) as saved:
        assert saved.read() == LOG


@pytest.mark.slow
def test_a_log_with_a_secret_stays_behind_and_the_author_is_still_told(shared, fail_build):
    session = member_with_alias(shared, "carol").api.session(repo="shop", shows=SHOWN)

    errors = fail_build(author="carol@example.com", log="key: AKIA" + "A" * 16)

    (mail,) = inbox(session)
    assert mail["body"].endswith("The log could not be attached.")
    assert mail["files"] == []
    assert "AWS access key" in errors


@pytest.mark.slow
def test_an_unknown_authors_failure_is_posted_in_general(shared, cli, fail_build):
    fail_build(author="stranger@example.com", log="FAILED\n")

    (post,) = cli.json(shared.alice, "history", "--channel", "general")["messages"]
    assert post["body"].endswith("by stranger@example.com.")
    assert post["files"][0]["name"] == "build.log"
