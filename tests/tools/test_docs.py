import os
import re
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from driver.tools.knowledge import folders, library
from driver.tools.knowledge.document import Document
from tests.support.knowledge import Knowledge, caller, rows
from tests.support.site import KEY
from tests.support.tools import use

CHECKOUT = Path(__file__).parents[2]
HITS = "path | section | offset | text"
BOILER = (
    "# Boiler\n\nIn the cellar.\n\n## Fault codes\n\nE119 means that the pressure is low.\n\n## Café\n\nRadiators.\n"
)


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"


@pytest.fixture
def ask(tmp_path, notes):
    return Knowledge(tmp_path, "docs.folders = notes")


async def test_a_model_finds_and_reads_a_site_note(site):
    (site.home / "notes").mkdir()
    (site.home / "notes/boiler.md").write_text(BOILER)
    client = await site.start("docs.folders = notes")
    path, section, *_ = rows(await use(site, client, "docs_search", query="What does E119 mean?"), HITS)[0]
    assert (path, section) == ("site/notes/boiler.md", "Fault codes")
    text = await use(site, client, "docs_open", path=path, section=section)
    assert "pressure is low" in text
    assert "cellar" not in text and "Radiators" not in text


async def test_a_question_finds_its_section_of_the_manual(ask):
    questions = {
        "How do I hide the neighbour's window with a privacy mask?": ("cameras", "Regions and masks"),
        "How can I use it with Home Assistant?": ("mqtt", "Home Assistant"),
        "what baud rate does the serial port use": ("protocol", "Serial"),
        "Are sessions saved across a restart?": ("sessions", "Saved sessions"),
        "Which functions can JavaScript call in a rule?": ("rules", "JavaScript"),
        "hsyco.fingerprint": ("hsyco", "The mirror"),
        "how do I read Frigate's recordings": ("cameras", "Recordings"),
        "mirror zigbee2mqtt devices": ("mqtt", "Mirroring devices"),
        "how to install the link in HSYCO": ("hsyco-link", "Install"),
    }
    for question, (page, section) in questions.items():
        best = [hit[:2] for hit in rows(await ask("docs_search", query=question, limit=3), HITS)]
        assert [f"docs/{page}.md", section] in best, question


async def test_a_query_is_never_syntax(ask):
    for query in 'camera"', "camera AND", "NOT camera", "NEAR(camera", "text:camera*", "-camera ^", "camera\0'; --":
        assert rows(await ask("docs_search", query=query), HITS), query
    assert "no words" in await ask("docs_search", query='"*"')
    assert "Error: query" in await ask("docs_search", query="camera " * 1000)
    assert "No rows" in await ask("docs_search", query="camera", offset=10**30)


async def test_what_is_not_there_is_said(ask):
    assert (await ask("docs_search", query="xyzzy")).startswith("Nothing found")
    for text in await ask("docs_search", query="configure xyzzy"), await ask("docs_open", path="xyzzy"):
        assert "xyzzy" in text and "HSYCO does not expose its own documentation" in text
    assert "Reloading and problems" in await ask("docs_open", path="rules", section="xyzzy")
    assert "offset must be" in await ask("docs_open", path="rules", offset=10**9)


async def test_the_list_is_the_manual_without_the_developers_page_or_the_handbook(ask):
    listed = {row[0] for row in rows(await ask("docs_list", limit=100), "path | title | characters")}
    pages = {f"docs/{page.name}" for page in CHECKOUT.glob("docs/*.md")}
    assert listed == {"README.md", *pages} - {"docs/development.md"}
    assert (await ask("docs_list", pattern="MQTT")).startswith("Documents: 1.")


async def test_a_section_opens_by_title_or_link(ask):
    text = await ask("docs_open", path="docs/rules.md", section="Reloading and problems")
    assert "Saving, adding" in text and "## Loops" not in text
    assert text == await ask("docs_open", path="Rules.md#reloading-and-problems")
    assert "### Steps" in await ask("docs_open", path="console", section="scripts")


@pytest.mark.parametrize("text", ["Perché è così? 温度 🌡\n" * 400, "温" * 3000], ids=["lines", "one word"])
async def test_pages_add_up_to_the_document(tmp_path, notes, text):
    (notes / "long.txt").write_text(text)
    ask, read = Knowledge(tmp_path, "docs.folders = notes\nlimits.tool_result_bytes = 1024"), ""
    while len(read) < len(text):
        page = (await ask("docs_open", path="long.txt", offset=len(read))).partition("\n")[2]
        read += re.sub(r"\n\(More: call again with offset=\d+\)$", "", page)
        assert text.startswith(read)
    assert read == text


