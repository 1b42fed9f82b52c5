"""cam: and file: tokens and staged attachments, from the datapoint to what the provider receives."""

import io
import zipfile
from datetime import UTC, date, datetime

import av
import docx
import openpyxl
import pptx
import pytest

from resolvers import converter
from sim.process import free_port
from sim.provider import Answer
from tests.support import media
from tests.support.site import KEY, WIRES

CAMERAS = """
    camera.Garage.recordings = rec/garage/%Y-%m-%d_%H-%M-%S-%f.mp4
    camera.garage.recordings.timezone = UTC
    camera.front-door.2.recordings = rec/door/%Y%m%d/*-%H%M%S.jpg
"""


@pytest.fixture
def recorded(site, virtual_time):
    """It is 09:31:00 in Rome, where the site is."""
    media.write_video(site.home / "rec/garage/2026-07-14_07-29-57-000000.mp4", ["red", "green", "blue", "red"])
    media.write_video(site.home / "rec/garage/2026-07-14_07-30-50-500000.mp4", ["red", "blue"])
    (site.home / "rec/door/20260714").mkdir(parents=True)
    for name, colour in ("9-072500", "red"), ("10-092800", "green"), ("11-093055", "blue"):
        (site.home / f"rec/door/20260714/{name}.jpg").write_bytes(media.picture(colour, format="JPEG"))

    async def start(*arguments, **options):
        client = await site.start(CAMERAS, *arguments, **options)
        virtual_time.set(datetime(2026, 7, 14, 7, 31, tzinfo=UTC))
        return client

    return start


def colours(site):
    return [media.colour_at(image) for image in site.message.images]


@pytest.mark.parametrize("wire", WIRES)
async def test_two_frames_reach_every_provider_with_their_captions(site, recorded, wire):
    values = await (await recorded(wire=wire)).ask(
        "compare  cam:GARAGE:2026-07-14T09:29:58\twith cam:front-door.2:170."
    )
    assert site.prompt == (
        "compare [camera Garage, recorded 2026-07-14 09:29:58] "
        "with [camera front-door.2, recorded 2026-07-14 09:28:00] ."
    )
    assert (colours(site), values["warning"]) == (["green", "green"], "")


@pytest.mark.parametrize(
    ("token", "time", "colour"),
    [
        ("cam:garage:2026-07-14T07:29:59Z", "09:29:59", "blue"),
        ("cam:garage:2026-07-14T09:30:20", "09:30:00", "red"),
        ("cam:garage:2026-07-14T09:30:40", "09:30:50", "red"),
        ("cam:garage:0", "09:30:52", "blue"),
        ("cam:garage", "09:30:52", "blue"),
    ],
)
async def test_the_nearest_frame_has_its_true_time(site, recorded, token, time, colour):
    await (await recorded()).ask(token)
    assert (site.prompt, colours(site)) == (f"[camera Garage, recorded 2026-07-14 {time}]", [colour])


async def test_a_far_frame_says_how_far(site, recorded):
    values = await (await recorded()).ask("cam:front-door.2:2026-07-14T05:20:00")
    far = "this frame is 2 h 5 min after the time asked for"
    assert site.prompt == f"[camera front-door.2, recorded 2026-07-14 07:25:00] [{far}]"
    assert values["warning"] == f"camera front-door.2: {far}"


async def test_a_dead_camera_falls_back_to_its_recordings(site, recorded, virtual_time):
    await recorded()
    client = await site.start(CAMERAS + f"    camera.garage.url = rtsp://127.0.0.1:{free_port()}/stream")
    virtual_time.set(datetime(2026, 7, 14, 10, 31, tzinfo=UTC))
    values = await client.ask("cam:garage")
    assert site.prompt.startswith("[camera Garage, recorded 2026-07-14 09:30:52] [this frame is 3 h before")
    assert "a recording stands in for the live frame: Connection refused" in values["warning"]


async def test_failed_tokens_leave_notes_and_the_message_goes(site, recorded, caplog):
    (site.home / "logs").mkdir()
    (site.home / "logs/a.txt").write_text("contents")
    (site.home / "broken.jpg").write_bytes(media.picture(format="JPEG")[:200])
    values = await (await recorded()).ask(
        "cam:hall file:notes.txt file:logs/a.txt file:broken.jpg cam:garage:10min webcam:x"
    )
    assert site.prompt == (
        "[camera frame unavailable: hall - unknown camera: hall] [file not found: notes.txt] "
        "[file not found: logs/a.txt] "
        "[file not found: broken.jpg] [camera frame unavailable: garage - invalid time: 10min "
        "(use seconds ago, or yyyy-MM-ddTHH:mm:ss)] webcam:x"
    )
    assert (values["status"], site.message.attachments) == ("idle", [])
    for name in "camera hall", "file notes.txt", "file logs/a.txt", "file broken.jpg", "camera garage":
        assert name in values["warning"]
        assert any(name in record.message and record.levelname == "ERROR" for record in caplog.records)


