"""Tasks and claims, as a program meets them."""

from contextlib import aclosing

import anyio
import pytest

from brigade_mcp import Conflict, InvalidInput, Team, TooLarge, Unavailable, Unfinished
from brigade_mcp.local.repository_key import repository_key
from tests.client.bots import Bot, take, until
from tests.support.git import Repository
from tests.support.processes import wait_for
from tests.support.proxies import FaultyProxy

pytestmark = pytest.mark.anyio


@pytest.fixture
def repo(tmp_path):
    """A repository's name that keeps a test's tasks from the other tests' workers."""
    return tmp_path.name


async def work_on(bot, repo, handle):
    async with bot.connect() as team:
        async for task in team.work(repo=repo):
            await handle(team, task)


async def test_of_many_programs_that_take_one_task_at_once_one_gets_it(shared, repo):
    holders = []

    async def try_to_take(bot):
        async with bot.connect() as team:
            try:
                holders.append((await team.take_task(task.task_id)).holder)
            except Conflict:
                return

    async with Bot(shared).connect() as author:
        task = await author.add_task("Only one", to=f"repo:{repo}")
        async with anyio.create_task_group() as takers:
            for _ in range(5):
                takers.start_soon(try_to_take, Bot(shared))
        assert holders == [(await author.task(task.task_id)).holder]


async def test_two_workers_share_a_plan_in_order_and_its_author_hears_of_each(shared, repo):
    started = []

    async def handle(team, task):
        started.append(task.title)
        await team.finish_task(task.task_id, task.body.upper())

    async with Bot(shared).connect() as author, anyio.create_task_group() as workers:
        parts = [await author.add_task(name, name, to=f"repo:{repo}") for name in "abcde"]
        ids = [part.task_id for part in parts]
        last = await author.add_task("last", "last", to=f"repo:{repo}", after=ids)
        for _ in range(2):
            workers.start_soon(work_on, Bot(shared), repo, handle)

        assert (await author.wait_for_task(last.task_id, timeout=60)).result == "LAST"
        told = await take(author, 6)
        workers.cancel_scope.cancel()
    assert sorted(started[:5]) == list("abcde")
    assert started[5:] == ["last"]
    assert sorted(each.task.task_id for each in told) == sorted([*ids, last.task_id])
    assert {each.task.event for each in told} == {"done"}


async def test_a_task_comes_again_after_a_crash_and_is_given_back_if_left(shared, repo):
    bot = Bot(shared)
    handled = []

    async def crash(team, task):
        handled.append(task.task_id)
        raise ZeroDivisionError

    async def ignore(team, task):
        handled.append(task.task_id)

    async with Bot(shared).connect() as author, anyio.create_task_group() as workers:
        task = await author.add_task("Tricky", to=f"repo:{repo}")
        with pytest.raises(ZeroDivisionError):
            await work_on(bot, repo, crash)
        assert (await author.task(task.task_id)).holder == bot.member

        workers.start_soon(work_on, bot, repo, ignore)
        (told,) = await take(author, 1)
        assert told.task.event == "released"
        assert "left it unfinished" in told.body
        with pytest.raises(Unfinished, match="passed it over") as pending:
            await author.wait_for_task(task.task_id, timeout=1)
        workers.cancel_scope.cancel()
    assert pending.value.task.status == "open"
    assert handled == [task.task_id] * 2


async def test_a_worker_can_read_mail_meanwhile_and_stops_working_with_its_loop(shared, repo):
    bot = Bot(shared)
    async with Bot(shared).connect() as author, bot.connect() as team:
        task = await author.add_task("Talk it over", to=f"repo:{repo}")
        async with aclosing(team.work(repo=repo)) as tasks:
            assert (await anext(tasks)).task_id == task.task_id
            assert [(row["takes_tasks"], row["state"]) for row in bot.online()] == [(True, "busy")]
            await author.send(None, "Use Redis.", reply_to=task.message_id)
            (advice,) = await take(team, 1)
            assert advice.body == "Use Redis."
            await team.fail_task(task.task_id, "We have no Redis.")
        await until(lambda: not bot.online()[0]["takes_tasks"])