async def test_a_hit_deep_in_plain_text_gives_its_offset(ask, notes):
    (notes / "pump.TXT").write_text("Nothing here.\n" * 5000 + "Bleed the impeller.\n" + "Nor here.\n" * 5000)
    [[path, section, offset, _]] = rows(await ask("docs_search", query="impellers"), HITS)
    assert "Bleed the impeller" in await ask("docs_open", path=path, section=section, offset=offset)


async def test_changes_are_picked_up(ask, notes):
    async def found(word):
        return [hit[0] for hit in rows(await ask("docs_search", query=word), HITS)]

    assert not await found("aardvark")
    (notes / "sub").mkdir()
    (notes / "sub/a.md").write_text("aardvark")
    assert await found("aardvark") == ["site/notes/sub/a.md"]
    (notes / "sub/a.md").write_text("one zebra")
    assert (await found("aardvark"), await found("zebra")) == ([], ["site/notes/sub/a.md"])
    (notes / "sub/a.md").unlink()
    assert not await found("zebra")


async def test_opening_looks_at_one_file_and_still_follows_it(tmp_path, notes, monkeypatch):
    for edition in "first", "second":
        (notes / edition / "sub").mkdir(parents=True)
        (notes / edition / "sub/a.md").write_text(f"The {edition} edition")
    (link := tmp_path / "manuals").symlink_to(notes / "first")
    opened = partial(Knowledge(tmp_path, "docs.folders = manuals"), "docs_open", path="site/manuals/sub/a.md")
    assert "first edition" in await opened()
    with monkeypatch.context() as patched:
        patched.setattr(library, "Listing", None)
        assert "first edition" in await opened()
    (link / "sub/a.md").write_text("Corrected")
    assert "Corrected" in await opened()
    link.unlink()
    link.symlink_to(notes / "second")
    assert "second edition" in await opened()
    (link / "sub").rename(tmp_path / "outside")
    (link / "sub").symlink_to(tmp_path / "outside")
    assert "there is no document" in await opened()


async def test_files_as_people_save_them(ask, notes):
    results = set()
    for text in BOILER, "\ufeff" + BOILER.replace("\n", "\r\n"), BOILER.replace("é", "e\u0301"):
        (notes / "boiler.md").write_text(text, newline="")
        results.add(await ask("docs_search", query="CAFE") + await ask("docs_open", path="boiler", section="cafe"))
    assert len(results) == 1 and "Radiators" in results.pop()
    for encoding in "cp1252", "utf-16", "utf-16-le":
        (notes / "boiler.md").write_text(BOILER, encoding)
        assert "1 not saved as UTF-8 (site/notes/boiler.md)" in await ask("docs_search", query="E119")
    assert "not saved as UTF-8" in await ask("docs_open", path="site/notes/boiler.md")
    (notes / os.fsdecode(b"caf\xe9.txt")).write_text("espresso")
    assert "espresso" in await ask("docs_open", path=rows(await ask("docs_search", query="espresso"), HITS)[0][0])


def test_headings():
    text = "Pump\n====\n\n```sh\n# a comment\n```\n\n#hashtag\n\nCare\n----\n\n### Seals ##\n\n---\n"
    assert [section[:2] for section in Document(text).sections] == [("Pump", 1), ("Care", 2), ("Seals", 3)]
    assert "".join(passage.text for passage in Document(text).passages()) == text
    assert not Document("`" * 1_000_000 + "x`").sections


async def test_nothing_outside_or_private_is_read(ask, tmp_path, notes):
    (tmp_path / "outside").mkdir()
    for path in "outside/a.md", "config/b.md", "notes/.c.md", "notes/license.txt":
        (tmp_path / path).write_text("aardvark")
    (notes / "file.md").symlink_to("../outside/a.md")
    (notes / "folder").symlink_to("../outside")
    (notes / "circle").symlink_to(".")
    (notes / "hard.md").hardlink_to(tmp_path / "config/b.md")
    os.mkfifo(notes / "pipe.md")
    text = await ask("docs_search", query="aardvark")
    assert text.startswith("Nothing found") and "2 a link out of docs.folders" in text and "3 private" in text
    for path in "site/notes/../outside/a.md", "../outside/a.md", f"{tmp_path}/outside/a.md", "site/notes/file.md":
        assert (await ask("docs_open", path=path)).startswith("Error")
    (tmp_path / "outside/a.md").write_text("zebra")
    whole_home = Knowledge(tmp_path, "docs.folders = .")
    assert len(rows(await whole_home("docs_search", query="zebra"), HITS)) == 1
    assert (await whole_home("docs_search", query="aardvark")).startswith("Nothing found")


