"""The references for code, UI objects and icons."""

import gzip
import io
import json
import tarfile

import pytest

from driver.config.load import load
from driver.rules import reference
from driver.rules.files import rule_problems
from driver.site.projects.objects import objects
from driver.tools.knowledge.rebuild_icons import rebuild
from tests.support.knowledge import Knowledge, caller, rows
from tests.support.tools import use


@pytest.fixture
def ask(tmp_path):
    return Knowledge(tmp_path, "rules = rules.txt")


async def test_a_model_reaches_each_reference(site):
    client = await site.start()
    assert "RESET seconds" in await use(site, client, "code_reference_open", names=["programtimer"])
    assert "blink" in await use(site, client, "object_reference", type="text")
    assert "\ndoorbell |" in await use(site, client, "icons_search", query="doorbell")


async def test_every_form_of_the_language_is_listed_and_opens_with_the_manual(ask):
    listed = await ask("code_reference")
    for group, forms in reference.SECTIONS.items():
        for form, meaning in forms.items():
            assert f"{form} | {meaning}" in listed
            text = await ask("code_reference_open", names=[form])
            assert f"{form} | {group} | {meaning}" in text
            assert text.count(form.replace(",", " ").replace("(", " ").split()[0]) > 1, text


async def test_an_entry_has_its_own_rows_of_the_manual_and_its_examples(ask):
    text = await ask("code_reference_open", names="WAIT, uiset")
    assert "The rule can fire again meanwhile" in text and "UISET visitor.text" in text
    assert "ROUND digits" not in text


async def test_languages_are_kept_apart(ask):
    assert "ioSet" not in await ask("code_reference", language="EVENTS")
    assert "urlGet" in await ask("code_reference", language="js")
    assert "driverBase" not in await ask("code_reference_open", names=["ioSet"])
    assert "assumed in driverBase" in await ask("code_reference_open", names=["ioSet"], language="Java")
    assert "'events', 'javascript' or 'java'" in await ask("code_reference", language="python")


async def test_what_the_driver_lacks_is_said(ask):
    for word in reference.UNSUPPORTED_EVENTS | reference.UNSUPPORTED_ACTIONS | reference.UNSUPPORTED_FUNCTIONS:
        assert "not supported here" in await ask("code_reference_open", names=[word])
    text = await ask("code_reference_open", names=["ioSett", "LOG"])
    assert "did you mean ioSet?" in text and "LOG = value" in text
    assert "1 to 20 names" in await ask("code_reference_open", names=[])


async def test_java_entries_have_a_status(ask):
    text = await ask("code_reference", language="java")
    entries = [line.lower() for line in text.split("\n") if " | " in line]
    assert len(entries) > 15
    assert all(any(status in entry for status in ("documented", "assumed", "own example")) for entry in entries)
    assert "hsyco_java_api" in text
    assert "hsyco_java_api" not in await ask("code_reference", caller(bundles=["docs"]), language="java")
    assert "datapoint, named without the I/O server's ID | Assumed" in await ask("code_reference_open", names="ioWrite")


async def test_every_attribute_opens_and_its_example_loads(ask, tmp_path):
    actions = []
    assert [row[0] for row in rows(await ask("object_reference"), "what it is")] == list(objects().types)
    for name, kind in objects().types.items():
        listed = rows(await ask("object_reference", type=name), "live | meaning")
        assert [row[0] for row in listed if len(row) == 5] == list(kind.attributes)
        for attribute, described in kind.attributes.items():
            text = await ask("object_attrs_open", type=name.upper(), names=attribute)
            assert ("UISET" in text, "aigen's own" in text) == (described.live, not described.hsyco)
            actions += [f"INIT : UISET {part.partition(', or')[0]}" for part in text.split("UISET ")[1:]]
    (tmp_path / "rules.txt").write_text("\n".join(actions))
    assert len(actions) > 20
    assert await rule_problems(load(tmp_path)) == (len(actions), [])


async def test_unknown_objects_and_attributes_are_not_invented(ask):
    assert await ask("object_reference", name="<Slider>") == await ask("object_reference", type="slider")
    assert "aigen has no object type 'hbar'" in await ask("object_reference", type="hbar")
    assert "'font' is no attribute of this type" in await ask("object_attrs_open", type="text", names=["font"])


async def test_icons_come_best_first(ask):
    async def names(query, **paging):
        return [row[0] for row in rows(await ask("icons_search", query=query, **paging), "name | aliases | tags")]

    for query in "lightbulb", "Light bulbs", "mdi:lightbulb", "lightbulb icon":
        assert (await names(query))[0] == "lightbulb"
    assert (await names("mdiLightbulbOn"))[0] == "lightbulb-on"
    assert (await names("house"))[0] == "home"
    assert (await names("open garage"))[0] == "garage-open"
    locks = await names("lock", limit=500)
    assert locks[0] == "lock" and locks.index("door-closed-lock") < locks.index("clock")
    assert await names("lock", offset=1, limit=2) == locks[1:3]
    assert "aigen's project pages draw only: lock, clock, cancel. " in await ask("icons_search", query="lock", limit=1)
    assert "draw none of them, but only: alert, back, " in await ask("icons_search", query="giraffe cow")
    assert "github" not in await names("github")
    assert "none of them with all the words" in await ask("icons_search", query="garage xyzzy")
    assert "No icon matches" in await ask("icons_search", query="xyzzy")
    assert "no English words" in await ask("icons_search", query="温度")


def test_rebuilding_leaves_deprecated_icons_out(tmp_path):
    meta = [
        {"name": name, "aliases": ["a", "b"], "tags": ["T"], "deprecated": name == "old"} for name in ("old", "new")
    ]
    with tarfile.open(tmp_path / "stand-in.tgz", "w:gz") as package:
        for name, data in ("meta.json", json.dumps(meta).encode()), ("LICENSE", b"terms"):
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(data)
            package.addfile(member, io.BytesIO(data))
    rebuild(tmp_path / "stand-in.tgz", tmp_path / "icons.gz")
    assert gzip.decompress((tmp_path / "icons.gz").read_bytes()) == b"new\ta, b\tT\n"
    assert (tmp_path / "LICENSE").read_text() == "terms"
