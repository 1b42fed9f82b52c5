"""Uploads, downloads and kept results."""

import asyncio
from contextlib import suppress
from datetime import timedelta

import pytest

from sim.provider import Answer, Fault
from tests.support import media
from tests.support.chat import Chat, use
from tests.support.site import WIRES
from tests.support.web import Refusal


def pictures(seen):
    return [media.colour_at(image) for message in seen.messages for image in message.images]


async def test_what_runs_do_with_tags(start, site, stand_in, virtual_time):
    chat, gate = await start(), asyncio.Event()
    sent, removed = await chat.upload("file:sent.txt", b"marker-content"), await chat.upload("removed.txt")
    await chat.caller.delete(f"{chat.path}/uploads/{removed}")
    with pytest.raises(Refusal, match="attach it again"):
        await chat.post("messages", text="read", files=[removed])

    stand_in.script.append(Fault("auth"))
    assert await chat.ask("", files=[sent]) == "error"
    ((name, submitted),) = chat.tags.items()
    assert submitted and f"{name!r} (14 bytes)" in site.message.text and "marker-content" not in site.message.text
    assert chat.entries[0]["files"] == [{"name": name, "size": 14}]

    stand_in.script += Answer(calls=use("attachment_list").calls, gate=gate), Answer("Read.")
    await chat.post("retry")
    later = await chat.upload("later.txt")
    await chat.until(lambda: chat.tags == {name: True, "later.txt": False})
    gate.set()
    await chat.until(lambda: chat.state["status"] == "idle")
    assert chat.tags == {"later.txt": False}
    assert name in site.message.text and "later.txt" not in site.message.text

    stand_in.script.append(use("attachment_read", name=name))
    await chat.ask("and what does it say?")
    assert "marker-content" in site.message.text

    other = await Chat.new(chat.caller)
    await other.caller.delete(f"{other.path}/uploads/{later}")
    with pytest.raises(Refusal, match="attach it again"):
        await other.post("messages", text="read", files=[later])
    assert (await Chat.open(chat.caller, chat.id)).tags == {"later.txt": False}
    virtual_time.set(virtual_time.now() + timedelta(hours=4))
    assert (await Chat.open(chat.caller, chat.id)).tags == {}


async def test_an_upload_over_a_limit_is_refused_unread(start, web):
    chat = await start("limits.file_mb = 0.01\nlimits.attachments = 1")

    async def never():
        yield b"x"
        await asyncio.Event().wait()

    with pytest.raises(Refusal, match=r"at most 0\.01 MB"):
        await chat.caller.request(
            "POST", f"{chat.path}/uploads?name=a", data=never(), headers={"content-length": "99999"}
        )
    slow = asyncio.create_task(chat.upload("slow", never()))
    await asyncio.sleep(0.05)
    await chat.caller.get("/session")
    with pytest.raises(Refusal, match="too many files are being uploaded"):
        await chat.upload("second")
    slow.cancel()
    for _ in range(1000):
        with suppress(Refusal):
            await chat.upload("third")
            break
    with pytest.raises(Refusal, match="at most 1 files"):
        await chat.upload("fourth")
    assert list((await Chat.open(chat.caller, chat.id)).tags) == ["third"]


async def test_a_download_is_linked_and_goes_with_its_conversation(start, site, stand_in):
    chat = await start()
    stand_in.script += [use("artifact_create", name="report.csv", content="a,b"), Answer("Here.")]
    await chat.ask("a report")
    assert chat.lines[1:] == ["work: artifact_create done", "answer: Here.", "files: report.csv"]
    (file,) = chat.entries[-1]["files"]
    path = file["url"].removeprefix("/api/manager")
    assert file["available"] and (await chat.caller.get(path)).endswith(b"a,b")
    await chat.caller.delete(chat.path)
    for gone in chat.caller.get(path), chat.until(lambda: False):
        with pytest.raises(Refusal):
            await gone
    assert not list(site.home.glob("state/assistant/*/*"))


@pytest.mark.parametrize("wire", [pytest.param(w, marks=[pytest.mark.slow] * (w != "ollama")) for w in WIRES])
async def test_a_result_and_its_picture_outlast_compaction_and_a_restart(start, reopen, stand_in, wire):
    chat = await start(wire=wire)
    stand_in.script.append(use("attachment_read"))
    await chat.ask("look", files=[await chat.upload("door.png", media.picture("blue"))])
    await chat.run("compact")
    chat = await reopen(chat)
    stand_in.script.append(use("tool_result_read", result_id="r1", item=1))
    assert await chat.ask("look again") == "idle"
    assert [pictures(seen) for seen in stand_in.requests[-2:]] == [[], ["blue"]] and not stand_in.rejections

    (picture,) = (await chat.caller.get(f"{chat.path}/results/r1"))["media"]
    assert media.colour_at(await chat.caller.get(picture["url"].removeprefix("/api/manager"))) == "blue"
    other = await Chat.new(chat.caller)
    stand_in.script.append(use("tool_result_read", result_id="r2"))
    await other.ask("look")
    assert other.lines[1] == "work: tool_result_read failed"


async def test_only_the_newest_pictures_are_sent_again_and_none_is_in_the_records(start, reopen, site, stand_in):
    chat = await start()
    for colour in "red", "red", "green", "blue", "green", "blue":
        (site.home / "a.png").write_bytes(media.picture(colour))
        await chat.ask("see file:a.png")
    await (await reopen(chat)).ask("compare")
    assert pictures(stand_in.requests[-1]) == ["green", "blue", "green", "blue"]
    (folder,) = site.home.glob("state/assistant/manager/*")
    assert len(list(folder.glob("turn-*"))) == 4 and "base64" not in (folder / "conversation.jsonl").read_text()
