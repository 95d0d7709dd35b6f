"""What a worktree shares, in real repositories."""

import os
import subprocess

import pytest

from brigade_mcp.local.git import GitFailed, GitMissing, GitTooSlow
from brigade_mcp.local.unmerged import Scanner, Unmerged
from tests.support.git import Repository


def text(**changed):
    """Twenty lines. `line3="x"` replaces one, so that two changes can merge."""
    return "".join(changed.get(f"line{number}", str(number)) + "\n" for number in range(20))


FILES = {".gitignore": "*.log\nbuild/\n", "a.py": text(), "b.py": text(), "src/c.py": text()}


@pytest.fixture
def origin(tmp_path):
    return Repository.origin(tmp_path / "shop.git", FILES)


@pytest.fixture
def clone(origin, tmp_path):
    clone = origin.clone(tmp_path / "clone")
    clone.git("switch", "--create", "feature")
    return clone


def unmerged(repository):
    return Scanner(repository.root).scan().paths


def test_every_kind_of_change_counts_however_it_was_made(clone):
    assert unmerged(clone) == []
    clone.commit({"committed.py": "1"})
    clone.write({"staged.py": "1", "new/deep/untracked.py": "1"})
    clone.git("add", "staged.py")
    clone.git("mv", "b.py", "renamed.py")
    subprocess.run("echo more >> a.py && rm src/c.py", shell=True, cwd=clone.root, check=True)
    expected = ["a.py", "b.py", "committed.py", "new/deep/untracked.py", "renamed.py"]
    expected += ["src/c.py", "staged.py"]
    assert unmerged(clone) == expected
    clone.commit()
    assert unmerged(clone) == expected


def test_an_ignored_file_is_never_shared_even_if_git_tracks_it(clone, tmp_path):
    clone.write({"forced.log": "1", "staged.log": "1"})
    clone.git("add", "--force", "forced.log")
    clone.commit({"debug.log": "1", "build/out.js": "1", "src/.gitignore": "c.py\n!kept.log\n"})
    clone.git("add", "--force", "staged.log")
    clone.write({"src/c.py": "changed", "src/kept.log": "1", "local.env": "1", "notes.mine": "1"})
    clone.write({".git/info/exclude": "local.env\n"})
    Repository(tmp_path / "home").write({".config/git/ignore": "*.mine\n"})
    assert unmerged(clone) == ["src/.gitignore", "src/kept.log"]


def test_a_revert_ends_it_whether_or_not_it_is_committed(clone):
    clone.write({"a.py": "changed"})
    clone.git("restore", "a.py")
    assert unmerged(clone) == []

    clone.commit({"a.py": "changed", "new.py": "1"})
    clone.write({"a.py": text()})
    assert unmerged(clone) == ["new.py"]
    (clone.root / "new.py").unlink()
    assert unmerged(clone) == []

    clone.git("reset", "--hard")
    assert unmerged(clone) == ["a.py", "new.py"]
    clone.git("revert", "--no-edit", "HEAD")
    assert unmerged(clone) == []


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_merge_of_any_kind_ends_it_though_others_change_the_same_files(
    origin, clone, tmp_path, how
):
    # None of these may change what git prints for Brigade.
    with (clone.root / ".git/config").open("a") as settings:
        settings.write("[diff]\nnoprefix\nalgorithm = patience\n[color]\nui = always\n")
        settings.write("[log]\ndiffMerges = combined\n[status]\nshowUntrackedFiles = no\n")
    clone.commit({"a.py": text(line1="ours"), "new é.py": "1"})
    clone.git("rm", "b.py")
    clone.commit({"a.py": text(line1="ours", line5="ours too")})
    clone.git("push", "origin", "feature")
    scanner = Scanner(clone.root)

    maintainer = origin.clone(tmp_path / "maintainer")
    maintainer.commit({"a.py": text(line15="theirs"), "theirs.py": "1"})
    maintainer.git("push")
    clone.git("fetch")
    assert scanner.scan().paths == ["a.py", "b.py", "new é.py"]

    if how == "merge":
        maintainer.git("merge", "--no-edit", "origin/feature")
    elif how == "squash":
        maintainer.git("merge", "--squash", "origin/feature")
        maintainer.commit()
    else:
        maintainer.git("cherry-pick", "main..origin/feature")
    maintainer.commit({"a.py": "rewritten", "new é.py": "2"})
    maintainer.git("push")
    assert scanner.scan().paths == ["a.py", "b.py", "new é.py"], "It must not fetch by itself."
    clone.git("fetch")
    assert scanner.scan().paths == []

    clone.commit({"a.py": text(line1="ours", line5="ours too", line9="later")})
    assert scanner.scan().paths == ["a.py"]


