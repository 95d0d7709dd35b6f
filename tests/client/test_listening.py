"""A bot that listens: it is online, and it loses nothing."""

import asyncio
import subprocess
import sys

import anyio
import pytest

from brigade_mcp import Conflict, NoAnswer, Team, Unauthenticated
from tests.client.bots import Bot, bodies, person, take, until
from tests.support.processes import ROOT
from tests.support.proxies import FaultyProxy
from tests.support.releases import FIRST_RELEASE, check_out

pytestmark = pytest.mark.anyio

DIES_IN_THE_BODY = """
import asyncio, os, brigade_mcp

async def main():
    async with brigade_mcp.Team.connect(name="worker") as team:
        async for message in team.messages():
            await message.reply(f"On {message.body}.")
            if message.body == "second":
                os._exit(9)

asyncio.run(main())
"""


def send_all(session, bot, *texts):
    return [session.send(bot.address, text)["message_id"] for text in texts]


async def test_a_listener_is_online_and_answers_pings_while_its_body_runs(shared):
    bot = Bot(shared)
    send_all(person(shared), bot, "work")
    async with bot.connect() as team, Bot(shared).connect() as other:
        async for _ in team.messages():
            (row,) = bot.online()
            pong = await other.ping(bot.address, timeout=60)
            break
    assert (row["name"], row["host"]) == ("worker", "python")
    assert pong.session_id == row["session_id"]
    assert bot.online() == []


async def test_a_message_is_acknowledged_only_when_the_body_has_ended(shared):
    bob = person(shared)
    bot = Bot(shared)
    ids = send_all(bob, bot, "plain", "reply", "last")
    seen = []
    async with bot.connect() as team:
        async for message in team.messages():
            if message.body == "reply":
                await message.reply("On it.")
            seen.append([bob.api.status(each) for each in ids])
            if message.body == "last":
                break
    assert seen == [
        ["accepted", "accepted", "accepted"],
        ["delivered", "accepted", "accepted"],
        ["delivered", "answered", "accepted"],
    ]


@pytest.mark.parametrize("ending", ["break", "raise", "cancel"])
async def test_a_message_whose_body_did_not_end_comes_again(shared, ending):
    bot = Bot(shared)
    send_all(person(shared), bot, "first", "second", "third")

    async def run():
        async with bot.connect() as team:
            async for message in team.messages():
                if message.body == "first":
                    continue
                if ending == "raise":
                    raise ZeroDivisionError
                if ending == "cancel":
                    asyncio.current_task().cancel()
                    await anyio.sleep_forever()
                break

    (result,) = await asyncio.gather(run(), return_exceptions=True)
    expected = {"break": type(None), "raise": ZeroDivisionError, "cancel": asyncio.CancelledError}
    assert type(result) is expected[ending]
    assert bot.online() == []
    async with bot.connect() as team:
        assert bodies(await take(team, 2)) == ["second", "third"]


async def test_a_second_loop_starts_with_the_message_that_the_first_broke_on(shared):
    bot = Bot(shared)
    send_all(person(shared), bot, "first", "second")
    async with bot.connect() as team:
        abandoned = team.messages()
        await anext(abandoned)
        assert bodies(await take(team, 2)) == ["first", "second"]
        with pytest.raises(Conflict, match="Another loop"):
            await anext(abandoned)


async def test_a_bot_that_dies_after_replying_gets_the_message_again_and_replies_once(shared, env):
    bob = person(shared)
    bot = Bot(shared)
    ids = send_all(bob, bot, "first", "second")
    command = [sys.executable, "-c", DIES_IN_THE_BODY]
    assert subprocess.run(command, env=env | bot.variables, cwd=ROOT, timeout=60).returncode == 9

    async with bot.connect() as team:
        async for message in team.messages():
            await message.reply(f"On {message.body}.")
            await message.acknowledge()
            break
    assert message.body == "second"
    assert bob.bodies() == ["On first.", "On second."]
    assert [bob.api.status(each) for each in ids] == ["answered", "answered"]


async def test_a_bot_keeps_its_session_and_mail_through_restarts_and_a_rotation(shared):
    bob = person(shared)
    bot = Bot(shared)
    address = bot.address
    for run in range(6):
        bob.send(address, f"run {run}")
        if run == 3:
            bot.rotate()
        async with bot.connect() as team:
            assert bodies(await take(team, 1)) == [f"run {run}"]
            (row,) = bot.online()
        assert run == 0 or row["session_id"] == address
        address = row["session_id"]


async def test_the_body_can_ask_while_other_mail_waits_its_turn(shared):
    bob = person(shared)
    bot = Bot(shared)
    (request,) = send_all(bob, bot, "deploy")

    async def confirm():
        (question,) = await until(bob.inbox)
        send_all(bob, bot, "unrelated")
        bob.send(None, "staging", reply_to=question["message_id"])
        send_all(bob, bot, "stop")

    log = []
    async with bot.connect() as team, anyio.create_task_group() as tasks:
        tasks.start_soon(confirm)
        async for message in team.messages():
            log.append(message.body)
            if message.body == "deploy":
                answer = await team.ask(bob.id, "where?", reply_to=message.message_id)
                log.append(f"answer: {answer.body}")
                assert bob.api.status(request) == "accepted"
            if message.body == "stop":
                break
    assert log == ["deploy", "answer: staging", "unrelated", "stop"]
    assert bob.api.status(answer.message_id) == "delivered"


