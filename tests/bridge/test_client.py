"""The Python client, sync and async."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from brigade_mcp.bridge import (
    AsyncClient,
    BadRequest,
    Client,
    Completion,
    CompletionFailed,
    CompletionTimeout,
    UnsafeFolder,
)
from tests.support.processes import ROOT, wait_for


@pytest.fixture(params=["sync", "async"])
def complete(request):
    def complete(prompt, *, timeout=60, **options):
        if request.param == "sync":
            return Client(timeout=timeout).complete(prompt, **options)
        return anyio.run(lambda: AsyncClient(timeout=timeout).complete(prompt, **options))

    with ThreadPoolExecutor() as pool:
        yield lambda *args, **options: pool.submit(complete, *args, **options)


def left_behind(program):
    return [*program.requests.iterdir(), *program.responses.iterdir()]


def test_a_completion_comes_back_and_both_files_are_removed(complete, mcp, program):
    asking = complete("2+2?", system="Be terse.")
    (request,) = mcp.call("BridgeNextRequest")["requests"]
    assert request["system"] == "Be terse."
    assert request["messages"] == [{"role": "user", "content": "2+2?"}]
    mcp.call("BridgeRespond", id=request["id"], content="vier é\n")
    assert asking.result() == Completion("vier é\n", "unknown", "end_turn")
    assert left_behind(program) == []


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ('{"error": "no quota", "content": ""}', "no quota"),
        ('{"error": null, "content": "text"}', "no reason"),
        ("[]", "no content"),
        ("{", "not JSON"),
    ],
)
def test_a_failure_or_a_broken_response_raises(complete, program, response, reason):
    asking = complete([{"role": "user", "content": "hi"}])
    (request,) = wait_for(lambda: list(program.requests.glob("*.json")))
    draft = program.responses / "draft.tmp"
    draft.write_text(response)
    draft.rename(program.responses / request.name)
    with pytest.raises(CompletionFailed, match=reason):
        asking.result()


def test_with_no_monitor_it_times_out_and_withdraws_the_request(complete, program):
    with pytest.raises(CompletionTimeout, match="bridge-monitor"):
        complete("hi", timeout=0.05).result()
    assert left_behind(program) == []


@pytest.mark.parametrize(
    "prompt", [[], ["hi"], None, "\ud800", "x" * 8 * 1024 * 1024], ids=range(5)
)
def test_a_prompt_that_cannot_be_served_is_refused_before_it_is_sent(complete, program, prompt):
    with pytest.raises(BadRequest):
        complete(prompt).result()
    assert left_behind(program) == []


def test_a_timeout_longer_than_a_request_lives_is_refused():
    with pytest.raises(BadRequest, match="600"):
        Client(timeout=601)


def test_no_prompt_is_written_to_an_unsafe_folder(complete, program):
    program.folder.chmod(0o777)
    with pytest.raises(UnsafeFolder):
        complete("private").result()
    assert left_behind(program) == []


def test_cancelling_an_async_call_withdraws_its_request(program):
    async def ask_and_cancel():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(AsyncClient().complete, "hi")
            await anyio.to_thread.run_sync(wait_for, lambda: left_behind(program))
            tasks.cancel_scope.cancel()

    anyio.run(ask_and_cancel)
    assert left_behind(program) == []


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("brigade_mcp.bridge", {"pydantic", "anyio", "watchfiles"}),
        ("brigade_mcp.server.bridge_tools", {"brigade_mcp.bridge", "watchfiles"}),
    ],
)
def test_importing_loads_nothing_heavy(env, module, unwanted):
    command = [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"]
    loaded = set(subprocess.check_output(command, env=env, cwd=ROOT, text=True).split())
    assert module in loaded
    assert not loaded & unwanted