async def test_staged_attachments_go_with_the_next_message_only(site, recorded, tmp_path):
    (tmp_path / "energy report.csv").write_text("kWh\n9.8\n")
    client = await recorded(history=False)
    await client.write("aigen.session.s.attach", f"cam:garage:2026-07-14T09:29:59 ,, {tmp_path}/energy report.csv")
    await client.write("aigen.session.s.attach", "absent.txt")
    await client.ask("anything odd at cam:front-door.2?")
    assert site.prompt == (
        "anything odd at [camera front-door.2, recorded 2026-07-14 09:30:55] ? "
        "[camera Garage, recorded 2026-07-14 09:29:59] [file not found: absent.txt]"
    )
    assert "[file energy report.csv]\nkWh\n9.8\n[end of file energy report.csv]" in site.message.texts
    assert colours(site) == ["blue", "blue"]
    await client.ask("and now?")
    assert (site.prompt, site.message.images) == ("and now?", [])


async def test_staged_attachments_can_be_cleared_and_wait_out_a_busy_session(site, recorded):
    client = await recorded()
    await client.write("aigen.session.s.attach", "cam:garage")
    await client.write("aigen.session.s.attach.clear")
    site.stand_in.script.append(Answer("first", delay=0.1))
    client.send("IO aigen.session.s.send = a\nIO aigen.session.s.attach = cam:garage\nIO aigen.session.s.send = b")
    assert [(await client.reply())[:8] for _ in range(3)] == ["OK", "OK", "ERR busy"]
    await client.finished()
    assert colours(site) == []
    await client.ask("")
    assert colours(site) == ["blue"]


async def test_file_tokens_are_looked_up_in_the_hsyco_folder(site, tmp_path):
    (tmp_path / "hsyco").mkdir()
    (tmp_path / "hsyco/Plan.PNG").write_bytes(media.picture())
    await (await site.start(f"hsyco.root = {tmp_path}/hsyco")).ask("describe file:Plan.PNG briefly")
    assert (site.prompt, site.message.images) == ("describe briefly", [media.picture()])


async def test_beyond_32_attachments_each_gets_its_note(site):
    (site.home / "a.png").write_bytes(media.picture())
    values = await (await site.start()).ask("file:a.png " * 33 + "cam:hall")
    assert len(site.message.images) == 32
    assert site.prompt.startswith("[file not found: a.png] [camera frame unavailable: hall - a message takes 32 ")
    assert "2 left out" in values["warning"]


@pytest.mark.parametrize(("size", "attached"), [(12 * 2**20, True), (12 * 2**20 + 1, False)])
async def test_a_file_may_have_12_mb(site, size, attached):
    (site.home / "big.log").write_bytes(b"x" * size)
    await (await site.start()).ask("read file:big.log")
    assert site.prompt == ("read" if attached else "read [file not found: big.log]")


@pytest.mark.parametrize(
    ("length", "ending"),
    [(12_000, "]"), (12_001, ", cut after 12000 characters]"), (300_000, ", cut after 12000 characters]")],
)
async def test_text_is_cut_at_12000_characters_and_the_model_is_told(site, length, ending):
    (site.home / "a.txt").write_text("€" * length)
    await (await site.start(wire="anthropic")).ask("read file:a.txt")
    assert site.message.texts[1] == f"[file a.txt]\n{'€' * 12_000}\n[end of file a.txt{ending}"


@pytest.mark.parametrize(
    ("data", "sent", "warning"),
    [
        ("\ufeffroom;°C\r\nhall;21\r\n".encode(), "[file a.csv]\nroom;°C\nhall;21\n[end", ""),
        ("room;°C\n".encode("cp1252"), "room;\ufffdC", "not UTF-8"),
        (f"{KEY};°C\n".encode("cp1252"), "***;\ufffdC", "not UTF-8"),
        ("room;°C\n".encode("utf-16"), "[file not attached: a.csv - it is neither UTF-8 text", "neither UTF-8"),
    ],
)
async def test_text_as_people_save_it(site, data, sent, warning):
    (site.home / "a.csv").write_bytes(data)
    values = await (await site.start()).ask("read file:a.csv")
    assert sent in site.message.text
    assert warning in values["warning"]
    assert bool(warning) == bool(values["warning"])