async def test_an_answer_that_comes_after_the_time_out_comes_through_the_loop(shared):
    bob = person(shared)
    bot = Bot(shared)
    send_all(bob, bot, "start")
    async with bot.connect() as team:
        await take(team, 1)
        with pytest.raises(NoAnswer) as pending:
            await team.ask(bob.id, "well?", timeout=0.05)
        bob.send(None, "late", reply_to=pending.value.sent.message_id)
        assert bodies(await take(team, 1)) == ["late"]


async def test_a_script_of_the_same_name_leaves_the_listener_alone_and_a_listener_replaces_it(
    shared,
):
    bob = person(shared)
    bot = Bot(shared)
    send_all(bob, bot, "one")
    async with bot.connect() as first:
        await take(first, 1)
        async with bot.connect() as script:
            sent = await script.send(bob.id, "from a script")
        bob.send(None, "two", reply_to=sent.message_id)
        assert bodies(await take(first, 1)) == ["two"]

        async with bot.connect() as second, anyio.create_task_group() as tasks:
            tasks.start_soon(take, second, 1)
            with pytest.raises(Conflict):
                await take(first, 1)
            send_all(bob, bot, "three")


@pytest.mark.parametrize("notices", [False, True])
async def test_the_relays_notices_reach_only_a_loop_that_asks_for_them(shared, notices, caplog):
    bob = person(shared)
    bob.api("PUT", "/v1/inbound", policy="refuse")
    bot = Bot(shared)
    async with bot.connect() as team:
        await team.send(bob.id, "unwanted")
        send_all(bob, bot, "ordinary")
        (message,) = await take(team, 1, notices=notices)
    assert message.kind == ("notice" if notices else "message")
    assert ("was not delivered" in caplog.text) != notices


async def test_a_revoked_token_ends_the_loop(shared):
    bot = Bot(shared)
    send_all(person(shared), bot, "hello")
    async with bot.connect() as team:
        await take(team, 1)
        bot.revoke()
        with pytest.raises(Unauthenticated):
            await take(team, 1)


async def test_lost_acknowledgements_and_cut_links_repeat_nothing(shared, closing):
    bob = person(shared)
    bot = Bot(shared)
    proxy = closing(FaultyProxy(shared.relay.flags["port"]))
    bot.url = proxy.url
    ids = send_all(bob, bot, "0", "1")
    seen = []
    async with bot.connect() as team:
        async for message in team.messages():
            seen.append(message.body)
            if len(seen) == 4:
                await message.acknowledge()
                break
            proxy.swallow(b"POST /v1/sessions", times=1)
            for link in list(proxy.links):
                link.cut()
            ids += send_all(bob, bot, str(len(ids)))
    assert seen == ["0", "1", "2", "3"]
    assert [bob.api.status(each) for each in ids] == ["delivered"] * 4 + ["accepted"]


@pytest.mark.slow
async def test_a_listener_outlasts_a_relay_that_is_down_and_the_rotation_of_a_saved_token(
    start_team, monkeypatch, caplog
):
    relay_team = start_team(lease_seconds=3)
    bob = person(relay_team)
    monkeypatch.setenv("BRIGADE_HOME", str(relay_team.alice.home))
    bob.send("@alice", "before the start")
    relay_team.relay.kill()

    async def restart():
        await until(lambda: "Trying again" in caplog.text)
        await anyio.to_thread.run_sync(relay_team.relay.start)

    seen = []
    async with Team.connect(name="helper") as team, anyio.create_task_group() as tasks:
        tasks.start_soon(restart)
        async for message in team.messages():
            seen.append(message.body)
            if message.body == "before the start":
                relay_team.relay.kill()
                await anyio.to_thread.run_sync(relay_team.relay.start)
                bob.send("@alice", "after a restart")
            elif message.body == "after a restart":
                await anyio.to_thread.run_sync(relay_team.alice.ok, "token", "rotate")
                bob.send("@alice", "after a rotation")
            else:
                break
        # Only renewals can keep the session online for longer than its lease.
        await anyio.sleep(4)
        assert "helper" in [session.name for session in await team.sessions()]
    assert seen == ["before the start", "after a restart", "after a rotation"]


async def trade_a_question(bot, asker):
    """Have one bot answer another's question from its loop, and return the answer."""

    async def serve(team):
        async for message in team.messages():
            await message.reply(message.body.upper())

    async with bot.connect() as serving, asker.connect() as asking:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(serve, serving)
            await until(bot.online)
            answer = await asking.ask(bot.address, "ready?")
            tasks.cancel_scope.cancel()
        return answer.body


@pytest.mark.slow
async def test_listening_and_asking_work_with_the_first_releases_relay(start_team, tmp_path):
    old = start_team(program=check_out(FIRST_RELEASE, tmp_path / "old"))
    bot = Bot(old)
    for _ in range(2):
        assert await trade_a_question(bot, Bot(old)) == "READY?"


@pytest.mark.slow
async def test_listening_and_asking_work_behind_a_proxy_that_buffers(shared, closing):
    proxy = closing(FaultyProxy(shared.relay.flags["port"], holds_streams_after=0))
    bot = Bot(shared)
    asker = Bot(shared)
    bot.url = proxy.url
    asker.url = proxy.url
    assert await trade_a_question(bot, asker) == "READY?"
    assert any("/poll" in request for request in proxy.requests)
