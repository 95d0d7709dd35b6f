import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.processes import ROOT
from tests.support.terminal import Terminal


@pytest.fixture
def terminal(closing):
    """Opens Claude Code for a person, with Brigade's status line unless they have declined it."""

    def start(person, script=lambda request: "Done.", *, status_line=True, allow=(), **options):
        settings = {"permissions": {"allow": list(allow)}}
        if status_line:
            command = shlex.join([sys.executable, str(ROOT / "bin" / "brigade"), "statusline"])
            settings["statusLine"] = {"type": "command", "command": command, "refreshInterval": 1}
        folder = Path(person.env["HOME"]) / ".claude"
        folder.mkdir(exist_ok=True)
        (folder / "settings.json").write_text(json.dumps(settings))
        return closing(Terminal(person.env, script, **options))

    return start
