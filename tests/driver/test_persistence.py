import asyncio
import errno
import threading
from pathlib import Path

import pytest

from datapoints.names import Pattern
from sim.provider import Answer
from state import disk
from state.conversation import decode
from tests.support import media
from tests.support.time import until


def saved(site, session="s"):
    return decode((site.sessions / f"{session}.jsonl").read_bytes())


async def test_a_session_comes_back_whole(site):
    (site.home / "a.png").write_bytes(media.picture())
    client = await site.start(session_persist=True)
    site.stand_in.script.append(Answer("Red."))
    await client.write("aigen.session.new", "zebra")
    before = await client.ask("colour of file:a.png")
    await client.write("aigen.session.s.attach", "cam:hall")
    client = await site.restart()
    assert await client.session() == before
    assert await client.get("aigen.session.list") == "zebra, s"
    await client.ask("sure?")
    assert site.conversation == ["colour of", "Red.", "sure? [camera frame unavailable: hall - unknown camera: hall]"]
    assert site.stand_in.requests[-1].messages[0].images == [media.picture()]


async def test_without_the_option_nothing_is_written(site):
    await (await site.start()).ask("hello")
    assert await (await site.restart()).get("aigen.session.list") == ""
    assert [path.name for path in (site.home / "state/drivers").rglob("*") if path.is_file()] == ["aigen.lock"]
    assert not [path for path in (site.home / "state").rglob("*") if path.is_file() and b"hello" in path.read_bytes()]


async def test_a_turn_is_on_disk_before_any_of_it_is_published(site):
    client = await site.start(session_persist=True)
    await client.write("aigen.session.new", "s")
    on_disk = []
    site.table.subscribe(Pattern("aigen.session.s.tokens.input"), lambda _: on_disk.append(saved(site)))
    values = await client.ask("hello")
    assert [(c.state.status, c.state.response, len(c.turns)) for c in on_disk] == [("idle", values["response"], 1)]


async def test_an_interrupted_turn_is_reported_and_not_run_again(site):
    client = await site.start(session_persist=True)
    site.stand_in.script += [Answer("one"), Answer("never", gate=asyncio.Event())]
    await client.ask("first")
    await client.write("aigen.session.s.send", "second")
    await until(lambda: len(site.stand_in.requests) == 2)
    client = await site.restart()
    values = await client.session()
    assert (values["status"], values["response"]) == ("error", "one")
    assert "the driver stopped" in values["error"]
    await client.ask("third")
    assert (site.conversation, len(site.stand_in.requests)) == (["first", "one", "third"], 3)


@pytest.mark.parametrize("actions", [["close"], ["history.clear", "reset"]])
async def test_a_discarded_conversation_leaves_the_disk(site, actions):
    client = await site.start(session_persist=True)
    await client.ask("confidential")
    for action in actions:
        await client.write(f"aigen.session.s.{action}")
    assert not any(b"confidential" in path.read_bytes() for path in site.sessions.iterdir())
    assert await (await site.restart()).get("aigen.session.list") == ("" if actions == ["close"] else "s")


async def test_time_while_stopped_counts_towards_the_timeout(site, virtual_time):
    client = await site.start(session_persist=True, session_timeout=10)
    await client.ask("hello", "old")
    await virtual_time.advance(400)
    await client.ask("hello", "young")
    await site.stop()
    await virtual_time.advance(400)
    client = await site.restart()
    assert await client.get("aigen.session.list") == "young"
    assert 190 <= int(await client.get("aigen.session.young.expires")) <= 200
    await until(lambda: not (site.sessions / "old.jsonl").exists())


async def test_changed_options_and_models_apply_to_what_was_saved(site):
    (site.home / "a.png").write_bytes(media.picture())
    client = await site.start(session_persist=True)
    await client.ask("first")
    await client.ask("second file:a.png")
    client = await site.start(
        profile="p.base_model = stand-in-text", wire="ollama", session_persist=True, history_maxsize=2
    )
    assert (await client.ask("third"))["status"] == "idle"
    assert site.conversation[::2] == ["second", "third"]
    assert "[no longer attached: a.png]" in site.stand_in.requests[-1].messages[0].text


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"\0" * len(data),
        lambda data: data[:30],
        lambda data: data.replace(b'"role":"user"', b'"role":"usr"'),
        lambda data: data.replace(b'{"format":1}', b'{"format":2}'),
    ],
)
async def test_a_damaged_file_is_set_aside_and_the_rest_load(site, caplog, damage):
    client = await site.start(session_persist=True)
    for session in "bad", "good":
        await client.ask("confidential", session)
    await site.stop()
    damaged = damage((site.sessions / "bad.jsonl").read_bytes())
    (site.sessions / "bad.jsonl").write_bytes(damaged)
    client = await site.restart()
    assert await client.get("aigen.session.list") == "good"
    assert [aside.read_bytes() for aside in site.sessions.glob("bad.jsonl.*.damaged")] == [damaged]
    assert "bad.jsonl was set aside" in await client.get("aigen.warning")
    assert "bad.jsonl was set aside" in caplog.text
    assert "confidential" not in caplog.text


