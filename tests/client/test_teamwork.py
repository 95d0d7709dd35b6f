"""Groups, channels, pins, files, search and aliases, as a program meets them."""

import pytest

from brigade_mcp import Conflict, InvalidInput, NotFound, TooLarge
from tests.client.bots import Bot, bodies, take

pytestmark = pytest.mark.anyio


async def test_a_reply_to_all_reaches_the_group_and_a_plain_one_only_the_sender(shared):
    bots = [Bot(shared) for _ in range(3)]
    async with (
        bots[0].connect(None) as first,
        bots[1].connect() as second,
        bots[2].connect(None) as third,
    ):
        await first.send(f"{bots[1].address},{bots[2].address}", "Monday?")
        (message,) = await take(second, 1)
        assert sorted(message.group) == sorted(bot.member for bot in bots)
        await message.reply("Between us: no.")
        await message.reply("Fine by me.", all=True)

        async with first.inbox() as mail:
            assert bodies(mail) == ["Between us: no.", "Fine by me."]
        async with third.inbox() as mail:
            assert bodies(mail) == ["Monday?", "Fine by me."]


async def test_a_listener_gets_files_and_a_repeated_reply_with_files_is_sent_once(shared, tmp_path):
    sender = Bot(shared)
    worker = Bot(shared)
    diff = tmp_path / "change.diff"
    diff.write_bytes(b"+line\n" * 20_000)
    steps = []
    async with sender.connect(None) as sending, worker.connect() as working:
        sent = await sending.send(
            worker.address, files=[diff], progress=lambda *step: steps.append(step)
        )
        assert steps[-1] == ("change.diff", 120_000, 120_000)

        # Leaving the loop makes the message come again, as a crash would.
        for report in ("first", "first", "second"):
            (tmp_path / "report.txt").write_text(report)
            async for message in working.messages():
                await message.reply("Done.", files=[tmp_path / "report.txt"])
                break
        assert message.body == "Attached: change.diff"
        assert message.files == sent.files
        saved = await working.get_file(message.files[0].file_id, tmp_path / "copy")
        assert saved.path.read_bytes() == diff.read_bytes()

        async with sending.inbox() as replies:
            assert [reply.files[0].bytes for reply in replies] == [len("first"), len("second")]


async def test_a_message_that_would_be_refused_uploads_none_of_its_files(shared, tmp_path):
    (tmp_path / "log").write_text("fine")
    steps = []
    options = {"files": [tmp_path / "log"], "progress": lambda *step: steps.append(step)}
    async with Bot(shared).connect() as team:
        with pytest.raises(InvalidInput, match="AWS access key"):
            await team.send("@alice", "AKIA" + "A" * 16, **options)
        with pytest.raises(TooLarge, match=r"send --attach.*TeamShareFile"):
            await team.send("@alice", "x" * 40_000, **options)
        with pytest.raises(InvalidInput, match="as a list"):
            await team.send("@alice", "Here.", files=str(tmp_path / "log"))
        with pytest.raises(InvalidInput, match="body"):
            await team.send("@alice")
    assert steps == []


async def test_a_listener_gets_posts_and_pins_and_hears_that_a_pin_is_lifted(shared):
    async with Bot(shared).connect(None) as author, Bot(shared).connect() as reader:
        await reader.join_channel("#Builds")
        await reader.join_channel("general")
        await author.send("#builds", "Green again.")
        (post,) = await take(reader, 1)
        assert (post.channel, post.pin, post.wake) == ("builds", None, False)

        freeze = await author.send("#general", "Freeze.", pin_for="2d")
        (pin,) = await take(reader, 1)
        assert pin.pin == freeze.pin
        assert (await author.pins()).pins[0].body == "Freeze."
        await author.unpin(freeze.message_id.upper())
        (notice,) = await take(reader, 1, notices=True)
        assert notice.unpins == freeze.message_id

        assert not (await reader.leave_channel("builds")).subscribed
        joined = {each.name: each.subscribed for each in (await reader.channels()).channels}
        assert joined == {"builds": False, "general": True}
        assert bodies((await reader.history(channel="builds")).messages) == ["Green again."]


async def test_search_and_history_are_paged_and_keep_to_dates(shared):
    async with Bot(shared).connect(None) as team:
        ids = [(await team.send("@alice", f"walrus {n}")).message_id for n in range(3)]
        first = await team.search("walrus", since="1d", limit=2)
        second = await team.search("walrus", since="1d", limit=2, cursor=first.next)
        assert [match.message_id for match in first.matches + second.matches] == ids[::-1]
        assert second.next is None
        assert (await team.search("walrus", until="1d")).matches == []
        assert bodies((await team.history(before=ids[1], since="1d")).messages) == ["walrus 0"]
        assert (await team.history(until="2020-01-01")).messages == []


async def test_an_alias_is_an_address_of_one_member_until_it_is_removed(shared):
    owner = Bot(shared)
    async with owner.connect(None) as own, Bot(shared).connect(None) as other:
        await own.add_alias("owner@example.com")
        assert (await other.aliases())[owner.member] == ["owner@example.com"]
        with pytest.raises(Conflict):
            await other.add_alias("owner@example.com")
        sent = await other.send("owner@example.com", "Hello.")
        assert sent.recipients[0].member == owner.member

        await own.remove_alias("owner@example.com")
        with pytest.raises(NotFound):
            await other.send("owner@example.com", "Hello again.")
