import asyncio
import errno
import os

import pytest

from driver.assistant import shelf
from sim.provider import Answer
from state.chat_folder import ChatFolder
from tests.support.chat import NO_TITLES, Chat, use
from tests.support.time import until
from tests.support.web import Refusal


def records(site, chat):
    return site.home / f"state/assistant/manager/{chat.id}/conversation.jsonl"


async def listed(caller):
    return [row["id"] for row in await (await caller.watch("conversations")).next()]


@pytest.fixture
def fill_disk(monkeypatch):
    """The data gets into the file, as part of it would, before the failure shows."""
    fsync = os.fsync

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    return lambda is_full=True: monkeypatch.setattr(os, "fsync", full if is_full else fsync)


async def test_files_are_private_and_a_message_costs_the_same_however_late(start, site, stand_in):
    chat, sizes = await start(), []
    for _ in range(12):
        stand_in.script.append(Answer("Yes."))
        await chat.ask("hello")
        sizes.append(records(site, chat).stat().st_size)
    assert sizes[-1] - sizes[-2] < 1.1 * (sizes[1] - sizes[0])
    assert records(site, chat).read_text().startswith('{"format":1}\n')
    assert not [path for path in site.home.glob("state/assistant/**/*") if path.stat().st_mode & 0o077]
    assert max(len(item["entries"]) for item in chat.items) <= 2


async def test_a_transcript_is_in_memory_only_in_use(start, web, site, virtual_time, monkeypatch):
    chat, reads, read = await start(), [], ChatFolder.records
    monkeypatch.setattr(ChatFolder, "records", lambda folder: reads.append(1) or read(folder))
    await chat.ask("hello")
    await site.restart()
    manager = await web.manager()
    await manager.patch(chat.path, title="Renamed")
    assert await listed(manager) == [chat.id] and not reads
    for seconds, loads in (0, 1), (0, 1), (shelf.IDLE_SECONDS + shelf.TICK, 2):
        await virtual_time.advance(seconds)
        again = await Chat.open(manager, chat.id)
        assert (again.entries, again.state["title"], len(reads)) == (chat.entries, "Renamed", loads)
        await again.feed.socket.close()
        await manager.get("/session")


async def test_a_torn_last_line_loses_only_itself(start, reopen, site):
    chat = await start()
    await chat.ask("first")
    await chat.ask("second")
    await site.stop()
    records(site, chat).write_bytes(records(site, chat).read_bytes()[:-20])
    again = await reopen(chat)
    assert again.entries == chat.entries[:3] and again.state["can_retry"]
    assert await again.run("retry") == "idle"
    assert len((await reopen(chat)).entries) == 4


async def test_damaged_files_are_set_aside_and_the_others_load(start, web, site, caplog):
    first = await start()
    chats = [first, *[await Chat.new(first.caller) for _ in range(4)]]
    for chat in chats:
        await chat.ask("marker-text")
    await site.stop()
    damages = (b'"format":1', b'"format":2'), (b'"kind":"answer"', b"\0"), (b'"kind":"user"', b"\0")
    for chat, damage in zip(chats[1:], damages, strict=False):
        records(site, chat).write_bytes(records(site, chat).read_bytes().replace(*damage))
    records(site, chats[4]).write_bytes(b"")
    await site.restart()
    manager = await web.manager()
    with pytest.raises(Refusal, match="damaged, and has been set aside"):
        await Chat.open(manager, chats[3].id)
    assert await listed(manager) == [first.id]
    assert len(list(site.home.glob("state/assistant/manager/*.damaged"))) == caplog.text.count("set aside") == 4
    assert "marker-text" not in caplog.text


async def test_a_full_disk_refuses_a_message_and_a_write_and_loses_no_answer(start, reopen, site, stand_in, fill_disk):
    chat, gate = await start(profile="p.writable = $*"), asyncio.Event()
    stand_in.script += Answer(calls=use("vars_set", name="$a", value="1").calls, gate=gate), Answer("Not set.")
    await chat.start("set it")
    fill_disk()
    gate.set()
    assert await chat.ended() == "error"
    assert "No space left" in chat.state["error"] and site.table.get("$a") is None
    with pytest.raises(Refusal, match="could not be saved: No space left"):
        await chat.post("messages", text="refused")
    fill_disk(False)
    assert (await reopen(chat)).lines == ["user: set it", "work: vars_set failed", "answer: Not set."]


async def test_a_restart_in_mid_answer_keeps_what_was_said(start, reopen, stand_in, speak):
    chat = await start()
    await chat.start("hello")
    speak("So far ")
    await chat.until(lambda: len(chat.entries) == 2)
    chat = await reopen(chat)
    assert chat.lines == ["user: hello", "answer: So far"] and not stand_in.requests
    assert (chat.state["status"], chat.state["can_retry"]) == ("error", True)


@pytest.mark.slow
async def test_after_sigkill_nothing_runs_again_and_a_write_is_known(web, site, stand_in):
    web.configure(NO_TITLES, "p.writable = $*")
    stand_in.script += Answer("One."), use("vars_set", name="$a", value="1"), Answer(gate=asyncio.Event())
    async with site.process() as process:
        chat = await Chat.new(await web.manager())
        await chat.ask("first")
        await chat.start("set it")
        await until(lambda: not stand_in.script)
        process.kill()
    # As if it had died a moment earlier, in the call itself.
    *lines, _ = records(site, chat).read_bytes().splitlines(keepends=True)
    records(site, chat).write_bytes(b"".join(lines))
    async with site.process() as process:
        chat = await Chat.open(await web.manager(), chat.id)
        assert chat.lines == ["user: first", "answer: One.", "user: set it", "work: vars_set stopped"]
        assert "the driver stopped" in chat.state["error"] and len(stand_in.requests) == 3
        assert await chat.run("retry") == "idle"
        process.kill()
    assert [message.role for message in stand_in.requests[-1].messages][2:5] == ["user", "assistant", "tool"]
    async with site.process():
        again = await Chat.open(await web.manager(), chat.id)
        assert (again.entries, again.state) == (chat.entries, chat.state)