@pytest.mark.parametrize("name", ["drivers/aigen/aigen/sessions/gate.jsonl", "variables.json"])
async def test_a_damaged_file_on_a_read_only_disk_stops_no_start_and_is_not_written_over(site, monkeypatch, name):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    (path := site.home / "state" / name).parent.mkdir(parents=True)
    path.write_text("rubbish\n")
    with monkeypatch.context() as read_only:
        read_only.setattr(Path, "rename", refuse)
        client = await site.start(session_persist=True)
    await client.ask("hello", "gate")
    await client.write("$mode!", "away")
    assert [aside.read_text() for aside in path.parent.glob("*.damaged")] == ["rubbish\n"]
    assert '"format"' in path.read_text()


@pytest.mark.parametrize("failing", [1, 2])
async def test_a_turn_that_cannot_be_saved_says_so_and_the_file_recovers(site, monkeypatch, failing):
    client = await site.start(session_persist=True)
    site.stand_in.script.append(Answer("one"))
    await client.ask("first")
    append, writes = disk.append, iter(range(1, 100))

    def append_half(path, data, **options):
        if path.suffix != ".jsonl" or next(writes) != failing:  # the log appends too
            return append(path, data, **options)
        append(path, data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(disk, "append", append_half)
    site.stand_in.script.append(Answer("two"))
    values = await client.ask("second")
    assert (values["status"], values["response"]) == ("idle", "two")
    assert ("could not be saved yet, so a restart may lose it: No space left" in values["warning"]) == (failing == 2)
    await (await site.restart()).ask("third")
    assert site.conversation == ["first", "one", "second", "two", "third"]


@pytest.mark.parametrize(
    ("action", "turns", "staged"), [("attach", 2, ("a.txt",)), ("history.clear", 1, ()), ("reset", 1, ())]
)
async def test_a_command_while_the_turn_is_being_saved_is_not_lost(site, monkeypatch, action, turns, staged):
    client = await site.start(session_persist=True)
    await client.ask("first")
    append, writing, go_on = disk.append, threading.Event(), threading.Event()

    def slow_append(path, data, **options):
        if b"second" in data:
            writing.set()
            go_on.wait(20)
        append(path, data, **options)

    monkeypatch.setattr(disk, "append", slow_append)
    await client.write("aigen.session.s.send", "second")
    await until(writing.is_set)
    done = site.table.command(f"aigen.session.s.{action}", "a.txt", "test")
    go_on.set()
    await done
    values = await client.finished()
    on_disk = saved(site)
    assert (on_disk.state.status, on_disk.state.response) == ("idle", values["response"])
    assert (len(on_disk.turns), on_disk.state.staged) == (turns, staged)


@pytest.mark.parametrize(("action", "left"), [("close", ""), ("history.clear", "s")])
@pytest.mark.parametrize("until_stop", [False, True])
async def test_a_discard_that_cannot_be_saved_is_reported_and_saved_later(site, virtual_time, action, left, until_stop):
    client = await site.start(session_persist=True)
    site.stand_in.script.append(Answer("noted"))
    await client.ask("confidential")
    away = site.sessions.rename(site.home / "away")
    site.sessions.write_text("no folder")
    assert (await client.request(f"IO aigen.session.s.{action}")).startswith("ERR offline done, but not yet saved")
    assert "not yet saved" in await client.get("aigen.rejected")
    site.sessions.unlink()
    away.rename(site.sessions)
    await (site.stop() if until_stop else virtual_time.advance(15))

    def is_discarded():
        try:
            return b"confidential" not in (site.sessions / "s.jsonl").read_bytes()
        except FileNotFoundError:
            return True

    await until(is_discarded)
    assert await (await site.restart()).get("aigen.session.list") == left


async def test_reset_takes_staged_paths_off_the_disk(site):
    client = await site.start(session_persist=True)
    await client.write("aigen.session.s.attach", "confidential.txt")
    await client.write("aigen.session.s.reset")
    assert b"confidential" not in (site.sessions / "s.jsonl").read_bytes()
