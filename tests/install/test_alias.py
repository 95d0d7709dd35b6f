"""`brigade setup` offers the user's git email as an alias."""

import pytest

from tests.install.machines import home_of

pytestmark = pytest.mark.slow

SETUP = ("setup", "--host", "none", "--skip", "path")
OFFER = "Let CI reach you by your git email"


def with_git_email(team, name, email):
    person = team.joined(name)
    (home_of(person) / ".gitconfig").write_text(f"[user]\nemail = {email}\n")
    return person


def aliases(team, name):
    members = team.alice.api("GET", "/v1/members")["members"]
    return next(each["aliases"] for each in members if each["member"] == name)


def test_the_email_is_shown_and_becomes_an_alias_only_with_consent(acme, name):
    email = f"{name}@example.com"
    person = with_git_email(acme, name, email)

    unasked = person.ok(*SETUP)
    assert f"brigade member alias {name} {email}" in unasked
    assert f"Left to do:\n  - {OFFER}" in unasked
    assert OFFER not in person.ok(*SETUP, "--yes", "--skip", "alias")
    assert aliases(acme, name) == []

    assert OFFER in person.ok(*SETUP, "--yes")
    assert aliases(acme, name) == [email]
    assert OFFER not in person.ok(*SETUP, "--yes")


def test_an_email_that_a_teammate_has_claimed_is_reported_and_fails_nothing(acme, name):
    acme.alice.api("POST", "/v1/aliases", member="alice", alias="shared@example.com")
    person = with_git_email(acme, name, "Shared@example.com")

    assert "Shared@example.com, goes to alice" in person.ok(*SETUP, "--yes")
    assert aliases(acme, name) == []
