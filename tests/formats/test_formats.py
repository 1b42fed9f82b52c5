"""Every later version must open the homes in v1, v2 and so on. The rule is in docs/development.md."""

import inspect
import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from driver.operation import archive
from driver.operation.restore import restore
from state import home as places
from tests.formats.home import FIXTURES, SERVERS, START, TOKEN, connected, fill
from tests.support import audit, media
from tests.support.chat import Chat
from tests.support.editor import Editor, nodes
from tests.support.time import until
from tests.support.tools import use
from tests.support.web import Refusal

ALL = sorted(FIXTURES.glob("v[0-9]*"))
NEWEST = FIXTURES / f"v{archive.FORMAT}/home"
LATER = START + timedelta(minutes=20)


@pytest.fixture
async def clock(virtual_time):
    virtual_time.set(LATER)
    return virtual_time


def stored(home):
    return [path for path in places.state_folder(home).rglob("*") if path.is_file()]


def kinds(home):
    """Each kind of file, with its format number and, of a database, its tables."""
    found = set()
    for path in stored(home):
        form = None
        if path.suffix == ".sqlite":
            with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
                tables = [" ".join(sql.split()) for (sql,) in database.execute("SELECT sql FROM sqlite_master") if sql]
                form = database.execute("PRAGMA user_version").fetchone()[0], *tables
        elif path.suffix in (".json", ".jsonl") and (number := re.match(r'\{\s*"format": ?(\d+)', path.read_text())):
            form = int(number[1])
        found.add((re.sub(r"[0-9a-f]{16,}|\d+", "#", str(path.relative_to(home))), form))
    return found


def colours(message):
    return [media.colour_at(image) for image in message.images]


def returning(web, fixture):
    """The Manager's browser, which signed in when the fixture was made."""
    caller = web.stranger()
    caller.http.cookie_jar.update_cookies({f"aigen-manager-{web.port}": (fixture / TOKEN).read_text()})
    return caller


async def first(manager, feed):
    return await (await manager.watch(feed)).next()


def test_every_store_is_named_in_one_place_and_has_a_fixture():
    for name, place in inspect.getmembers(places, inspect.isfunction):
        if name.endswith(("_file", "_folder")) and place.__module__ == places.__name__ and name != "lock_file":
            more = ["*"] * (len(inspect.signature(place).parameters) - 1)
            assert list(NEWEST.glob(str(place(Path(), *more)))), name
    sources = [path for package in ("driver", "resolvers", "state") for path in Path(package).rglob("*.py")]
    assert [path for path in sources if re.search(r"""/ f?["']state\b""", path.read_text())] == [Path("state/home.py")]


@pytest.mark.slow
async def test_the_driver_writes_no_kind_of_file_or_format_that_lacks_a_fixture(web, site, clock):
    clock.set(START)
    await fill(web)
    assert kinds(site.home) == kinds(NEWEST)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["home", "backup.tar.gz"])
@pytest.mark.parametrize("fixture", ALL, ids=lambda path: path.name)
async def test_all_of_it_is_shown_and_can_be_added_to(fixture, source, web, site, clock):
    if source == "home":
        shutil.copytree(fixture / source, site.home, dirs_exist_ok=True)
    else:
        list(restore(site.home, fixture / source, LATER, None))
    with connected(web, "blue"):
        client = await site.restart()
        manager = returning(web, fixture) if source == "home" else await web.manager()
        # The audit and the budgets first, before the rest adds to them.
        for check in _audit, _budgets, _sessions, _history, _assistant, _editors, _recordings, _own_files:
            await check(web, client, manager)
        await client.write("$added!", "sì")
        client = await site.restart()
        assert await client.select("$*!") == {"$mode!": "vacanza è", "$added!": "sì"}
        assert (await client.session("porta"))["response"] and len(audit.on_disk(site.home)) > 10
        await site.stop()
    assert not list(site.home.rglob("*damaged*"))


async def _audit(web, client, manager):
    listed = (await manager.get("/audit/records", count=50))["records"]
    assert [record["surface"] for record in listed] == ["client", "manager"] + ["session"] * 4
    asked, wrote = [await manager.get("/audit/record", id=listed[index]["id"]) for index in (-1, 2)]
    assert audit.writes_of(wrote) == [("$scene", "sera è", "done")]
    assert all(text in json.dumps(asked, ensure_ascii=False) for text in ("Che cos'è", "È verde ✓", "image_read"))
    assert media.colour_at(await manager.get("/audit/picture", id=asked["id"], path="attachments.0")) == "green"


async def _budgets(web, client, manager):
    assert await client.get("driver.budget.anthropic.requests.month.left") == "992"
    assert await client.get("driver.budget.gemini.requests.day.used") == "2"