@pytest.mark.slow
async def test_a_worker_and_a_wait_both_outlast_a_restart_of_the_relay(team, closing):
    async def handle(working, task):
        await working.finish_task(task.task_id, "After the restart.")

    def restart():
        wait_for(lambda: sum(line.startswith("GET /v1/tasks/") for line in proxy.requests) > 1)
        team.relay.kill()
        team.relay.start()
        team.alice.api("POST", f"/v1/tasks/{task.task_id}/assign", idempotency_key="k")

    bot = Bot(team)
    proxy = closing(FaultyProxy(team.relay.flags["port"]))
    connecting = Team.connect(url=proxy.url, token=Bot(team).token)
    async with connecting as author, anyio.create_task_group() as others:
        task = await author.add_task("Patience", to="repo:elsewhere")
        others.start_soon(work_on, bot, "shop", handle)
        await until(lambda: any(row["takes_tasks"] for row in bot.online()))
        others.start_soon(anyio.to_thread.run_sync, restart)
        assert (await author.wait_for_task(task.task_id, timeout=90)).result == "After the restart."
        others.cancel_scope.cancel()


@pytest.mark.slow
async def test_a_call_that_got_no_answer_can_be_made_again_and_counts_once(shared, repo, closing):
    async def twice(call):
        proxy.swallows = lambda request: request.startswith(b"POST /v1/tasks")
        with pytest.raises(Unavailable, match="may or may not"):
            await call()
        proxy.swallows = lambda request: False
        return await call()

    proxy = closing(FaultyProxy(shared.relay.flags["port"]))
    async with Team.connect(url=proxy.url, token=Bot(shared).token) as team:
        task = await twice(lambda: team.add_task("Once", to=f"repo:{repo}"))
        assert len((await team.tasks(repo=repo)).tasks) == 1
        await team.take_task(task.task_id)
        done = await twice(lambda: team.finish_task(task.task_id, "Done once."))
        assert (done.status, done.late_results) == ("done", [])


async def test_bad_arguments_raise_brigades_own_errors(shared, tmp_path):
    folder = Repository.create(tmp_path / "shop").root
    async with Bot(shared).connect(folder=folder) as team:
        calls = {
            "as a list of task ids": team.add_task("Title", after="task_1"),
            "title": team.add_task(None),
            "body": team.add_task("Title", "\ud800"),
            "task_id": team.take_task(42),
            "status": team.tasks("pending"),
            "above zero": team.wait_for_task("task_1", timeout=0),
            "paths as a list": team.claim("db"),
            "paths": team.claim([]),
            "text or a Path": team.claim([42]),
            "minutes": team.claim(["db"], minutes=0),
            "paths or all": team.release_claims(["db"], everywhere=True),
        }
        for cause, call in calls.items():
            with pytest.raises(InvalidInput, match=cause):
                await call
        with pytest.raises(TooLarge, match="body_bytes"):
            await team.add_task("Title", "x" * 10_000_000)


async def test_a_program_claims_paths_and_sees_the_overlaps_of_its_repository(shared, tmp_path):
    ours = Repository.create(tmp_path / "ours", remote="https://example.com/acme/shop").root
    namesake = Repository.create(tmp_path / "other", remote="https://example.com/rival/shop").root
    for branch in ("backfill", "api"):
        session = Bot(shared).api.session()
        shared_edits = {"repo_key": repository_key(ours), "repo": "shop", "paths": ["db/a.sql"]}
        session.api("PUT", f"{session.path}/edits", epoch=1, branch=branch, **shared_edits)

    async with Bot(shared).connect(folder=ours) as team:
        claimed = await team.claim([ours / "db"], reason="Migrating", minutes=5)
        assert sorted(each.branch for each in claimed.conflicts) == ["api", "backfill"]
        assert [claim.path for claim in (await team.claims()).claims] == ["db"]
        assert [each.path for each in (await team.overlaps()).overlaps] == ["db/a.sql"]
        assert (await team.overlaps(folder=namesake)).overlaps == []

        assert await team.release_claims([]) == 0
        assert await team.release_claims(folder=namesake) == 0
        assert await team.release_claims(everywhere=True) == 1
