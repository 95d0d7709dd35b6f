"""The JavaScript client, in real Node, against the channel's server."""

import json
import os
import shutil
from contextlib import asynccontextmanager
from types import SimpleNamespace

import anyio
import pytest
from anyio.streams.buffered import BufferedByteReceiveStream

from brigade_mcp.host.channel.host import CLIENT
from brigade_mcp.host.channel.server import HookChannel
from tests.support.processes import missing

# Each line of input is an expression, whose value is printed.
PLUGIN = f"""
import readline from "node:readline";
import {{ Channel }} from {json.dumps(CLIENT.as_uri())};
const channel = new Channel({{
  host: "toy",
  key: "one-key",
  onPush: (message) => {{
    if (message.fail) throw new Error("no such session");
    if (message.exit) process.exit();
    return message.text.length;
  }},
}});
for await (const line of readline.createInterface({{ input: process.stdin }})) {{
  console.log(JSON.stringify(await eval(line)));
}}
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


pytestmark = pytest.mark.anyio


@asynccontextmanager
async def plugin():
    node = shutil.which("node") or missing("Node is not installed")
    command = [node, "--input-type=module", "-e", PLUGIN]
    async with await anyio.open_process(command, env=os.environ, stderr=None) as process:
        lines = BufferedByteReceiveStream(process.stdout)

        async def evaluate(expression):
            await process.stdin.send(expression.encode() + b"\n")
            return json.loads(await lines.receive_until(b"\n", 2**20))

        yield evaluate


@asynccontextmanager
async def server():
    channel = HookChannel(host_name="toy", key="one-key")
    channel.fates = []

    async def handle(event):
        name = event["name"]
        await anyio.sleep(event.get("seconds", 0))
        pushed = await channel.push(event["push"]) if "push" in event else None
        cargo = SimpleNamespace(
            sent=lambda: channel.fates.append(f"{name} sent"),
            lost=lambda: channel.fates.append(f"{name} lost"),
        )
        return {"name": name, "pushed": pushed}, cargo

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(channel.serve, handle)
        yield channel
        tasks.cancel_scope.cancel()


async def until(condition):
    with anyio.fail_after(60):
        while not condition():
            await anyio.sleep(0.01)


async def test_mail_is_handed_over_only_once_the_plugin_has_applied_the_answer():
    async with server() as channel, plugin() as evaluate:
        assert await evaluate("channel.untilConnected(60000)")
        answer = await evaluate("channel.send({name: 'größe'})")
        await evaluate("channel.send({name: 'refused'}, () => false)")
        await evaluate("channel.send({name: 'failed'}, () => { throw new Error() })")
        await until(lambda: len(channel.fates) == 3)

    assert answer["name"] == "größe"
    assert channel.fates == ["größe sent", "refused lost", "failed lost"]


async def test_events_are_handled_in_order_and_may_push_meanwhile():
    async with server() as channel, plugin() as evaluate:
        await evaluate("channel.untilConnected(60000)")
        slow = "channel.send({name: 'first', seconds: 0.05, push: {text: 'abc'}})"
        first, _ = await evaluate(f"Promise.all([{slow}, channel.send({{name: 'second'}})])")
        await until(lambda: len(channel.fates) == 2)

    assert first["pushed"] == 3
    assert channel.fates == ["first sent", "second sent"]


async def test_a_push_returns_the_result_or_says_why_it_failed():
    async with server() as channel:
        with pytest.raises(OSError, match="No plugin is connected"):
            await channel.push({"text": ""})
        async with plugin():
            await channel.until_listener()
            assert await channel.push({"text": "é" * 300_000}) == 300_000
            with pytest.raises(OSError, match="no such session"):
                await channel.push({"fail": True})
            with pytest.raises(OSError, match="has gone"):
                await channel.push({"exit": True})
            await until(lambda: not channel.has_listener)


async def test_a_plugin_carries_on_without_a_server_and_finds_each_new_one():
    async with plugin() as evaluate:
        assert await evaluate("channel.send({name: 'early'})") is None
        for name in ("first", "second"):
            async with server() as channel:
                await channel.until_listener()
                await evaluate("channel.untilConnected(60000)")
                assert (await evaluate(f"channel.send({{name: '{name}'}})"))["name"] == name
            assert await evaluate("channel.send({name: 'between'})") is None


async def test_an_event_that_is_too_long_is_dropped_and_the_connection_stays():
    async with server(), plugin() as evaluate:
        await evaluate("channel.untilConnected(60000)")
        assert await evaluate("channel.send({name: 'x'.repeat(5e6)})") is None
        assert (await evaluate("channel.send({name: 'short'})"))["name"] == "short"
