"""Tables and charts on a project's page, and what the Client Assistant is told of them."""

import json
import re

import pytest
from playwright.async_api import expect

from sim.provider import Answer
from tests.support.browser import look
from tests.support.chat import use
from tests.support.chat_page import ChatPage
from tests.support.tables import SETTINGS, TABLE, reading, write_past, write_project, write_readings
from tests.support.web import MANAGER_PASSWORD

pytestmark = pytest.mark.slow

ASK = '<button pos="x864y580" label="Ask" icon="chat" action="ai-assistant" />'
PAGES = f"""
<page id="readings" title="Readings">
  <table id="meters" pos="x20y20" width="984" height="544" label="Meter readings" {TABLE} />
  <container id="note" pos="x20y572" width="400" height="60" variant="plain">
    <text pos="x0y12" text="Read every morning" /> <text text="marker-hidden" visible="false" />
  </container>
  <container visible="false"><table datasourceid="staff" /></container>
  <text pos="x2000y0" text="marker-outside" /> {ASK}
</page>
<page id="past" title="The past">
  <datalogger pos="x20y20" dataloggerid="energy" label="Electricity" />
  <timeline id="warmth" pos="x524y20" height="300" datapoint="k.temp" label="Living room temperature" />
  <timeline id="door" pos="x20y340" height="220" datapoint="k.door" />
  <timeline id="private" pos="x524y340" height="100" datapoint="aigen.session.door.response" label="Private" />
  <table pos="x524y450" width="480" height="120" datasourceid="nothing" /> {ASK}
</page>
"""


async def start(web, rows):
    write_project(web, PAGES)
    write_readings(web, map(reading, range(rows)))
    (web.site.home / "staff.csv").write_text("name\nmarker-staff")
    warmth = {29: "19", 12: "24.5"} | {6 - step / 10: str(20 + step % 9 / 10) for step in range(50)}
    write_past(web, {"k.temp": warmth, "k.door": {29: "closed", 3: "open", 2.5: "closed"}})
    await web.start(SETTINGS + "datasource.staff.file = staff.csv")


async def results(web, page, *calls):
    """What reached the provider from each call, after a question from that page."""
    if not await page.get_by_role("complementary", name="Assistant").is_visible():
        await page.get_by_role("button", name="Ask", exact=True).click()
    answers = [use(f"client_get_{tool}", **arguments) for tool, arguments in calls]
    web.site.stand_in.script += Answer(calls=[call for each in answers for call in each.calls]), Answer("As you see.")
    await ChatPage(page).ask(f"What about these? ({len(web.site.stand_in.requests)})")
    return [message.text for message in web.site.stand_in.requests[-1].messages if message.role == "tool"][
        -len(calls) :
    ]


def rows_in(result):
    return [json.loads(line.removesuffix(" selected")) for line in result.splitlines() if re.match(r'\[["\d]', line)]


async def cells(page, place):
    return await page.locator(f"[aria-rowindex='{place + 2}'] [role=gridcell]").all_text_contents()