def test_a_branch_that_is_squashed_twice_is_merged_and_a_like_change_is_not(
    origin, clone, tmp_path
):
    maintainer = origin.clone(tmp_path / "maintainer")
    clone.commit({"a.py": text(line5="one", line9="two"), "b.py": text(line1="1\npass")})
    maintainer.commit({"a.py": text(line5="one", line15="theirs")})
    maintainer.commit({"b.py": text(line9="9\npass", line15="theirs")})
    maintainer.git("push")
    clone.git("fetch")
    assert unmerged(clone) == ["a.py", "b.py"]
    maintainer.commit({"a.py": text(line5="one", line9="two", line15="theirs")})
    maintainer.git("push")
    clone.git("fetch")
    assert unmerged(clone) == ["b.py"]


def test_a_default_branch_that_was_renamed_at_the_remote_is_followed(tmp_path):
    origin = Repository.origin(tmp_path / "shop.git", FILES, branch="master")
    clone = origin.clone(tmp_path / "clone")
    origin.git("branch", "--move", "master", "main")
    clone.commit({"a.py": "changed"})
    clone.git("push", "origin", "master:main")
    assert unmerged(clone) == []


def test_taking_in_the_default_branch_shares_none_of_its_changes(origin, clone, tmp_path):
    clone.commit({"a.py": text(line1="ours")})
    maintainer = origin.clone(tmp_path / "maintainer")
    maintainer.git("rm", "src/c.py")
    maintainer.commit({"b.py": "theirs", "theirs.py": "1"})
    maintainer.git("push")
    clone.git("fetch")

    clone.git("merge", "--no-commit", "origin/main")
    assert unmerged(clone) == ["a.py"]
    clone.commit()
    assert unmerged(clone) == ["a.py"]
    clone.git("rebase", "origin/main")
    assert unmerged(clone) == ["a.py"]


def test_a_commit_on_the_default_branch_counts_until_it_is_pushed(tmp_path):
    clone = Repository.origin(tmp_path / "shop.git", FILES, branch="stable").clone(tmp_path / "c")
    clone.commit({"a.py": "changed"})
    assert unmerged(clone) == ["a.py"]
    clone.git("push")
    assert unmerged(clone) == []


def test_a_setting_names_another_default_branch(clone):
    clone.commit({"a.py": "changed"})
    clone.git("push", "origin", "feature:develop")
    assert unmerged(clone) == ["a.py"]
    clone.git("config", "brigade.defaultBranch", "develop")
    assert unmerged(clone) == []


def test_with_no_remote_the_local_default_branch_serves(tmp_path):
    alone = Repository.create(tmp_path / "alone", branch="master")
    alone.write({"HEAD": "1"})
    assert unmerged(alone) == ["HEAD"]
    alone.commit()
    linked = alone.add_worktree(alone.root / "worktrees/one", "feature")
    linked.commit({"b.py": "1"})
    assert (unmerged(alone), unmerged(linked)) == ([], ["b.py"])
    linked.git("switch", "--detach")
    assert unmerged(linked) == ["b.py"]
    alone.git("merge", "feature")
    assert unmerged(linked) == []


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--sparse"])
def test_a_clone_that_lacks_history_or_files_will_do(origin, clone, tmp_path, option):
    origin.git("config", "uploadpack.allowFilter", "true")
    clone.commit({"a.py": text(line15="theirs")})
    clone.git("push", "origin", "feature:main")
    origin.git("clone", option, f"file://{origin.root}", tmp_path / "small")
    small = Repository(tmp_path / "small")
    small.commit({"b.py": text(line1="ours")})
    clone.commit({"b.py": text(line15="theirs")})
    clone.git("push", "origin", "feature:main")
    small.git("fetch")
    assert unmerged(small) == ["b.py"]


