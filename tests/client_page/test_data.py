"""What a table or a chart gets from the driver, and what it does not."""

import sqlite3
from contextlib import closing

import pytest

from driver.config.secrets import MASK
from driver.web.project_data import copies
from tests.support.site import KEY
from tests.support.tables import SETTINGS, reading, write_past, write_project, write_readings
from tests.support.web import Refusal

PRIVATE = "aigen.session.door.response", "driver.rules.errors", "camera.c.error"


async def asker(caller, path):
    """Asks about the project's object with that id."""
    item = await (await caller.watch("project", name="home")).next()
    keys = {node["attributes"]["id"]: node["key"] for node in item["project"]["children"][0]["children"]}
    return lambda id, **more: caller.get(path, project="home", revision=item["revision"], key=keys[id], **more)


async def refusal(request):
    with pytest.raises(Refusal) as caught:
        await request
    return str(caught.value)


async def test_a_table_gets_only_its_own_datasource_and_plain_errors(web):
    tables = {"good": "Readings", "absent": "nothing", "broken": "broken"}
    objects = "".join(f'<table id="{id}" datasourceid="{name}" />' for id, name in tables.items())
    objects += '<text id="text" datasourceid="readings" /><table id="static" datamode="x" datasourceid="readings" />'
    write_project(web, f"<page>{objects}</page>")
    write_readings(web, [reading(1)])
    manager = await web.start(SETTINGS + "datasource.broken.file = lost.csv")
    rows, managers = await asker(await web.occupant(), "/project/rows"), await asker(manager, "/project/rows")
    data = await rows("good")
    assert data["columns"] == ["id", "day", "room", "kwh", "source"]
    assert data["rows"] == [[1, "2026-01-01", "Café", 37.25, "meter 1"]]
    assert await rows("good", version=data["version"]) is None
    assert "datasourceid" in await refusal(rows("absent", datasourceid="readings"))
    assert await refusal(rows("text")) == "that object is no table"
    assert {await refusal(rows(id)) for id in ("absent", "static")} == {"this table's data has not been set up"}
    assert await refusal(rows("broken")) == "broken cannot be read now"
    assert "lost.csv" in await refusal(managers("broken"))
    assert "Choose one of" in await refusal(managers("absent"))


async def test_rows_are_bounded_masked_and_follow_a_database(web, virtual_time, monkeypatch):
    write_project(web, '<page><table id="t" datasourceid="db" /></page>')
    with closing(sqlite3.connect(web.site.home / "a.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t (a)")
        database.executemany("INSERT INTO t VALUES (?)", zip([2**60 + 1, b"abc", 9e999, None, "x" * 1_990 + KEY * 2]))
        await web.start("datasource.db.file = a.db")
        rows = await asker(await web.occupant(), "/project/rows")
        *odd, long = (cell for (cell,) in (await rows("t"))["rows"])
        assert odd == [str(2**60 + 1), "(3 bytes)", "inf", None]
        assert len(long) <= 2_000 and long[1_990] == MASK[0]

        async def after_a_change():
            database.execute("INSERT INTO t VALUES (1)")
            await virtual_time.advance(30)
            data = await rows("t")
            return len(data["rows"]), data["total"]

        assert await after_a_change() == (6, 6)
        monkeypatch.setattr(copies, "MOST_ROWS", 5)
        assert await after_a_change() == (5, 7)
        monkeypatch.setattr(copies, "MOST_MB", 0.001)
        assert await after_a_change() == (4, 8)


async def test_a_chart_gets_only_what_it_names_and_nothing_private(web):
    objects = "".join(f'<timeline id="{name}" datapoint="{name}" />' for name in ("k.temp", "no name", *PRIVATE))
    objects += "".join(f'<datalogger id="{name}" dataloggerid="{name}" />' for name in ("energy", "errors", "none"))
    write_project(web, f"<page>{objects}</page>")
    write_past(web, {"k.temp": {2: "20"}, "driver.rules.errors": {2: "3"}}, hours=3)
    logger = "datalogger.errors.type = range\ndatalogger.errors.datapoint = driver.rules.errors"
    manager = await web.start(SETTINGS + logger)
    series, managers = await asker(await web.occupant(), "/project/series"), await asker(manager, "/project/series")
    pieces = (await series("k.temp"))["pieces"]
    assert {(piece["value"], piece["note"]) for piece in pieces} == {(20, ""), (None, "nothing was recorded")}
    assert sum(piece["value"] or 0 for piece in (await series("energy", seconds=7 * 86_400))["pieces"]) == 10
    assert "name" in await refusal(series("k.temp", name="driver.rules.errors"))
    for id in (*PRIVATE, "errors", "none", "no name"):
        assert await refusal(series(id)) == "there are no records for this chart"
    assert "is private" in await refusal(managers("errors"))
