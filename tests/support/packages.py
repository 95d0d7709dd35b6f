"""The coding agents that the tests run: private copies from npm, in .cache.

scripts/test imports this before anything is installed, so it uses only the standard library.
"""

import os
from typing import NamedTuple

from tests.support import npm


class Package(NamedTuple):
    """One version of an agent. `pattern` finds its program under node_modules."""

    name: str
    npm_name: str
    version: str
    pattern: str

    @property
    def folder(self):
        return npm.CACHE / f"{self.name}-{self.version}"

    def fetch(self):
        npm.install(f"{self.npm_name}@{self.version}", self.folder)

    def program(self):
        """The program's path, or an empty string where it has not been fetched."""
        found = self.folder.glob(f"node_modules/{self.pattern}")
        return min(map(str, found), key=len, default="")


CLAUDE_CODE = Package(
    name="claude-code",
    npm_name="@anthropic-ai/claude-code",
    version=os.environ.get("BRIGADE_TEST_CLAUDE_VERSION", "2.1.358"),
    pattern="@anthropic-ai/claude-code-*/claude",
)
CODEX = Package(
    name="codex",
    npm_name="@openai/codex",
    version="0.177.3",
    pattern="@openai/codex-*/vendor/*/bin/codex",
)
OPENCODE = Package(
    name="opencode",
    npm_name="opencode-ai",
    version="1.19.5",
    pattern="opencode-linux-*/bin/opencode",
)
COPILOT = Package(
    name="copilot",
    npm_name="@github/copilot",
    version="1.0.102",
    pattern="@github/copilot-linux-*/copilot",
)
GEMINI = Package(
    name="gemini",
    npm_name="@google/gemini-cli",
    version="0.72.0",
    pattern=".bin/gemini",
)

ONLY_FOR_SLOW_TESTS = (CODEX, OPENCODE, COPILOT, GEMINI)