def test_a_submodule_is_one_path_and_only_at_another_commit(origin, clone, tmp_path):
    library = Repository.origin(tmp_path / "library.git", {"lib.py": "1"})
    clone.git("submodule", "add", library.root, "library")
    clone.commit()
    clone.git("push", "origin", "feature:main")
    inside = Repository(clone.root / "library")
    inside.write({"lib.py": "2"})
    assert unmerged(clone) == []
    inside.commit()
    assert unmerged(clone) == ["library"]

    clone.commit()
    clone.git("switch", "--create", "theirs", "origin/main")
    inside.commit({"lib.py": "3"})
    clone.commit()
    clone.git("push", "origin", "theirs:main")
    clone.git("switch", "feature")
    clone.git("submodule", "update")
    clone.git("config", "diff.submodule", "log")
    assert unmerged(clone) == ["library"]


def test_odd_names_are_shared_as_text(clone):
    names = {
        ":(top)magic": ":(top)magic",
        "-rf": "-rf",
        "star*.py": "star*.py",
        ' space "quote" ': ' space "quote" ',
        "cafe\u0301.py": "caf\u00e9.py",
        "line\nbreak": "line␊break",
        "\x1b[31mred": "␛[31mred",
        "turn\u202eyp.exe": "turn%u202eyp.exe",
        os.fsdecode(b"latin\xe9"): "latin%udce9",
    }
    clone.write(dict.fromkeys(names, "1"))
    assert unmerged(clone) == sorted(names.values())
    clone.commit()
    clone.write(dict.fromkeys(names, "2"))
    assert unmerged(clone) == sorted(names.values())


def test_a_link_is_shared_and_not_followed(clone, tmp_path):
    Repository(tmp_path / "outside").write({"private.txt": "1"})
    clone.git("rm", "-r", "src")
    (clone.root / "src").symlink_to(tmp_path / "outside")
    assert unmerged(clone) == ["src", "src/c.py"]


def test_untracked_files_are_the_first_to_be_left_out_and_are_counted(clone):
    clone.commit({"z.py": "1"})
    clone.write({"src/c.py": "changed", "1": "", "2": "", "3": ""})
    assert Scanner(clone.root).scan(3) == Unmerged(paths=["1", "src/c.py", "z.py"], left_out=2)

    clone.write({f"{'é' * 120}/{number}{'é' * 120}": "" for number in range(200)})
    found = Scanner(clone.root).scan()
    assert found.left_out > 0
    assert len(found.paths) + found.left_out == 205


def test_a_scan_writes_nothing_and_is_not_misled_by_gits_variables(clone, origin, monkeypatch):
    def snapshot():
        return {file: file.stat().st_mtime_ns for file in (clone.root / ".git").rglob("*")}

    clone.write({"a.py": "changed", "b.py": text()})
    monkeypatch.setenv("GIT_DIR", str(origin.root))
    before = snapshot()
    assert unmerged(clone) == ["a.py"]
    assert snapshot() == before


def test_a_failure_of_git_is_named(clone, tmp_path, monkeypatch):
    with pytest.raises(GitTooSlow, match="more than 0 s"):
        Scanner(clone.root, seconds=0).scan()
    clone.write({".git/index": "damaged"})
    with pytest.raises(GitFailed, match=r"git status failed.*index"):
        unmerged(clone)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitMissing, match="not installed"):
        unmerged(clone)