async def test_a_key_in_a_note_cannot_be_read_or_searched_for(ask, notes):
    (notes / "keys.md").write_text(f"The aardvark is {KEY} today.")
    assert "aardvark is *** today" in await ask("docs_search", query="aardvark")
    assert (await ask("docs_search", query=KEY.partition("+")[2])).startswith("Nothing found")
    assert "0123" not in await ask("docs_open", path="keys.md", offset=20)


async def test_what_is_left_out_is_named(tmp_path, notes, monkeypatch):
    monkeypatch.setattr(folders, "MOST_FILES", 2)
    for name in "a.md", "b.md", "c.md", "boiler.pdf", "photo.jpg":
        (notes / name).write_text("text")
    (notes / "big.txt").write_bytes(b"x" * (2 * 2**20 + 1))
    ask = Knowledge(tmp_path, "docs.folders = notes, absent")
    text = await ask("docs_list", pattern="site/notes")
    assert text.startswith("Documents: 2.")
    assert "1 over 2 MB (site/notes/big.txt)" in text
    assert "2 not Markdown or text (site/notes/boiler.pdf)" in text
    assert "1 past 2 files or 20 MB in all (site/notes/c.md)" in text
    assert "1 no such file or directory (site/absent/)" in text
    monkeypatch.setattr(folders, "MOST_ENTRIES", 3)
    assert "over 3 entries" in await ask("docs_list")


async def test_reading_stops_at_its_deadline_and_goes_on_next_time(ask, notes, monkeypatch):
    for name in "abc":
        (notes / f"{name}.md").write_text("aardvark")
    seconds, read_text = [0], library.read_text
    monkeypatch.setattr(library, "time", SimpleNamespace(monotonic=lambda: seconds[-1]))
    monkeypatch.setattr(library, "read_text", lambda *given: seconds.append(seconds[-1] + 6) or read_text(*given))
    assert "1 not read yet" in await ask("docs_search", query="aardvark")
    text = await ask("docs_search", query="aardvark")
    assert len(rows(text, HITS)) == 3 and "Left out" not in text


async def test_folders_of_one_name_stay_apart(tmp_path):
    for folder in "docs", "more/docs":
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "rules.md").write_text(f"House rules in {folder}.")
    ask = Knowledge(tmp_path, "docs.folders = docs, more/docs, more")
    assert "site/docs/rules.md, site/docs-2/rules.md" in await ask("docs_open", path="rules.md")
    assert "in more/docs" in await ask("docs_open", path="site/docs-2/rules.md")
    assert "EVENTS" in await ask("docs_open", path="docs/rules.md")


async def test_occupants_get_the_documents_but_not_the_objects(ask):
    occupant = caller("client")
    assert "objects/slider" in [hit[0] for hit in rows(await ask("docs_search", query="slider suffix"), HITS)]
    assert "opacity" in await ask("docs_open", path="objects/slider")
    assert "objects/" not in await ask("docs_search", occupant, query="slider suffix")
    assert (await ask("docs_open", occupant, path="objects/slider")).startswith("Error: there is no document")
    assert "# Cameras" in await ask("docs_open", occupant, path="cameras")


async def test_a_prompt_from_mqtt_reads_only_what_it_could_attach(tmp_path, notes):
    (notes / "open").mkdir()
    for name in "open/a.md", "b.md", "c.pdf":
        (notes / name).write_text("aardvark")
    ask, sender = Knowledge(tmp_path, "docs.folders = notes\nattach.roots = notes/open"), caller(anonymous=True)
    for text in await ask("docs_search", sender, query="aardvark"), await ask("docs_list", sender, limit=100):
        assert "site/notes/open/a.md" in text and "attach.roots" in text
        assert "b.md" not in text and "c.pdf" not in text
    for path in "site/notes/b.md", "site/notes/c.pdf":
        assert (await ask("docs_open", sender, path=path)).startswith("Error: there is no document")
