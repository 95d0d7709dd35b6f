"""The server under the official TypeScript SDK, on which most MCP clients are built."""

import json
import shutil
import subprocess

import pytest

from brigade_mcp.local.system.locks import FileLock
from tests.support import npm
from tests.support.processes import BRIGADE, missing

pytestmark = [pytest.mark.slow, pytest.mark.install]

SDK_VERSION = "1.32.3"
CLIENT = """
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

async function main() {
  const [command, ...args] = process.argv.slice(2);
  const client = new Client({ name: "typescript", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  const errorOf = (request) => client.callTool(request).then(() => null, (error) => error.code);
  const question = { to: "@alice", body: "Are you there?" };
  const tooDeep = JSON.parse("[".repeat(2000) + "]".repeat(2000));
  const seen = {
    titles: (await client.listTools()).tools.map((tool) => tool.title),
    unknownTool: await errorOf({ name: "TeamShout" }),
    tooDeep: await errorOf({ name: "TeamAsk", arguments: { body: tooDeep } }),
    asked: await client.callTool({ name: "TeamAsk", arguments: question }),
  };
  await client.close();
  console.log(JSON.stringify(seen));
}
main();
"""


@pytest.fixture(scope="session")
def node_modules():
    """A private copy of the SDK, fetched once."""
    if not (shutil.which("npm") and shutil.which("node")):
        missing("the TypeScript SDK needs node and npm")
    folder = npm.CACHE / f"mcp-typescript-sdk-{SDK_VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        assert npm.install(f"@modelcontextprotocol/sdk@{SDK_VERSION}", folder)
    return folder / "node_modules"


@pytest.mark.timeout(300)
def test_a_default_ask_ends_in_pending_before_the_sdks_own_timeout(node_modules, team, tmp_path):
    alice = team.alice.api.session()
    bob = team.member("bob")
    script = tmp_path / "client.cjs"
    script.write_text(CLIENT)

    done = subprocess.run(
        [shutil.which("node"), script, *BRIGADE, "mcp"],
        env=bob.env | {"NODE_PATH": str(node_modules)},
        cwd=bob.env["HOME"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    result = json.loads(seen["asked"]["content"][0]["text"])
    assert result["status"] == "pending"
    assert "No answer yet" in result["note"]
    assert alice.bodies() == ["Are you there?"]
    assert "Ask a teammate and wait" in seen["titles"]
    assert seen["unknownTool"] == -32602
    assert seen["tooDeep"] == -32600
