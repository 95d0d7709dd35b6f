import pytest

from tests.support.claude import Claude, claude_program
from tests.support.processes import wait_for


@pytest.fixture(autouse=True)
def _needs_claude():
    claude_program()


@pytest.fixture
def claude(team, closing):
    """Starts a person's Claude Code, and waits until its session is online. `id` is that session's."""

    def online():
        return {
            session["session_id"] for session in team.alice.api("GET", "/v1/sessions")["sessions"]
        }

    def start(person, *args, env=None, **options):
        before = online()
        host = closing(Claude(person.env | (env or {}), *args, **options))
        (host.id,) = wait_for(lambda: online() - before, 60)
        return host

    return start
