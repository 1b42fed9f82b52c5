"""From an upload to a download, as a page and a model do it."""

import pytest

from sim.provider import Answer
from tests.support import media
from tests.support.chat import NO_TITLES, Chat, use
from tests.support.turns import results
from tests.support.web import Refusal


async def test_a_script_turns_an_upload_into_a_download(web, stand_in):
    manager = await web.start(NO_TITLES)
    chat = await Chat.new(manager)
    sent = await chat.upload("consumi.csv", "room;kWh\r\nCaffè;-1,5\r\nHall;20\r\n".encode("utf-8-sig"))
    await chat.upload("later.txt")
    script = {"code": "files[0].rows.filter(row => row.kWh < 0)", "attachments": ["consumi.csv"], "save_as": "low.csv"}
    stand_in.script += use("attachment_list"), use("code_run", **script), Answer("Here.")
    assert await chat.ask("Which are low?", files=[sent]) == "idle"
    listing, made = results(stand_in.requests[-1])
    assert "consumi.csv" in listing and "later.txt" not in listing
    [file] = next(entry["files"] for entry in chat.entries if entry["kind"] == "files")
    assert f"[low.csv]({file['url']})" in made
    async with manager.http.get(web.url + file["url"]) as response:
        assert (await response.read()).decode() == "\ufeffroom,kWh\r\nCaffè,-1.5\r\n"


async def test_a_document_is_recovered_after_a_restart_and_only_in_its_own_conversation(web, site, stand_in):
    chat, pdf = await Chat.new(await web.start(NO_TITLES, "p.base_capabilities = tools, pdf")), media.pdf("Boiler")
    stand_in.script += use("attachment_read", name="a.pdf"), Answer("Read.")
    await chat.ask("Read it.", files=[await chat.upload("a.pdf", pdf)])
    assert site.message.documents == [pdf]
    await site.restart()
    manager = await web.manager()
    for other, documents in (await Chat.open(manager, chat.id), [pdf]), (await Chat.new(manager), []):
        stand_in.script += use("tool_result_read", result_id="r1", item=1), Answer("Again.")
        assert await other.ask("Once more.") == "idle"
        assert [data for message in stand_in.requests[-1].messages for data in message.documents] == documents


async def test_an_occupants_files_are_their_own(web, site, stand_in):
    await web.start(NO_TITLES)
    first, second = await web.occupant(), await web.occupant("second")
    chat = await Chat.new(first)
    upload = await chat.upload("mine.txt", b"private")
    stand_in.script += use("artifact_create", name="a.txt", content="made"), Answer("Here.")
    await chat.ask("Make it.", files=[upload])
    [file] = next(entry["files"] for entry in chat.entries if entry["kind"] == "files")
    path = file["url"].removeprefix("/api/client")
    assert await first.get(path) == b"made"
    with pytest.raises(Refusal, match="no longer available"):
        await second.get(path)
    stand_in.script += use("attachment_read", name=upload), Answer("None.")
    await (await Chat.new(second)).ask("Read theirs.")
    assert "there are no attachments" in site.message.text