async def test_the_assistant_answers_from_the_table_on_screen(web, pages, device):
    await start(web, 600)
    page = await pages.occupant(device=device)
    grid, tally = page.get_by_role("grid", name="Meter readings"), page.locator(".data-table > footer span").first
    await expect(tally).to_have_text("600 rows")
    await page.get_by_role("searchbox", name="Filter the rows").fill("CAFE feb")
    await expect(page.locator(".search-box").first).to_have_css("flex-grow", "0")  # the title keeps its room
    await expect(tally).to_have_text("28 of 600 rows")
    for _ in range(2):
        await grid.get_by_role("button", name="Energy").click()
    await expect(grid.get_by_role("columnheader", name="Energy")).to_have_attribute("aria-sort", "descending")
    for place in 0, 2:
        await grid.locator(f"[aria-rowindex='{place + 2}']").click()
    await expect(tally).to_have_text("28 of 600 rows · 2 selected")
    await look(page, "table-arranged")
    # The same name on another device, which is used last.
    other = await pages.occupant()
    await other.get_by_role("searchbox", name="Filter the rows").fill("hall")

    raw = [line.split(",") for line in map(reading, range(600)) if re.search("2026-02.*Café", line)]
    raw = [[int(number), day, room, float(kwh)] for number, day, room, kwh, _ in raw]
    by_energy = sorted(raw, key=lambda row: -row[3])
    shown = [[f"{int(day[-2:])} Feb 2026", room, f"{kwh + 0.05:,.1f} kWh"] for _, day, room, kwh in by_energy]
    assert await cells(page, 0) == shown[0]
    options = [
        {},
        {"offset": 25},
        {"selected_only": True, "handle": "meters"},
        {"order": "source", "values": "raw", "hidden_columns": True, "limit": 100},
        {"rows": "viewport"},
        {"rows": "unfiltered", "values": "raw", "limit": 1},
    ]
    calls = [("table_data", each) for each in options] + [("datasource_data", {"offset": 598})]
    first, rest, selected, source, viewport, unfiltered, cache = await results(web, page, *calls)
    await expect(ChatPage(page).answers).to_have_text("As you see.")
    await look(page, "table-assistant")
    assert 'Filter "CAFE feb": 28 left. Sorted by "Energy", descending. Selected: 2. In sight: rows 1 to ' in first
    assert 'Columns: ["Date", "Room", "Energy"]' in first and 'Hidden columns: ["id"]' in first
    assert (rows_in(first), rows_in(rest)) == (shown[:25], shown[25:]) and "offset=25" in first
    assert rows_in(selected) == [shown[0], shown[2]] and first.count("] selected") == 2
    assert rows_in(source) == raw and 'Columns: ["id", "day", "room", "kwh"]' in source
    assert rows_in(viewport) == shown[: len(rows_in(viewport))] and 10 <= len(rows_in(viewport)) <= 12
    assert rows_in(unfiltered)[0][2] == max(float(reading(number).split(",")[3]) for number in range(600))
    assert [row[::4] for row in rows_in(cache)] == [[598, "meter 3"], [599, "meter 4"]]

    calls = [("context", {}), ("object_context", {"handle": "note"}), ("datasource_data", {"name": "staff"})]
    calls += [("table_data", {"handle": "table-6"}), ("datalogger_context", {})]
    context, note, *refused = told = await results(web, page, *calls)
    assert '"Readings", of "Flat 4"' in context and '["The past"]' in context and "4 visible objects" in context
    assert "Read every morning" in context and "It holds 1 visible object" in note
    assert all("Error: " in text for text in refused) and not re.search("marker-|Electricity", str(told))


async def test_a_filter_confirms_no_guess_at_a_secret(web, pages):
    await start(web, 0)
    write_readings(web, [f"1,2026-01-01,is {MANAGER_PASSWORD},1,x"])
    page = await pages.occupant()
    await expect(page.get_by_role("gridcell", name="is ***")).to_be_visible()
    told = []
    for guess in MANAGER_PASSWORD, MANAGER_PASSWORD[:-1], "a-wrong-guess":
        await page.get_by_role("searchbox", name="Filter the rows").fill(guess)
        await expect(page.get_by_text("No row matches the filter.")).to_be_visible()
        [result] = await results(web, page, ("table_data", {}))
        told.append(result.partition("\n")[2].replace(guess, "GUESS"))
    assert 'Filter "GUESS": 0 left' in told[0] and len(set(told)) == 1


