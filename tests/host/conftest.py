import pytest

from tests.support.claude import Claude, claude_program
from tests.support.processes import wait_for
from tests.support.terminal import Terminal


@pytest.fixture(autouse=True)
def _needs_claude():
    claude_program()


@pytest.fixture
def start_online(team, closing):
    """Starts a host, and waits until its session is online. The host's `id` is that session's."""

    def online():
        sessions = team.alice.api("GET", "/v1/sessions")["sessions"]
        return {session["session_id"] for session in sessions}

    def start(kind, person, *args, env=None, **options):
        before = online()
        host = closing(kind(person.env | (env or {}), *args, **options))
        (host.id,) = wait_for(lambda: online() - before, 90)
        return host

    return start


@pytest.fixture
def claude(start_online):
    """Starts a person's long-lived `claude -p`."""
    return lambda *args, **options: start_online(Claude, *args, **options)


@pytest.fixture
def terminal(start_online):
    """Starts a person's Claude Code in a terminal."""
    return lambda *args, **options: start_online(Terminal, *args, **options)