def write_documents(home):
    (home / "a.pdf").write_bytes(media.pdf("Service the boiler"))
    document = docx.Document()
    document.add_paragraph("Pressione ").add_run("più bassa").bold = True
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("hall", "21"), strict=True):
        cell.text = text
    document.save(home / "a.docx")
    workbook = openpyxl.Workbook()
    workbook.active.append([date(2026, 7, 14), "hall, north", 21, 0.1 + 0.2])
    workbook.create_sheet("Empty")
    workbook.save(home / "a.xlsx")
    slides = pptx.Presentation()
    for number in range(1, 11):
        slides.slides.add_slide(slides.slide_layouts[5]).shapes.title.text = f"Step {number}"
    slides.save(home / "a.pptx")


@pytest.mark.parametrize(
    ("wire", "native"),
    [("openai", ["pdf", "docx", "xlsx", "pptx"]), ("anthropic", ["pdf"]), ("gemini", ["pdf"]), ("ollama", [])],
)
async def test_documents_go_as_they_are_or_as_their_text(site, wire, native):
    texts = {
        "pdf": "Service the boiler",
        "docx": "Pressione più bassa\nhall\t21",
        "xlsx": '[sheet Sheet]\n2026-07-14,"hall, north",21,0.3\n[sheet Empty]',
        "pptx": "\n".join(f"Step {number}" for number in range(1, 11)),
    }
    write_documents(site.home)
    values = await (await site.start(wire=wire)).ask("read " + " ".join(f"file:a.{suffix}" for suffix in texts))
    assert values["warning"] == ""
    assert site.message.documents == [(site.home / f"a.{suffix}").read_bytes() for suffix in native]
    for suffix, text in texts.items():
        assert (f"[file a.{suffix}]\n{text}\n[end" in site.message.text) == (suffix not in native)


def zipped(name, data):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return output.getvalue()


def two_far_cells():
    workbook, output = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save(output)
    return output.getvalue()


@pytest.mark.parametrize(
    ("wire", "name", "make", "reason"),
    [
        ("anthropic", "a.pdf", lambda: b"%PDF-1.7 and nothing more", "damaged"),
        ("anthropic", "a.pdf", lambda: media.pdf("text", password="closed"), "needs a password"),
        ("ollama", "a.pdf", media.pdf, "no text could be extracted"),
        ("openai", "a.docx", lambda: zipped("other.xml", "<a/>"), "damaged"),
        ("openai", "a.docx", lambda: zipped("word/document.xml", bytes(2**21)), "unpacks to more than 1 MB"),
        ("ollama", "a.xlsx", two_far_cells, "too complex"),
        ("gemini", "a.mp3", lambda: b"#EXTM3U\nconfig/aigen.ini\n", "damaged"),
        ("anthropic", "a.wav", media.wav, "takes no audio"),
    ],
)
async def test_what_cannot_be_sent_is_named_and_the_message_goes(site, caplog, wire, name, make, reason):
    (site.home / name).write_bytes(make())
    values = await (await site.start("limits.unpacked_mb = 1", wire=wire)).ask(f"read file:{name}")
    assert (values["status"], site.message.attachments) == ("idle", [])
    assert site.prompt.startswith((f"read [file not found: {name}]", f"read [file not attached: {name} - "))
    assert reason in values["warning"]
    assert f"file {name}" in caplog.text


async def test_a_document_has_a_deadline(site, monkeypatch):
    monkeypatch.setattr(converter, "DEADLINE", 0)
    (site.home / "a.pdf").write_bytes(media.pdf("text"))
    assert "took more than" in (await (await site.start()).ask("read file:a.pdf"))["warning"]


@pytest.mark.parametrize(("wire", "profile"), [("gemini", ""), ("openai_compatible", "p.base_capabilities = audio")])
async def test_audio_goes_as_wav_or_mp3(site, wire, profile):
    (site.home / "a.wav").write_bytes(media.wav())
    (site.home / "b.flac").write_bytes(media.flac())
    await (await site.start(profile=profile, wire=wire)).ask("listen to file:a.wav file:b.flac")
    wav, converted = site.message.audio
    assert wav == media.wav()
    with av.open(io.BytesIO(converted)) as recording:
        assert (recording.format.name, recording.duration / av.time_base) == ("mp3", pytest.approx(1, abs=0.2))


async def test_a_picture_is_known_by_its_content_and_a_huge_one_is_scaled_apart(site):
    (site.home / "snapshot.cgi").write_bytes(media.picture("blue", format="JPEG"))
    (site.home / "plan.png").write_bytes(media.picture("green", size=(4000, 2000)))
    await (await site.start()).ask("file:snapshot.cgi file:plan.png")
    assert (colours(site), media.opened(site.message.images[1]).size) == (["blue", "green"], (1280, 640))
