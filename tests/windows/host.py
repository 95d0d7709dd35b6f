"""The tests' side of scripts/agent.py."""

import uuid

from tests.support.host import FakeHost
from tests.support.processes import wait_for
from tests.windows.wine import PATIENCE_SECONDS, SCRIPTS, windows_path

# Python does not start under Wine if its standard error is a file of Linux, as pytest's is.
_WINE = ["bash", "-c", 'exec wine "$@" 2> >(exec cat >&2)', "wine"]


class PipeInbox:
    """The posts that have come through the named pipe. Each must start with the auth line."""

    def __init__(self, notifications, token):
        self._notifications = notifications
        self._token = token
        self._taken = 0

    def _untaken(self):
        arrived = [each for each in self._notifications if each["method"] == "test/connection"]
        return arrived[self._taken :]

    def next(self):
        auth, post = wait_for(self._untaken, PATIENCE_SECONDS)[0]["params"]
        self._taken += 1
        assert auth == {"type": "auth", "token": self._token}
        return post["message"]["content"]

    def close(self):
        pass


class WindowsHost(FakeHost):
    """One conversation, whose MCP server is the installed plugin's."""

    def __init__(self, wine, *, conversation=None, cwd=None, home=None, **variables):
        self.conversation = conversation or str(uuid.uuid4())
        self.cwd = cwd or wine.profile
        plugin = rf"{home or wine.windows_home}\program\current"
        self.command = [*_WINE, wine.agent, windows_path(SCRIPTS / "agent.py"), plugin]
        token = uuid.uuid4().hex
        self.env = wine.env | variables
        self.env["CLAUDE_CODE_SESSION_ID"] = self.conversation
        self.env["CLAUDE_CODE_MESSAGING_TOKEN"] = token
        self.start()
        self.inbox = PipeInbox(self.mcp.notifications, token)
