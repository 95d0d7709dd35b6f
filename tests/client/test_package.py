"""What `import brigade_mcp` gives, and the examples of its manual."""

import ast
import re
import subprocess
import sys

import brigade_mcp
from tests.support.processes import ROOT, stop, wait_for

MANUAL = (ROOT / "docs" / "python.md").read_text()


def modules_loaded_by(statement, env):
    program = f"import sys; old = set(sys.modules); {statement}; print(*set(sys.modules) - old)"
    output = subprocess.check_output([sys.executable, "-c", program], env=env, cwd=ROOT, text=True)
    return set(output.split())


def test_importing_the_package_loads_nothing_else(env):
    assert modules_loaded_by("import brigade_mcp", env) == {"brigade_mcp"}


def test_the_client_loads_no_server_relay_or_command_line(env):
    loaded = modules_loaded_by("from brigade_mcp import Team", env)
    assert "brigade_mcp.client.team" in loaded
    unwanted = {"mcp", "starlette", "uvicorn", "keyring", "cryptography"}
    unwanted |= {f"brigade_mcp.{name}" for name in ("cli", "server", "relay", "pump", "host")}
    assert not loaded & unwanted


def test_every_exported_name_is_typed_and_in_the_manual():
    stub = ast.parse((ROOT / "brigade_mcp" / "__init__.pyi").read_text())
    declared = {}
    for statement in stub.body:
        if isinstance(statement, ast.ImportFrom):
            declared.update({alias.name: statement.module for alias in statement.names})
    assert ast.literal_eval(stub.body[-1].value) == brigade_mcp.__all__
    for name in set(brigade_mcp.__all__) - {"__version__"}:
        assert getattr(brigade_mcp, name).__module__ == declared[name]
        assert f"`{name}`" in MANUAL
    assert not hasattr(brigade_mcp, "Mail")


def test_the_manuals_examples_run_as_they_are_written(shared, env, tmp_path):
    examples = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    script, bot, teamwork, plan, worker, errors = examples
    admin = shared.alice.api

    def start(example, member):
        token = admin("POST", "/v1/tokens", name=member)["token"]
        variables = env | {"BRIGADE_URL": shared.relay.url, "BRIGADE_TOKEN": token}
        return subprocess.Popen(
            [sys.executable, "-c", example],
            env=variables | {"PYTHONPATH": str(ROOT)},
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            text=True,
        )

    listening = start(bot, "deploy-bot")
    try:
        wait_for(lambda: admin("GET", "/v1/sessions")["sessions"])
        assert start(script, "ci").communicate(timeout=90)[0].splitlines() == [
            "deploy-bot/deploy-bot is idle",
            "deploy-bot: Yes, since 14:02.",
            "The build is green. (accepted)",
        ]
        assert listening.stdout.readline() == "ci: Is 1.4 live?\n"
    finally:
        stop(listening)
    assert start(errors, "typo").communicate(timeout=90)[0].startswith("Check the address. No ")
    assert start(teamwork, "releaser").communicate(timeout=90)[0].splitlines() == [
        "Adds tenant_id to invoices.",
        "#general: Deploy freeze.",
        "#release: 1.4 adds tenant_id.",
    ]
    working = start(worker, "checker")
    try:
        assert start(plan, "planner").communicate(timeout=90)[0] == "done: Test passed.\n"
    finally:
        stop(working)
