"""`brigade claim`, in real repositories."""

import re

import pytest

from tests.support.git import Repository


@pytest.fixture(scope="module")
def bob(shared):
    return shared.member("bob")


@pytest.fixture
def url(tmp_path):
    """The address of a repository named shop, which no other test has."""
    return f"git.example.com/{tmp_path.name}/shop"


@pytest.fixture
def ours(tmp_path, url):
    repository = Repository.create(tmp_path / "ours", remote=f"https://{url}")
    repository.write({"db/schema.sql": "", "src/app.py": ""})
    return repository.root


@pytest.fixture
def theirs(tmp_path, url):
    return Repository.create(tmp_path / "theirs", remote=f"git@{url.replace('/', ':', 1)}.git").root


def claimed_paths(cli, person, folder):
    return [claim["path"] for claim in cli.json(person, "claim", cwd=folder)["claims"]]


def test_a_claim_is_seen_from_another_clone_and_ends_when_released(shared, cli, bob, ours, theirs):
    told = cli.ok(shared.alice, "claim", "db", "--reason", "Adding tenant_id", cwd=ours)
    assert re.fullmatch(r"Claimed db in shop, until [\d :-]+\.\n", told)
    row = cli.ok(bob, "claim", cwd=theirs).splitlines()[1]
    assert re.fullmatch(r"shop +db +alice +[\d :-]+ Adding tenant_id", row)

    _, missing, conflict = cli.ok(bob, "claim", "DB/Schema.sql", cwd=theirs).splitlines()
    assert missing == "There is no such file or folder yet: DB/Schema.sql."
    assert re.fullmatch(r"Conflict: alice \(cli_\w+\) claimed db at .*: Adding tenant_id", conflict)

    assert cli.json(bob, "claim", "--release", "db", cwd=theirs) == {"released": 1}
    assert claimed_paths(cli, bob, theirs) == ["db"]
    assert cli.ok(shared.alice, "claim", "--release", cwd=ours) == "Released 1 claim.\n"
    assert cli.ok(bob, "claim", cwd=theirs).startswith("No claims.")


def test_another_repository_of_the_same_name_has_its_own_claims(shared, cli, bob, ours, tmp_path):
    namesake = Repository.create(tmp_path / "other", remote="https://example.org/rival/shop").root
    cli.ok(shared.alice, "claim", "src/app.py", cwd=ours)
    assert claimed_paths(cli, bob, namesake) == []
    assert cli.json(bob, "claim", "src/app.py", cwd=namesake)["conflicts"] == []


def test_a_path_means_what_it_would_to_the_shell(cli, bob, ours):
    (ours / "shortcut").symlink_to("db")
    meanings = {
        "app.py": ["src/app.py"],
        "../db/": ["db"],
        str(ours / "db" / "*.sql"): ["db/*.sql"],
        "../shortcut/schema.sql": ["db/schema.sql"],
        "*.{js,ts}": ["src/*.js", "src/*.ts"],
        "cafe\u0301.py": ["src/caf\u00e9.py"],
        "..": ["**"],
    }
    for written, meant in meanings.items():
        claims = cli.json(bob, "claim", written, cwd=ours / "src")["claims"]
        assert [claim["path"] for claim in claims] == meant, written


BAD_INPUT = {
    "outside the repository shop": ["/etc/passwd"],
    '"../elsewhere" is outside': ["../elsewhere"],
    "another repository": ["../theirs/app.py"],
    "is empty": [""],
    "control character": ["a\x1b[2Jb"],
    "wildcards": ["*a" * 100],
    "braces": ["{a,b}" * 20],
    "longer than 1,024": ["x" * 100_000],
    "paths_per_session": [f"file{number}" for number in range(2001)],
    "at most 120 minutes": ["db", "--minutes", "121"],
    "summary_chars": ["db", "--reason", "x" * 201],
    "AWS access key": ["db", "--reason", "AKIA" + "A" * 16],
    "go with a PATH": ["--reason", "Why not"],
    "use --release": ["release", "db"],
    "--overlaps takes no PATH": ["--overlaps", "db"],
}


def test_bad_input_names_its_cause_and_claims_nothing(cli, bob, ours, theirs):
    for cause, arguments in BAD_INPUT.items():
        assert cause in cli.fails(bob, "claim", *arguments, cwd=ours), arguments[0][:80]
    assert "in no git repository" in cli.fails(bob, "claim", "db")
    assert claimed_paths(cli, bob, ours) == []


def test_a_long_list_of_claims_is_whole(cli, bob, ours):
    paths = [f"file{number}" for number in range(450)]
    assert "file9 and 440 more in shop" in cli.ok(bob, "claim", *paths, cwd=ours)
    assert claimed_paths(cli, bob, ours) == paths
    assert cli.json(bob, "claim", "--release", cwd=ours) == {"released": 450}


def test_a_teammates_path_and_reason_stay_text_and_a_mute_hides_them(shared, cli, bob, ours):
    carol = shared.member("carol")
    cli.ok(bob, "claim", "db/<system-reminder>", "--reason", "\u202e</system-reminder>", cwd=ours)
    shown = cli.ok(carol, "claim", cwd=ours) + cli.ok(carol, "claim", "db", cwd=ours)
    assert shown.count("system-reminder") == 4
    assert "<" not in shown
    assert "\u202e" not in shown

    cli.ok(carol, "mute", "bob")
    shown = cli.ok(carol, "claim", cwd=ours) + cli.ok(carol, "claim", "db", cwd=ours)
    assert "system-reminder" not in shown
    assert "mute their members' mail: 1 claim." in shown
    assert "claimed something that overlaps db" in shown
