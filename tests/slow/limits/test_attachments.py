"""Files that are too many, too large, or small until they are opened."""

import asyncio
import struct

import pytest

from tests.support import media
from tests.support.bombs import black_png, deflated, pdf_with, write_docx
from tests.support.capped import GB, MB, passes, sparse
from tests.support.processes import children_of
from tests.support.running import PATIENCE
from tests.support.time import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


async def left_out(capped, name):
    """The warning. The message must have gone, with the file's note."""
    values = await capped.line.ask(f"see file:{name}", name.replace(".", "-"))
    assert (values["status"], capped.site.message.attachments) == ("idle", [])
    assert capped.site.prompt == f"see [file not found: {name}]"
    return values["warning"]


@passes("limits.attachments")
async def test_attachments_of_one_message(capped, site):
    (site.home / "a.png").write_bytes(media.picture())
    client = await capped.begin(wire="anthropic")
    for count in 32, 33, 5_000:
        values = await client.ask("file:a.png " * count, f"s{count}")
        assert len(site.message.images) == 32 and site.prompt.count("[file not found: a.png]") == count - 32
        assert ("a message takes 32 attachments (limits.attachments)" in values["warning"]) == (count > 32)
    assert "(limits.attachments)" in (await client.ask("file:a.png " * 95_000, "most"))["warning"]
    assert (await client.request("IO aigen.session.s.attach = " + "a.png, " * 100_000)).startswith("ERR limit")
    await capped.is_well(grown_mb=80)


@passes("limits.file_mb")
async def test_a_files_size(capped, site):
    client = await capped.begin(wire="anthropic")
    for suffix in "txt", "jpg", "pdf", "docx", "wav", "cgi":
        for name, size in (f"over.{suffix}", 12 * MB + 1), (f"huge.{suffix}", 100 * GB):
            sparse(site.home / name, size)
            assert "it is larger than 12 MB (limits.file_mb)" in await left_out(capped, name)
    await capped.is_well(grown_mb=10)

    sparse(site.home / "full.jpg", 12 * MB, media.picture(format="JPEG"))
    crowd = [await capped.client() for _ in range(4)]
    for values in await asyncio.gather(*(each.ask("file:full.jpg " * 32, f"s{n}") for n, each in enumerate(crowd))):
        assert (values["status"], values["warning"], len(site.message.images)) == ("idle", "", 32)
    await capped.is_well(grown_mb=300)  # held at once, they would take 1,536

    (site.home / "full.pdf").write_bytes(pdf_with(bytes(12 * MB - 1_000)))
    values = await client.ask("file:full.pdf " * 6)
    assert len(site.message.documents) == 2 and site.prompt.count("[file not found: full.pdf]") == 4
    assert "a message takes 24 MB of documents and audio (twice limits.file_mb)" in values["warning"]
    await capped.is_well(grown_mb=350)


@passes("limits.megapixels")
async def test_pictures_that_unpack_to_gigabytes(capped, site):
    jpeg, gif, bmp = (bytearray(media.picture(format=kind)) for kind in ("JPEG", "GIF", "BMP"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 65_000, 65_000)
    struct.pack_into("<HH", gif, 6, 65_000, 65_000)
    struct.pack_into("<ii", bmp, 18, 65_000, 65_000)
    # Its screen is small, and its first frame is to be wiped afterwards, for which Pillow makes room as it opens it.
    frame = bytearray(media.picture(format="GIF", disposal=2, duration=1))
    struct.pack_into("<HH", frame, frame.index(b",\0\0\0\0\x40\0\x30\0") + 5, 65_000, 65_000)
    bombs = {"a.jpg": jpeg, "a.gif": gif, "frame.gif": frame, "a.bmp": bmp}
    bombs |= {"a.png": black_png(40_000, 40_000), "over.png": black_png(10_001, 10_000)}
    client = await capped.begin(wire="anthropic")
    for name, data in bombs.items():
        (site.home / name).write_bytes(data)
        assert "more than 100 megapixels (limits.megapixels)" in await left_out(capped, name), name
    (site.home / "full.png").write_bytes(black_png(10_000, 10_000))
    assert (await client.ask("file:full.png"))["warning"] == ""
    assert media.opened(site.message.images[0]).size == (1280, 1280)
    await capped.is_well(grown_mb=50)


@passes("limits.unpacked_mb")
async def test_documents_that_unpack_to_gigabytes(capped, site):
    client = await capped.begin()
    for name, padding in ("full.docx", 100 * MB - 13), ("over.docx", 100 * MB - 12):
        await asyncio.to_thread(write_docx, site.home / name, padding)
    await asyncio.to_thread(write_docx, site.home / "huge.xlsx", GB)
    await asyncio.to_thread(write_docx, site.home / "liar.docx", GB, understated=True)
    (site.home / "bomb.pdf").write_bytes(pdf_with(deflated(b" " * MB, 8_000)))
    for name in "over.docx", "huge.xlsx":
        assert "it unpacks to more than 100 MB (limits.unpacked_mb)" in await left_out(capped, name)
    for name in "liar.docx", "bomb.pdf":
        assert "it is damaged, too complex" in await left_out(capped, name)
    assert (await client.ask("file:full.docx"))["warning"] == "" and "Boiler" in site.message.text
    await capped.is_well(grown_mb=60)


@passes("Attachments: Text", "Attachments: Opening a document, audio, or a very large or unusual picture")
async def test_long_texts_and_documents_that_take_for_ever(warped, site):
    client = await warped.begin(wire="anthropic")
    for length in 12_000, 12_001, 4 * MB:
        (site.home / "a.txt").write_text("€" * length)
        await client.ask("file:a.txt", f"text{length}")
        cut = ", cut after 12000 characters" * (length > 12_000)
        assert site.message.texts[1] == f"[file a.txt]\n{'€' * 12_000}\n[end of file a.txt{cut}]"

    def converters():
        return set(children_of(warped.process.pid, b"resolvers.converter"))

    async def two_new_ones(earlier):
        await until(lambda: len(converters() - earlier) >= 2, PATIENCE)
        for _ in range(20):
            await client.request("PING")
        assert len(converters()) == 2
        return converters()

    (site.home / "slow.pdf").write_bytes(pdf_with(deflated(b"q Q " * (MB // 4), 60)))
    await warped.stop()
    client, running = await warped.begin(), set()  # a wire that takes no PDF, so that its text is needed
    for number in range(4):
        await client.write(f"aigen.session.s{number}.send", "file:slow.pdf")
    for _ in range(2):
        running = await two_new_ones(running)
        await warped.skip(31)
    for number in range(4):
        assert "reading it took more than 30 s" in (await client.finished(f"s{number}"))["warning"]
    assert not converters()
    await warped.is_well(grown_mb=60)
