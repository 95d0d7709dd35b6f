"""Listing, sending, asking and reading history from Python."""

import anyio
import pytest

from brigade_mcp import (
    InvalidInput,
    NoAnswer,
    NotFound,
    Team,
    TooLarge,
    Unauthenticated,
    Unauthorized,
)
from brigade_mcp.wire.ids import new_token
from tests.client.bots import Bot, bodies, person, take, until

pytestmark = pytest.mark.anyio


async def answer(session, count=1):
    await until(lambda: len(session.inbox()) == count)
    for mail in reversed(session.inbox()):
        session.send(None, f"re: {mail['body']}", reply_to=mail["message_id"])


async def test_a_program_lists_sends_and_sees_what_became_of_its_mail(shared):
    bob = person(shared, repo="shop")
    async with Bot(shared).connect() as team:
        (row,) = [each for each in await team.sessions() if each.session_id == bob.id]
        sent = await team.send(bob.id, "green", summary="build", wake=False)
        (mail,) = bob.inbox()
        bob.ack(sent.message_id)
        (record,) = (await team.history()).messages
    assert row.repo == "shop"
    assert (mail["body"], mail["summary"], mail["wake"]) == ("green", "build", False)
    assert mail["from_name"] == "worker"
    assert (record.message_id, record.status) == (sent.message_id, "delivered")


async def test_sending_under_a_name_does_not_go_online_and_replies_wait_for_the_loop(shared):
    bob = person(shared)
    bot = Bot(shared)
    async with bot.connect() as team:
        await team.send(bob.id, "deployed")
        assert bot.online() == []
    await answer(bob)
    async with bot.connect() as team:
        assert bodies(await take(team, 1)) == ["re: deployed"]


async def test_a_send_only_token_sends_under_any_name_and_cannot_listen(shared):
    bob = person(shared)
    async with Bot(shared, send_only=True).connect() as team:
        await team.send(bob.id, "one way")
        with pytest.raises(Unauthorized):
            await take(team, 1)
    assert bob.bodies() == ["one way"]


async def test_concurrent_questions_each_get_their_own_answer(shared):
    bob = person(shared)
    answers = {}

    async def ask(team, question):
        answers[question] = (await team.ask(bob.id, question)).body

    bot = Bot(shared)
    async with bot.connect() as team, anyio.create_task_group() as tasks:
        for question in "abc":
            tasks.start_soon(ask, team, question)
        await answer(bob, 3)
    assert answers == {"a": "re: a", "b": "re: b", "c": "re: c"}
    async with bot.connect() as team, team.inbox() as unread:
        assert unread == []


async def test_a_late_answer_stays_in_the_inbox_until_a_block_has_read_it(shared):
    bob = person(shared)
    async with Bot(shared).connect() as team:
        with pytest.raises(NoAnswer, match=r"No answer within 0\.1 s") as pending:
            await team.ask(bob.id, "anyone?", timeout=0.1)
        await answer(bob)
        with pytest.raises(ZeroDivisionError):
            async with team.inbox():
                raise ZeroDivisionError
        async with team.inbox() as (late,):
            assert late.reply_to == pending.value.sent.message_id
        async with team.inbox() as unread:
            assert unread == []


async def test_a_question_to_a_blocked_session_does_not_wait(shared):
    bob = person(shared, blocked="quota")
    async with Bot(shared).connect() as team:
        with pytest.raises(NoAnswer, match="out of quota"):
            await team.ask(bob.id, "now?", timeout=3600)
    assert bob.bodies() == ["now?"]


@pytest.mark.parametrize("listening", [False, True])
async def test_a_waiting_question_is_told_when_the_session_becomes_blocked(shared, listening):
    bob = person(shared)
    bot = Bot(shared)

    async def block():
        await until(bob.inbox)
        bob.report(blocked="approval")

    async with bot.connect() as team, anyio.create_task_group() as tasks:
        if listening:
            bob.send(bot.address, "wake up")
            await take(team, 1)
        tasks.start_soon(block)
        with pytest.raises(NoAnswer, match="waiting for its user's approval"):
            await team.ask(bob.id, "now?", timeout=3600)


async def test_inbox_and_history_are_read_to_their_last_page(shared):
    bob = person(shared)
    bot = Bot(shared)
    texts = [f"{number} " + "x" * 3000 for number in range(5)]
    for text in texts:
        bob.send(bot.address, text)
    assert len(bob.api("GET", "/v1/messages")["messages"]) < 4
    async with bot.connect() as team:
        async with team.inbox() as messages:
            assert bodies(messages) == texts
        history = await team.history(limit=4)
    assert bodies(history.messages) == texts[1:]
    assert history.more


async def test_errors_leave_the_block_as_themselves(shared):
    with pytest.raises(NotFound) as caught:
        async with Bot(shared).connect() as team:
            await team.ask("@nobody", "hello")
    assert caught.value.code == "not_found"


@pytest.mark.parametrize(
    ("body", "kind", "cause"),
    [
        ("", InvalidInput, "body"),
        (None, InvalidInput, "body"),
        (f"use {new_token()}", InvalidInput, "Brigade token"),
        # The size is named and not the secret, so the size was checked first.
        (new_token() + "x" * 2**20, TooLarge, "the limit is 32768"),
    ],
    ids=["empty", "none", "secret", "huge"],
)
async def test_a_bad_body_is_refused_with_its_cause(shared, body, kind, cause):
    bob = person(shared)
    async with Bot(shared).connect() as team:
        with pytest.raises(kind, match=cause):
            await team.send(bob.id, body)
    assert bob.inbox() == []


async def test_credentials_come_from_the_saved_join_or_from_the_environment(shared, monkeypatch):
    async def sender():
        bob = person(shared)
        async with Team.connect() as team:
            await team.send(bob.id, "hello")
        return bob.inbox()[0]["from_member"]

    with pytest.raises(Unauthenticated, match="not joined"):
        await sender()
    monkeypatch.setenv("BRIGADE_HOME", str(shared.alice.home))
    assert await sender() == "alice"
    bot = Bot(shared)
    for name, value in bot.variables.items():
        monkeypatch.setenv(name, value)
    assert await sender() == bot.member
