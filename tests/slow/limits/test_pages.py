"""What pages ask for: tables, cameras' pictures, bindings and the Code Editor's files."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from aiohttp import web as http
from playwright.async_api import expect

from tests.support import media
from tests.support.browser import Pages, chromium
from tests.support.capped import MB, passes
from tests.support.chat import Chat, use
from tests.support.client_page import Page
from tests.support.code_desk import Desk
from tests.support.http_servers import serving
from tests.support.installation import crowd, write
from tests.support.mcp import CLIENTS
from tests.support.project_files import addresses, one_page, write_project
from tests.support.web import Refusal

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@passes("Cameras: Pictures for occupants' pages")
async def test_pages_share_a_cameras_pictures(capped, web, site):
    taken, jpeg, now = [], media.encoded(media.noise((640, 480)), "JPEG"), asyncio.get_running_loop().time

    async def camera(request):
        taken.append(now())
        return http.Response(body=jpeg, content_type="image/jpeg")

    write_project(site.home, one_page('<camera id="door" camera="door"/>'))
    async with serving(camera) as url:
        await capped.begin(f"camera.door.url = {url}\ncamera.door.timeout = 60\ncamera.door.on_demand = true")
        occupants = [await web.occupant(name) for name in ("first", "second")]
        at, shown = (await addresses(occupants[0]))["door"], []

        async def page(occupant):
            shown.extend([(await occupant.get("/project/camera", **at))["taken"] for _ in range(5)])

        began = now()
        await asyncio.gather(*map(page, occupants * 100))
        # A slow machine only allows more.
        assert len(shown) == 1_000 and len(set(shown)) <= 1 + 2 * (now() - began)
        await capped.is_well(grown_mb=200)


@passes(
    "client-page.md: the first 100,000 rows, 100 columns and 16 MB",
    "client-page.md: A cell is cut at 2,000 characters",
)
async def test_tables(capped, web, site):
    views = {
        "rows": ("n", 2_000_000),
        "columns": (", ".join(f"n + {number}" for number in range(1_500)), 10),
        "size": ("printf('%.2000c', 'x')", 500_000),
        "cells": ("printf('%.2000c', 'x'), printf('%.2001c', 'x'), printf('%.9000000c', 'x')", 3),
    }
    with closing(sqlite3.connect(site.home / "a.db")) as database:
        for name, (cells, count) in views.items():
            numbers = f"WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT {count})"
            database.execute(f'CREATE VIEW "{name}" AS {numbers} SELECT {cells} FROM c')
    write_project(site.home, one_page("".join(f'<table id="{name}" datasourceid="{name}"/>' for name in views)))
    await capped.begin("".join(f"datasource.{name}.file = a.db\ndatasource.{name}.table = {name}\n" for name in views))
    at = await addresses(occupant := await web.occupant())
    rows, columns, size, cells = [await occupant.get("/project/rows", **at[name]) for name in views]
    assert (len(rows["rows"]), rows["total"]) == (100_000, 2_000_000)
    assert len(columns["columns"]) == len(columns["rows"][0]) == 100
    assert (len(size["rows"]), size["total"]) == (16 * MB // 2_005, 500_000)
    assert cells["rows"] == [["x" * 2_000, *["x" * 1_999 + "…"] * 2]] * 3

    async def page():
        return len((await occupant.get("/project/rows", **at["size"]))["rows"])

    assert set(await asyncio.gather(*(page() for _ in range(20)))) == {len(size["rows"])}
    await capped.is_well(grown_mb=200)


@passes("client-page.md: of at most 500 rows", "client-page.md: A page that is asleep gets 15 seconds")
async def test_a_page_that_is_asked_for_too_much_or_is_asleep(warped, web, site):
    await warped.begin()
    occupant = await web.occupant()
    for limit in 500, 501, 10**9:
        page, chat = await Page.open(occupant, "the-tablet"), await Chat.new(occupant)
        site.stand_in.script.append(use("client_get_table_data", limit=limit))
        await chat.start("Which rows?", tab=page.id)
        assert (await page.feed.next())["given"]["limit"] == 500
        await warped.skip(16)
        chat = await Chat.open(occupant, chat.id)
        await chat.until(lambda chat=chat: chat.state["status"] == "idle")
        assert "15 s" in site.message.text
        await page.feed.socket.close()
    await warped.is_well(grown_mb=80)


@passes("Projects: A binding")
async def test_bindings(capped, web, site):
    sizes = 1_000, 1_001, 3 * MB
    texts = "".join(f"""<text id="t{size}" text="='{"x" * (size - 3)}'"/>""" for size in sizes)
    write_project(site.home, one_page(texts))
    await capped.begin()
    at = await addresses(manager := await web.manager())
    objects = (await (await manager.watch("project_values", **at["home"])).next())["objects"]
    for size in sizes:
        assert ("a binding has up to 1000 characters" in str(objects[at[f"t{size}"]["key"]])) == (size > 1_000)
    await capped.is_well(grown_mb=100)


@passes("Code Editor: A file", "Code Editor: Open files", "Code Editor: Edits in one call", "Code Editor: The list")
async def test_the_code_editor(capped, web, site):
    desk = Desk(web)
    web.line = await capped.begin(f"{CLIENTS}mcp.approval.wait = 45\nrules = rules/*.txt")
    desk.manager = await web.manager()
    for count in 30_001, MB:
        write(site.home / "long.txt", "\n" * (count - 1))
        with pytest.raises(Refusal, match="30,000 lines"):
            await desk.post("open", "long.txt")

    write(site.home / "a.txt", "".join(f"<{number}>" for number in range(100)))
    await desk.with_tools()
    try:
        for count in 101, 20_000, 100:
            result = await desk.edit("a.txt", *((f"<{number}>", "") for number in range(count)))
            assert (result.startswith("Error") and "100" in result) == (count > 100), result
        assert await desk.text("a.txt") == ""
    finally:
        await desk.leave()

    crowd(site.home / "full", 100, "\n".join(f"{number:33}" for number in range(30_000)))
    for number in range(29):
        await desk.post("open", f"full/{number}.txt")
    for number in range(29, 100):
        with pytest.raises(Refusal, match="30 files are open in the Code Editor"):
            await desk.post("open", f"full/{number}.txt")
    assert len(await desk.files()) == 30

    write(site.home / "rules/a.txt", "")
    for folders in range(1), range(1, 4):
        for number in folders:
            crowd(site.home / f"many/{number}", 4_899)
        listed = await desk.manager.get("/code/files")
        assert len(listed["files"]) == 5_001 and not listed["is_complete"]
        assert listed["files"][0] == {"group": "EVENTS", "name": "rules/a.txt"}
    await capped.is_well(grown_mb=550)


@passes("Code Editor: A file", "Code Editor: Open files", "Code Editor: The list")
async def test_what_the_code_editors_page_keeps_and_shows(capped, web, site):
    crowd(site.home / "many", 1_000)
    write(site.home / "a.js", "const a;".ljust(2_000) + "\n" + "let b;".ljust(2_001))
    await capped.begin()
    async with chromium() as browser:
        page = await (pages := Pages(browser, web.url)).manager("/#/code")
        files, text = page.get_by_role("region", name="Files"), page.get_by_role("textbox", name="Text of")
        await expect(files.get_by_role("listitem")).to_have_count(200)
        await expect(files).to_contain_text("801 more. Filter to find them.")
        await files.get_by_role("button", name="a.js").click()
        await expect(page.locator(".rows .keyword")).to_have_text(["const"])

        await text.fill("")
        await text.focus()
        for key in ["Enter"] * 210 + ["Control+z"] * 220:
            await page.keyboard.press(key)
        await expect(text).to_have_value("\n" * 10)
        assert not pages.faults
    await capped.is_well(grown_mb=60)
