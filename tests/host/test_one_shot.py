"""`claude -p` does not wait for the MCP server to load."""

import json
import subprocess
import tempfile

import pytest

from tests.support.claude import claude_program, copy_plugin, scripted_env
from tests.support.model import Model

pytestmark = [pytest.mark.host, pytest.mark.slow]


def test_a_run_has_the_tools_and_ends_although_its_server_never_loads(env, tmp_path, closing):
    plugin = copy_plugin(tmp_path / "plugin")
    (plugin / "brigade_mcp" / "server" / "app.py").write_text("import time\ntime.sleep(170)\n")
    model = closing(Model(lambda request: "Fix the cart"))
    log = tmp_path / "debug.log"
    # By default the run goes ahead without a server that is slow to start.
    patience = {"MCP_CONNECTION_NONBLOCKING": "0", "MCP_CONNECT_TIMEOUT_MS": "90000"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as runtime:
        done = subprocess.run(
            [claude_program(), "-p", "hi", "--plugin-dir", plugin, "--debug-file", log],
            env=scripted_env(model, runtime) | patience | env,
            cwd=env["HOME"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=150,
        )

    assert done.stdout == "Fix the cart\n"
    assert "TeamSendMessage" in json.dumps(model.requests[-1]["tools"])
    assert "Hook UserPromptSubmit (UserPromptSubmit) success" in log.read_text()
    assert "Hook Stop (Stop) success" in log.read_text()
