"""`brigade project share-edits`, and what `setup`, `doctor` and `uninstall` make of it."""

import json
import shutil
from pathlib import Path

import pytest

from brigade_mcp.local.settings import Settings
from tests.support.git import Repository
from tests.support.processes import ROOT, run_brigade
from tests.support.releases import FIRST_RELEASE, check_out

IN_AGENT = {"CLAUDECODE": "1"}


@pytest.fixture
def user(shared, tmp_path):
    """Someone whose home folder was written by the first release."""
    person = shared.stranger(tmp_path.name)
    shutil.copytree(ROOT / "tests" / "formats" / "v1" / "home", person.home)
    return person


@pytest.fixture
def shop(tmp_path):
    repository = Repository.create(tmp_path / "work" / "shop")
    repository.commit({"src/app.py": "", ".gitignore": "*.log\n"})
    return repository


def switch(cli, person, choice, folder):
    return cli.ok(person, "project", "share-edits", choice, "--dir", folder)


def shares(cli, person, folder):
    return cli.json(person, "project", "share-edits", "--dir", folder)["share_edits"]


def settings_of(person):
    return json.loads((person.home / "settings.json").read_text())


def test_it_is_off_in_old_settings_and_turning_it_on_keeps_all_else(cli, user, shop):
    before = settings_of(user)
    assert "Sharing edits is off (the default)." in cli.ok(user, "project", cwd=shop.root)

    assert "No file's content is sent" in switch(cli, user, "on", shop.root)
    assert shares(cli, user, shop.root / "src")
    assert not shares(cli, user, shop.root.parent)
    rule = {"share_edits": {str(shop.root): True}}
    assert Settings(**settings_of(user)) == Settings(**before | rule)


@pytest.mark.slow
def test_the_first_release_opens_settings_with_a_rule_and_keeps_it(cli, user, shop, tmp_path):
    switch(cli, user, "on", shop.root)
    old = check_out(FIRST_RELEASE, tmp_path / "old")
    assert run_brigade(user.env, "project", "off", program=old).returncode == 0
    assert settings_of(user)["projects"][user.env["HOME"]] is None
    assert shares(cli, user, shop.root)


def test_the_nearest_rule_wins_and_off_everywhere_ends_every_other(cli, user, shop, tmp_path):
    cli.ok(user, "project", "share-edits", "on", "--everywhere")
    switch(cli, user, "off", shop.root)
    assert shares(cli, user, tmp_path)
    assert not shares(cli, user, shop.root)

    switch(cli, user, "reset", shop.root)
    assert shares(cli, user, shop.root)
    assert "It is on for a session that starts in" in switch(cli, user, "off", shop.root / "src")

    switch(cli, user, "on", shop.root)
    cli.ok(user, "project", "share-edits", "off", "--everywhere")
    assert not shares(cli, user, shop.root)


def test_a_linked_worktree_follows_its_repository_unless_it_has_a_rule(cli, user, shop, tmp_path):
    linked = shop.add_worktree(tmp_path / "trees" / "fix", "fix").root
    switch(cli, user, "on", shop.root)
    assert shares(cli, user, linked)

    switch(cli, user, "off", shop.root)
    switch(cli, user, "on", linked.parent)
    assert not shares(cli, user, linked)
    switch(cli, user, "on", linked)
    assert shares(cli, user, linked)


def test_a_model_can_stop_the_sharing_and_cannot_start_it(cli, user):
    for choice in ("on", "reset"):
        assert "for a person" in cli.fails(user, "project", "share-edits", choice, env=IN_AGENT)
    assert not shares(cli, user, ".")
    switch(cli, user, "on", ".")
    cli.ok(user, "project", "share-edits", "off", env=IN_AGENT)
    assert not shares(cli, user, ".")


def test_a_rule_that_is_not_true_or_false_is_refused_and_never_taken_for_on(cli, user):
    assert "on, off or reset" in cli.fails(user, "project", "share-edits", "yes")
    spoilt = settings_of(user) | {"share_edits": {"~": "off"}}
    (user.home / "settings.json").write_text(json.dumps(spoilt))
    assert "share_edits" in cli.fails(user, "project", "share-edits")


def test_doctor_says_how_many_paths_a_session_here_would_share(shared, cli, shop):
    def report():
        return cli.run(bob, "doctor", cwd=shop.root).stdout

    bob = shared.member("bob")
    shop.write({"src/app.py": "changed", "notes.txt": "", "build.log": ""})
    assert "`brigade project share-edits on` starts it" in report()
    switch(cli, bob, "on", shop.root)
    assert "shares 2 unmerged paths" in report()


@pytest.mark.slow
def test_setup_shares_only_with_its_own_flag_and_uninstall_ends_it(shared, cli):
    carol = shared.joined("carol")
    private = Path(carol.env["HOME"]) / "private"
    private.mkdir()
    setup = ("setup", "--yes", "--host", "none", "--skip", "path")
    carol.ok(*setup)
    assert not shares(cli, carol, ".")

    switch(cli, carol, "off", private)
    assert "No file's content is sent" in " ".join(carol.ok(*setup, "--share-edits").split())
    assert shares(cli, carol, ".")
    assert not shares(cli, carol, private)

    assert "Stop sharing which files you edit" in carol.ok("uninstall", "--yes")
    assert settings_of(carol)["share_edits"] == {str(private): False}