async def test_a_long_table_by_keyboard_as_its_file_changes(web, pages):
    await start(web, 5_000)
    page = await pages.occupant()
    grid, tally = page.get_by_role("grid"), page.locator(".data-table > footer span").first
    await expect(grid).to_have_attribute("aria-rowcount", "5001")
    await grid.focus()
    for key in "End", "Space", "Shift+ArrowUp", "Shift+ArrowUp":
        await page.keyboard.press(key)
    await expect(tally).to_have_text("5,000 rows · 3 selected")
    active = page.locator(f"#{await grid.get_attribute('aria-activedescendant')}")
    await expect(active).to_have_attribute("aria-rowindex", "4999")
    await expect(active).to_be_in_viewport()
    assert await grid.get_by_role("row").count() < 40
    await look(page, "table")

    lines = ["9001,2025-12-31,<b>Attic</b>,,x", "9002,soon,Cellar,-5,x", *map(reading, [0, 1, 2, 3, 4, 4_999, 4_997])]
    write_readings(web, lines)
    await expect(tally).to_have_text("9 rows · 2 selected")
    await expect(grid.get_by_role("row", selected=True)).to_have_text([re.compile("Hall"), re.compile("Bedroom 2")])
    assert await cells(page, 0) == ["31 Dec 2025", "<b>Attic</b>", ""]

    async def sorted_by(name, column):
        await grid.get_by_role("button", name=name).press("Enter")
        await expect(grid.get_by_role("button", name=name)).to_be_focused()
        return [(await cells(page, place))[column] for place in range(9)]

    assert (await sorted_by("Room", 1))[1:4] == ["Bedroom 2", "Bedroom 2", "Bedroom 10"]
    assert (await sorted_by("Date", 0))[::8] == ["31 Dec 2025", "soon"]
    assert (await sorted_by("Energy", 2))[::8] == ["-5.0 kWh", ""]
    assert (await sorted_by("Energy", 2))[7:] == ["-5.0 kWh", ""]
    await page.get_by_role("button", name="Choose the columns").click()
    await page.get_by_role("checkbox", name="id").check()
    await page.get_by_role("checkbox", name="Room").uncheck()
    await look(page, "table-columns")
    await page.keyboard.press("Escape")
    await expect(grid.get_by_role("columnheader")).to_have_text(["id", "Date", "Energy"])

    (web.site.home / "readings.csv").unlink()
    await expect(page.get_by_text("cannot be read now. These rows may be out of date.")).to_be_visible()
    await page.get_by_role("searchbox").fill("cellar")
    await expect(page.get_by_text("No row matches the filter.")).to_be_visible()
    await page.emulate_media(color_scheme="dark")
    await look(page, "table-trouble")


async def test_charts_and_their_periods(web, pages):
    await start(web, 5)
    page = await pages.occupant(path="/client/home#/page/past")
    energy = page.get_by_role("group", name="Electricity")
    await expect(energy).to_contain_text("Total 10 kWh")
    await expect(page.get_by_role("group", name="Private")).to_contain_text("There are no records for this chart.")
    await expect(page.get_by_text("This table's data has not been set up.")).to_be_visible()
    await look(page, "charts")
    door = page.get_by_role("group", name="k.door")
    for chart in energy, door:
        box, link = await chart.bounding_box(), await chart.get_by_text("Show as a table").bounding_box()
        assert 0 < box["y"] + box["height"] - link["y"] - link["height"] < 20
    await door.locator(".band.state-0").hover(force=True)
    await expect(door.locator(".readout strong")).to_have_text("open")
    await energy.get_by_role("combobox", name="Period").select_option("Week")
    await expect(energy).to_contain_text("by day")
    calls = [("datalogger_context", {"handle": each}) for each in ("datalogger-11", "warmth", "door", "private", "")]
    amounts, warmth, door, private, which = await results(web, page, *calls)
    assert "Total 10." in amounts and "day from | amount" in amounts
    assert re.search(r"Lowest 19 at .*; highest 24.5 at .*; average 20.7\d*; last 20.4\.", warmth), warmth
    assert warmth.count("\n") < 32 and '"open" 30 min' in door
    assert "no records" in private and "more than one chart" in which and "(Electricity)" in which
    await energy.get_by_role("button", name="Earlier").click()
    await expect(energy).to_contain_text("Nothing was recorded in this period.")
    await page.emulate_media(color_scheme="dark")
    await look(page, "charts-dark")
    await energy.get_by_role("button", name="Later").click()
    await expect(energy).to_contain_text("Up to now")

    await page.goto("/client/nowhere")
    web.site.stand_in.script += use("client_get_context"), Answer("Please open it.")
    await ChatPage(page).ask("What is here?")
    assert "shows no project. Ask them to open" in web.site.message.text
