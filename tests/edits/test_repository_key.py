"""Which folders are one repository."""

import re
import shutil

import pytest

from brigade_mcp.local.repository import locate, repository_and_branch
from brigade_mcp.local.repository_key import remote_address, repository_key, worktree_key
from tests.support.git import Repository

SHOP = "git@example.com:acme/shop.git"

FORMS = {
    "example.com/acme/shop": [
        SHOP,
        "example.com:acme/shop",
        "git@example.com:/acme/shop.git",
        "https://example.com/acme/shop",
        "https://www.Example.com:443/Acme/Shop.git/",
        "http://example.com/acme/sh%6Fp.git?ref=main",
        "ssh://git@ssh.example.com:443/acme/shop.git",
        "git+ssh://git@example.com/~/acme/shop.git",
        "git://example.com/acme/shop/.git",
        "https://example.com/scm/acme/shop.git",
    ],
    "dev.azure.com/acme/web/shop": [
        "https://acme@dev.azure.com/acme/web/_git/shop",
        "git@ssh.dev.azure.com:v3/acme/web/shop",
        "https://acme.visualstudio.com/DefaultCollection/web/_git/shop",
    ],
    "[::1]/shop": ["ssh://git@[::1]:2222/shop.git", "git@[::1]:shop.git"],
    None: ["/srv/git/shop.git", "../shop", "file:///srv/git/shop.git"],
}


def key(repository):
    return repository_key(repository.root)


def test_every_form_of_a_url_has_one_address():
    for address, urls in FORMS.items():
        assert {url: remote_address(url) for url in urls} == dict.fromkeys(urls, address)


@pytest.mark.parametrize(
    "credentials", ["hunter2", "bob:hunter2", "bob@corp.example:hunter2", "bob:hunter2#/?@hunter2"]
)
def test_the_credentials_in_a_url_are_in_neither_the_key_nor_the_name(tmp_path, credentials):
    url = f"https://{credentials}@example.com/acme/shop.git?token=hunter2"
    repository = Repository.create(tmp_path / "one", remote=url)
    assert key(repository) == key(Repository.create(tmp_path / "two", remote=SHOP))
    assert re.fullmatch("[0-9a-f]{32}", key(repository))
    assert repository_and_branch(repository.root) == ("shop", "main")


def test_two_repositories_of_one_name_differ_even_with_the_same_history(tmp_path):
    template = Repository.origin(tmp_path / "shop.git", {"a.py": "1"})
    keys = {key(template.clone(tmp_path / "plain/shop"))}
    urls = [SHOP, "git@example.com:rival/shop.git", "git@example.org:acme/shop.git"]
    for number, url in enumerate(urls):
        clone = template.clone(tmp_path / f"{number}/shop")
        clone.git("remote", "set-url", "origin", url)
        keys.add(key(clone))
    for number in range(2):
        alone = Repository.create(tmp_path / f"alone{number}/shop")
        keys.add(key(alone))
        alone.commit({"HEAD": str(number)})
        keys.add(key(alone))
    assert len(keys) == 8


@pytest.mark.parametrize("remote", [SHOP, None, "folder"])
def test_worktrees_and_clones_of_a_clone_are_one_repository(tmp_path, remote):
    if remote == "folder":
        first = Repository.origin(tmp_path / "shop.git", {"a.py": "1"}).clone(tmp_path / "first")
    else:
        first = Repository.create(tmp_path / "first", remote=remote)
        first.commit({"a.py": "1"})
    linked = first.add_worktree(tmp_path / "linked", "feature")
    second = first.clone(tmp_path / "another name")
    third = first.clone(tmp_path / "third")
    third.git("remote", "set-url", "origin", f"file://{tmp_path}/another%20name/.git")
    folders = (first, linked, second, third)
    assert len({key(each) for each in folders}) == 1
    assert len({worktree_key(each.root) for each in folders}) == 4


def test_a_fork_is_its_upstream_once_git_is_told_that_work_goes_there(tmp_path):
    shop = key(Repository.create(tmp_path / "shop", remote=SHOP))
    settings = {
        "brigade.remote": "upstream",
        "branch.main.remote": "upstream",
        "remote.upstream.gh-resolved": "base",
    }
    fork = Repository.create(tmp_path / "fork", remote="git@example.com:bob/shop.git")
    fork.git("remote", "add", "upstream", SHOP)
    for name, value in settings.items():
        assert key(fork) != shop
        fork.git("config", name, value)
        assert key(fork) == shop
        fork.git("config", "--unset", name)


def test_a_short_form_and_a_remote_of_another_name_are_understood(tmp_path):
    repository = Repository.create(tmp_path / "one")
    repository.git("remote", "add", "work", "ex:acme/shop")
    repository.git("config", "url.https://bob:hunter2@example.com/.insteadOf", "ex:")
    assert key(repository) == key(Repository.create(tmp_path / "two", remote=SHOP))


def test_an_alias_in_the_ssh_settings_is_spelt_out(tmp_path):
    if not shutil.which("ssh"):
        pytest.skip("ssh is not installed")
    Repository(tmp_path / "home").write({".ssh/config": "Host work\n  HostName example.com\n"})
    assert remote_address("work:acme/shop.git") == remote_address(SHOP)


def test_without_git_the_origin_still_gives_the_key(tmp_path, monkeypatch):
    repository = Repository.create(tmp_path / "shop", remote=SHOP)
    expected = key(repository)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert key(repository) == expected


def test_a_file_is_located_through_links_and_dots_in_its_own_worktree(tmp_path):
    shop = Repository.create(tmp_path / "shop")
    shop.commit({"src/a.py": "1"})
    linked = shop.add_worktree(shop.root / "worktrees/one", "feature")
    (tmp_path / "shortcut").symlink_to(shop.root / "src")
    assert locate(tmp_path / "shortcut/new/b.py") == (shop.root, "src/new/b.py")
    assert locate(shop.root / "src/../top.py") == (shop.root, "top.py")
    assert locate(linked.root / "src/a.py") == (linked.root, "src/a.py")
    assert locate(shop.root / "../outside.py") is None
    assert locate(shop.root / "nul\0") is None
