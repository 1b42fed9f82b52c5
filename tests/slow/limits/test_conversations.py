"""An Assistant's conversations, what is shown in them, and their files."""

import json
import zipfile

import pytest

from sim.provider import Answer
from state.chat import HEADER
from tests.support.capped import MB, passes
from tests.support.chat import Chat, use
from tests.support.web import Refusal

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


async def called(chat, site, tool, **arguments):
    site.stand_in.script.append(use(tool, **arguments))
    assert await chat.ask("Go.") == "idle", chat.state
    return site.message.text


@passes("Assistant: A conversation")
async def test_a_full_conversation(capped, web, site):
    """Its saved turn is repeated, since making so many would take minutes."""
    await capped.begin("assistant.disk.mb = 2000", session_persist="true")
    manager = await web.manager()
    many, large = await Chat.new(manager), await Chat.new(manager)
    assert (await many.ask("hi"), await large.ask("x" * 100_000)) == ("idle", "idle")
    await capped.stop()
    files = [site.home / f"state/assistant/manager/{chat.id}/conversation.jsonl" for chat in (many, large)]
    short, long = (file.read_bytes().removeprefix(HEADER) for file in files)
    files[0].write_bytes(HEADER + short * 4_999)
    with files[1].open("ab") as file:
        file.writelines([long] * (turns := 256 * MB // len(long)))

    await capped.start()
    many = await Chat.open(manager, many.id)
    assert await many.ask("the last") == "idle"
    for chat in many, large:
        for _ in range(20):
            with pytest.raises(Refusal, match="this conversation is full; start a new one"):
                await chat.post("messages", text="more")
    await capped.is_well(grown_mb=150)

    large = await Chat.open(manager, large.id)
    assert len(large.entries) == 2 * (turns + 1)
    assert len(many.entries) == 10_000 and await (await Chat.new(manager)).ask("anew") == "idle"
    await capped.is_well(grown_mb=450)


@passes("Assistant: Conversations with no message yet", "Assistant: Markdown")
async def test_empty_conversations_and_markdown(capped, web, stand_in):
    await capped.begin()
    manager, data = await web.manager(), bytes(4 * MB)
    theirs, chats = await Chat.new(await web.occupant()), []
    for _ in range(100):
        chats.append(Chat(manager, (await manager.post("/assistant/conversations"))["id"]))
        await chats[-1].upload("a.txt", data)
    with pytest.raises(Refusal, match="there is no such conversation"):
        await Chat.open(manager, chats[-17].id)
    assert (await Chat.open(manager, chats[-16].id)).tags == {"a.txt": False}
    assert await theirs.ask("hi") == "idle"

    async def shown(text):
        stand_in.script.append(Answer(text))
        chat = await Chat.new(manager)
        assert await chat.ask("hi") == "idle"
        return chat.entries[-1]["blocks"]

    def paragraphs(size):
        return ("**a**".ljust(998, "b") + "\n\n") * (size // 1_000 - 1) + "c" * (1_000 + size % 1_000)

    for make, most, gross in (
        (paragraphs, 200_000, 1_000_000),
        (lambda depth: ">" * depth + "**a**", 23, 50_000),
        (lambda size: "**a**".ljust(size, "b"), 20_000, 190_000),
    ):
        assert "**a**" not in json.dumps(await shown(make(most)))
        for size in most + 1, gross:
            assert json.dumps(make(size)) in json.dumps(await shown(make(size)))
    await capped.is_well(grown_mb=200)


@passes(
    "session-files.md: | At most, for all users together | 128 | 64 |",
    "session-files.md: | Expire after | 4 hours | 1 hour |",
    "session-files.md: Up to 64 downloads, all or none",
    "session-files.md: is cut to 200 bytes with its extension kept",
    "session-files.md: An occupant who holds more than a quarter of that limit loses theirs first",
)
async def test_the_number_and_age_of_files(warped, web, site):
    await warped.begin()
    manager, occupant = await web.manager(), await web.occupant()
    chat = await Chat.new(manager)
    await chat.upload("é" * 5_000 + ".txt")
    flood = [await Chat.new(occupant) for _ in range(10)]
    for each in flood:
        for number in range(32):
            await each.upload(f"{number}.txt")
    assert [len((await Chat.open(occupant, each.id)).tags) for each in flood] == [0] * 6 + [31, 32, 32, 32]
    assert list((await Chat.open(manager, chat.id)).tags) == ["é" * 98 + ".txt"]

    async def downloads():
        entries = (await Chat.open(manager, chat.id)).entries
        return [file["available"] for entry in entries for file in entry.get("files", ()) if "available" in file]

    for count in 65, 10_000, 64, 1:
        files = [{"name": f"{number}.txt", "content": "a"} for number in range(count)]
        result = await called(chat, site, "artifact_create_many", files=files)
        assert ("Error" in result and "64" in result) == (count > 64), result
    assert await downloads() == [False] + [True] * 64
    await warped.skip(3_601)
    assert not any(await downloads()) and (await Chat.open(occupant, flood[-1].id)).tags
    await warped.skip(3 * 3_600)
    assert not (await Chat.open(occupant, flood[-1].id)).tags
    await warped.is_well(grown_mb=80)


@passes(
    "Tables: Cells, with those that short rows leave out",
    "session-files.md: Pages of 12,000 characters",
    "session-files.md: Up to twice `limits.file_mb` of text is extracted",
    "session-files.md: The result, up to 8 MB, becomes a download",
    "session-files.md: A script takes up to twice `limits.file_mb` of text",
)
async def test_what_scripts_take_and_make(capped, web, site, tmp_path):
    await capped.begin()
    chat = await Chat.new(await web.manager())
    with zipfile.ZipFile(tmp_path / "long.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", "<body>" + f"<p>{'x' * MB}</p>" * 90 + "</body>")
    uploads = {"a.txt": b"x" * 12 * MB, "b.txt": b"x" * 12 * MB, "c.txt": b"x"}
    uploads["long.docx"] = (tmp_path / "long.docx").read_bytes()
    assert await chat.ask("Here.", files=[await chat.upload(*upload) for upload in uploads.items()]) == "idle"

    async def run(code, **more):
        return await called(chat, site, "code_run", code=code, **more)

    page = await called(chat, site, "attachment_read", name="a.txt")
    assert "x" * 12_000 in page and "x" * 12_001 not in page and "offset=12000" in page
    assert f"Result: {12 * MB}" in await run("files[1].text.length", attachments=["a.txt", "b.txt"])
    for names in ["a.txt", "b.txt", "c.txt"], ["a.txt"] * 32, ["long.docx"]:
        assert f"a script takes up to {24 * MB} characters" in await run("1", attachments=names)
    assert "Error" not in await run('"x".repeat(8e6)', save_as="a.txt")
    for size in 8 * MB + 1, 15 * MB:
        assert "over 8 MB" in await run(f'"x".repeat({size})', save_as="a.txt")
    for count in 1_000, 1_010, 20_000:
        result = await run(f"Array.from({{length: {count}}}, (_, n) => ({{[n]: 1}}))", save_as="a.csv")
        assert (f"the rows have {count} different keys" in result) == (count > 1_000), result
    await capped.is_well(grown_mb=350)
