import base64

import pytest

from tests.support import media
from tests.support.site import KEY
from tests.support.workspace import workbook


async def test_only_this_conversations_sent_files_can_be_listed_or_read(desk):
    assert (await desk("attachment_list")).startswith("None: there are no attachments")
    sent = desk.upload("Città.csv", "a,b")
    desk.unsent.append(desk.upload("draft.txt", "private"))
    foreign = desk.upload("theirs.txt", "private", session="theirs")
    rows = (await desk("attachment_list")).splitlines()[2:]
    assert [row.rpartition(" | ")[0] for row in rows] == [f"{sent.id} | Città.csv | text/csv | 3"]
    for name in "", sent.id, "CITTA\u0300.csv":
        assert await desk("attachment_read", name=name) == "Città.csv (text/csv, 3 bytes): 3 characters in 1 line\na,b"
    for name in "draft.txt", desk.unsent[0].id, "theirs.txt", foreign.id:
        assert (await desk("attachment_read", name=name)).startswith("Error: there is no attachment")
        assert "there is no attachment" in await desk("code_run", code="files[0].text", attachments=[name])


async def test_two_files_of_one_name_are_not_guessed_between(desk):
    old, new = desk.upload("a.txt", "old"), desk.upload("a.txt", "new")
    assert f"newest first: {new.id} (a.txt), {old.id}" in await desk("attachment_read", name="a.txt")
    assert (await desk("attachment_read", name=old.id)).endswith("\nold")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
async def test_text_reads_alike_however_it_was_saved(desk, encoding):
    desk.upload("a.xml", f"più 5 €\r\nkey {KEY}\rend\r\n".encode(encoding))
    assert (await desk("attachment_read")).endswith("in 3 lines\npiù 5 €\nkey ***\nend")


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("cp1252", 2)])
async def test_another_encoding_is_named_as_the_cause(desk, encoding, line):
    desk.upload("a.csv", "room\nCaffè".encode(encoding))
    for text in await desk("attachment_read"), await desk("code_run", code="1", attachments="a.csv"):
        assert f"line {line} is not UTF-8 text; save the file as UTF-8" in text


@pytest.mark.parametrize("desk", ["limits.tool_result_bytes = 1024"], indirect=True)
async def test_all_of_a_long_file_can_be_read(desk):
    rows = "".join(f"{number},caffè\n" for number in range(500))
    desk.upload("a.txt", rows + "日本🙂" * 1000 + f"{KEY} " * 30 + "end")
    pages = await desk.pages("attachment_read")
    assert "".join(pages) == rows + "日本🙂" * 1000 + "*** " * 30 + "end"
    assert pages[0].endswith("caffè\n")
    assert (await desk("attachment_read", offset=-3)).endswith("\nend")
    assert (await desk("attachment_read", offset=10**9)).endswith("(Nothing at offset=1000000000)")


async def test_a_picture_is_shown_to_a_model_that_can_see(desk):
    desk.upload("snapshot", media.picture("green"))
    await desk("attachment_read")
    assert media.colour_at(base64.b64decode(desk.result.images[0].base64)) == "green"
    desk.sit(capabilities=())
    assert "you cannot be shown images" in await desk("attachment_read") and not desk.result.images


@pytest.mark.parametrize(("name", "mime"), [("a.zip", "application/zip"), ("a.wav", "audio/x-wav")])
async def test_other_binaries_give_only_their_name_type_and_size(desk, name, mime):
    desk.sit(capabilities=("image", "audio", "pdf", "office"))
    desk.upload(name, b"PK\0\0hidden")
    text = await desk("attachment_read")
    assert text.startswith(f"{name} ({mime}, 10 bytes). Its content cannot be read") and "hidden" not in text
    assert not desk.result.images and not desk.result.failed


async def test_a_document_comes_whole_or_as_its_masked_text(desk):
    file = desk.upload("a.pdf", media.pdf(f"Boiler {KEY}"))
    assert (await desk("attachment_read")).endswith("\nBoiler ***") and not desk.result.images
    desk.sit(capabilities=["pdf"])
    assert (await desk("attachment_read", as_text=True)).endswith("\nBoiler ***")
    await desk("attachment_read")
    assert [(item.kind, base64.b64decode(item.base64)) for item in desk.result.images] == [("pdf", file.data)]
    desk.upload("b.pdf", b"%PDF-broken")
    assert "cannot be read: it is damaged" in await desk("attachment_read", name="b.pdf")


async def test_all_of_a_long_workbook_can_be_read(desk):
    rows = [[f"room {number} " + "x" * 90, number] for number in range(350)]
    desk.upload("a.xlsx", workbook(Rooms=rows))
    text = "".join(await desk.pages("attachment_read"))
    assert text.splitlines() == ["[sheet Rooms]", *(f"{name},{number}" for name, number in rows)]


async def test_an_earlier_result_is_read_again_in_pages(desk):
    desk.upload("a.txt", "line\n" * 100)
    first = await desk("attachment_read")
    assert "".join(await desk.pages("tool_result_read", result_id="[result r1]", limit=200)) == first
    assert "has no result 'r99'" in await desk("tool_result_read", result_id="r99")


async def test_its_pictures_and_files_are_recovered_in_a_form_that_the_present_model_takes(desk):
    desk.sit(capabilities=["image", "pdf"])
    for name, data in ("a.png", media.picture()), ("a.pdf", media.pdf("Boiler")):
        await desk("attachment_read", name=desk.upload(name, data).id)
    for result_id in "r1", "r2":
        await desk("tool_result_read", result_id=result_id, item=1)
        assert desk.result.images == desk.results[result_id].images != []
    assert "(item 1 is a.png)" in await desk("tool_result_read", result_id="r1")
    assert "there is no item 2" in await desk("tool_result_read", result_id="r1", item=2)
    desk.sit()
    assert (await desk("tool_result_read", result_id="r2", item=1)).endswith("\nBoiler")