async def _sessions(web, client, manager):
    for name, wire in SERVERS.items():
        assert (await client.session("porta", name))["response"] in ("È verde ✓", "Fatto.")
        assert (await client.ask("Ancora?", "porta", name))["status"] == "idle"
        seen = web.site.stand_in.requests[-1]
        asked, calling, result, *rest = seen.messages
        assert asked.text.endswith("Che cos'è") and colours(asked) == ["green"]
        assert calling.calls[0].arguments == {"path": "green.png"} and "green.png" in result.text
        assert "È verde ✓" in [message.text for message in rest] and ["green"] in map(colours, [result, *rest])
        # The reasoning. The stand-in has checked Gemini's signature.
        sent = json.dumps(seen.body)
        assert re.search({"openai_compatible": "a tool", "gemini": "[+-][/_][+-][/_]"}.get(wire, ""), sent)


async def _history(web, client, manager):
    await client.write("$meter", "110")
    changes = await manager.get("/status/history/changes", name="$meter")
    assert [change["value"] for change in changes if change["kind"] != "command"][-2:] == ["107.5", "100"]
    energy, outside = [await manager.get("/status/history/datalogger", name=name) for name in ("energy", "outside")]
    assert sum(piece["value"] or 0 for piece in energy["pieces"]) == pytest.approx(10)
    assert [(piece["low"], piece["high"]) for piece in outside["pieces"] if piece["value"]] == [(20, 26)]
    assert "è suonato" in await use(web.site, client, "log_read", query="suonato")


async def _assistant(web, client, manager):
    occupant = await web.occupant()
    (theirs,), (own,) = [await first(caller, "conversations") for caller in (occupant, manager)]
    assert (await Chat.open(occupant, theirs["id"])).lines == ["user: C'è qualcuno?", "answer: Sì."]
    chat = await Chat.open(manager, own["id"])
    work = "work: image_read done, artifact_create done"
    assert chat.lines == ["user: Guarda, perché?", work, "answer: Ecco tutto è qui.", "files: è.csv"]
    assert media.colour_at(await manager.get(f"{chat.path}/results/r1/media/0")) == "green"
    assert await chat.ask("E poi?") == "idle"
    recalled = web.site.stand_in.requests[-1].messages
    assert "Ecco **tutto** è qui." in [message.text for message in recalled] and ["green"] in map(colours, recalled)


async def _editors(web, client, manager):
    editor, project = Editor(manager), web.site.home / "www/projects/house/index.xml"
    titles = [node["attributes"].get("title") for node in nodes((await editor.state())["project"])]
    assert "Il giardino è in bozza" in titles and "Il giardino è salvato" in project.read_text()
    await editor.do("save")
    assert "Il giardino è in bozza" in project.read_text()
    (buffer,) = await first(manager, "code")
    await manager.post("/code/save", name=buffer["name"], revision=buffer["revisions"][-1])
    assert (web.site.home / "rules/caffè.txt").read_text() == '# non è salvato\n$bell = 1 : LOG = "è suonato"\n'


async def _recordings(web, client, manager):
    for camera in "video", "stills":
        folder = places.recordings_folder(web.site.home, camera)
        minute, second, rest = min(folder.glob("*/*/*")).name.split("-")
        await client.ask(f"cam:{camera}:2026-07-14T12:{minute}:{second}.{rest[:6]}", camera)
        assert colours(web.site.message) == ["red"]
        await until(lambda folder=folder: list(folder.glob("*/*/2*")), 90)


async def _own_files(web, client, manager):
    assert await client.request("HOST k.*") == "OK"
    assert await client.request("STATE k.temp.1 = 21") == "OK"
    assert "Temperatura più alta" in await use(web.site, client, "io_query", query="Temperatura")
    assert "Il giro di chiusura, perché è tardi." in str([seen.body for seen in web.site.stand_in.requests])


@pytest.mark.slow
async def test_no_store_writes_over_a_later_format(web, site, clock):
    shutil.copytree(NEWEST, site.home, dirs_exist_ok=True)
    later = {}
    for path in stored(site.home):
        before = path.read_bytes()
        if path.suffix == ".sqlite":
            with closing(sqlite3.connect(path)) as database:
                database.execute("PRAGMA user_version = 999")
        else:
            path.write_bytes(re.sub(rb'^(\{\s*"format": ?)\d+', rb"\g<1>999", before))
        if path.read_bytes() != before:
            later[path] = path.read_bytes()
    assert len(later) == 14

    with connected(web, "blue"):
        client = await site.restart()
        with pytest.raises(Refusal):
            await returning(web, NEWEST.parent).get("/settings")
        assert "later version" in (await client.ask("Hello", "porta"))["error"]  # a budget does not start from zero
        for name in "second", "third":
            assert (await client.ask("Hello", "porta", name))["status"] == "idle"
        for name in "$mode!", "$meter", "$outside":
            await client.write(name, "1")
        manager = await web.manager()
        assert not await first(manager, "conversations") and not await first(manager, "code")
        await manager.post("/code/open", name="rules/caffè.txt")
        await (editor := Editor(manager)).do("open", name="house")
        await editor.edit({"op": "set", "key": (await editor.keys())["garden"], "attributes": {"title": "New"}})
        await site.stop()
    kept = [path.read_bytes() for path in stored(site.home)]
    assert not [path for path, data in later.items() if data not in kept]
