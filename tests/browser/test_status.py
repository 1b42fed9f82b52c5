import asyncio
import re
from contextlib import ExitStack, asynccontextmanager
from datetime import UTC, datetime
from functools import partial

import pytest
from playwright.async_api import expect

from sim.building import CAMERAS, Building
from sim.building.backfill import DATALOGGERS, backfill
from sim.building.catalog import catalog_csv
from sim.camera import SimCamera, stamp
from sim.process import free_port
from sim.provider import Answer, Fault
from tests.support.browser import look
from tests.support.cameras import ROME, keys
from tests.support.site import KEY

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


async def both(page, name):
    for scheme in "dark", "light":
        await page.emulate_media(color_scheme=scheme)
        await look(page, f"status-{name}-{scheme}")


async def hosting(site, values):
    host = await site.client()
    host.send("\n".join(["HOST k.*", *(f"STATE {name} = {value}" for name, value in values.items())]))
    for _ in range(len(values) + 1):
        assert await host.reply() == "OK"
    return host


async def house(web, settings="", size=0):
    """With its catalog and a day of history. Returns its host."""
    building = Building(size=size, zone=ROME)
    web.configure("\n".join([*(f"{key} = {value}" for key, value in DATALOGGERS.items()), settings]))
    (web.site.home / "config/catalog.csv").write_bytes(catalog_csv(building))
    backfill(web.site.home, building)
    web.line = await web.site.restart()
    return await hosting(web.site, building.values)


async def test_finding_watching_and_setting_datapoints(web, pages, device):
    host = await house(web, f"mqtt.url = mqtt://127.0.0.1:{free_port()}", size=2000)
    await web.line.write(f"$a_{'very_' * 20}long_name", f"{MARKUP} {KEY} " + "and so on " * 60)
    page = await pages.manager("/#/status", device)
    await expect(page.get_by_text("Needs attention: MQTT")).to_be_visible()
    await expect(page.get_by_text("connection refused")).to_be_visible()
    await both(page, "overview-empty")

    await page.get_by_role("link", name="Datapoints", exact=True).click()
    rows, search = page.get_by_role("option"), page.get_by_role("searchbox")
    await expect(rows.first).to_contain_text(f"{MARKUP} ***")
    await both(page, "datapoints")
    await rows.first.click()
    details = page.get_by_role("region", name="Details")
    await expect(details.locator(".whole")).to_have_text(f"{MARKUP} *** " + "and so on " * 60)
    await both(page, "long-value")
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("listbox")).to_be_focused()
    await page.keyboard.press("End")
    await expect(page.locator(".active")).to_contain_text("k.temp.outside")
    await expect(page.locator(".active")).to_be_in_viewport(ratio=0.9)
    assert await rows.count() < 100
    await page.keyboard.press("p")

    await search.fill("no such thing")
    await expect(page.get_by_text("No datapoint matches")).to_be_visible()
    await both(page, "no-match")
    await search.fill("")
    await search.press_sequentially("porch lamps\n")
    await expect(details.get_by_role("heading", name="Porch light")).to_be_focused()
    await page.reload()
    await details.get_by_role("button", name="Pin to the watch list").click()
    await details.get_by_role("button", name="On", exact=True).click()
    assert await host.reply() == 'DO 1 k.light.8 = "1"'
    await expect(details.get_by_text("Waiting for the answer")).to_be_visible()
    host.send("FAIL 1 the fuse has blown")
    await expect(details.get_by_role("alert")).to_contain_text("fuse has blown")
    await details.get_by_label("New value").fill("1")
    await page.keyboard.press("Enter")
    while not (await host.line()).startswith("DO 2"):
        pass
    host.send("DONE 2\nSTATE k.light.8 = 1")
    await expect(details.get_by_text("Accepted: 1.")).to_be_visible()
    await expect(details.locator(".whole")).to_have_text("on (1)")
    await details.get_by_role("heading", name="Recent changes").scroll_into_view_if_needed()
    await expect(details.get_by_role("listitem").filter(has_text="Manager")).to_have_count(2)
    await expect(details.get_by_role("slider")).to_be_visible()
    await both(page, "details")

    await page.go_back()
    await expect(details).to_be_hidden()
    await expect(search).to_have_value("porch lamps")
    await search.fill("$holiday")
    await page.get_by_role("button", name="Set a value by name").click()
    await page.keyboard.type("$Holiday")
    await page.get_by_label("Value", exact=True).press_sequentially("yes\n")
    await expect(page.get_by_text("$Holiday accepted the value.")).to_be_visible()
    await both(page, "set")
    await page.keyboard.press("Escape")
    await expect(rows).to_have_text([re.compile(r"\$holiday\s*yes")])

    await page.get_by_role("link", name="Overview").click()
    await expect(rows).to_have_text([re.compile("Porch light"), re.compile("Outside temperature")])
    host.send("STATE k.temp.outside = -3.5")
    await expect(rows.last).to_contain_text("-3.5 °C")
    host.close()
    await expect(rows.last).to_contain_text("Stale")
    await both(page, "overview")
    await page.reload()
    await expect(rows).to_have_text([re.compile("Porch light"), re.compile("Outside temperature")])


async def test_the_end_of_a_list_too_tall_for_the_browser_can_be_reached(web, pages):
    await web.start("timeline.days = 0")
    web.site.table.commit({f"n.{number:06}": "0" for number in range(200_000)}, "test")
    page = await pages.manager("/#/status/datapoints?q=n.*")
    await expect(page.get_by_text("200,000 datapoints found")).to_be_visible()
    await page.get_by_role("listbox").evaluate("box => box.scrollTop = box.scrollHeight")
    await expect(page.get_by_role("option", name="n.199999")).to_be_in_viewport(ratio=0.9)
    await page.get_by_role("listbox").press("End")
    for _ in range(30):
        await page.keyboard.press("ArrowUp")
    await expect(page.locator(".active")).to_contain_text("n.199969")
    await expect(page.locator(".active")).to_be_in_viewport(ratio=0.9)
    web.site.table.remove(["n.000000"], "test")
    await expect(page.get_by_text("199,999 datapoints found")).to_be_visible()
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", name="n.199969")).to_be_visible()
    await expect(page.get_by_text("The timeline is off")).to_be_visible()

    await page.get_by_role("link", name="History").click()
    await expect(page.get_by_role("heading", name="Nothing is recorded")).to_be_visible()
    await page.get_by_role("link", name="Cameras").click()
    await expect(page.get_by_role("heading", name="There is no camera")).to_be_visible()


async def test_talking_to_sessions(web, pages, device, stand_in):
    await web.start("ioserver.workshop.profile = p")
    page = await pages.manager("/#/status/sessions", device)
    await expect(page.get_by_text("No session is open")).to_be_visible()
    await both(page, "no-sessions")
    stand_in.script += Answer("A courier with a parcel is at the door, and has rung twice. " * 3), Fault("invalid")
    await web.line.ask("Who is there?", "door")
    await web.line.ask("Any leaks?", "boiler-room-" + "x" * 50)
    rows, details = page.get_by_role("option"), page.get_by_role("region", name="Details")
    await expect(rows).to_have_text([re.compile("boiler.*Error"), re.compile("door.*A courier.*Idle")])
    await both(page, "sessions")

    await page.get_by_role("button", name="New session").click()
    await page.keyboard.type("no good\n")
    await expect(page.get_by_role("alert")).to_contain_text("session ID has up to 64")
    await page.get_by_label("ID", exact=True).fill("Trial")
    await page.keyboard.press("Enter")
    stand_in.script.append(Answer(f"It is 21 °C.\n{MARKUP}", gate=(gate := asyncio.Event())))
    await details.get_by_label("Message").press_sequentially("How warm is cam:nowhere?\n")
    await expect(details.get_by_text("Thinking", exact=True)).to_be_visible()
    await details.get_by_label("Message").press_sequentially("Well?\n")
    await expect(details.get_by_role("alert")).to_be_visible()
    await expect(details.get_by_label("Message")).to_have_value("Well?")
    gate.set()
    await expect(details.locator(".whole")).to_have_text(f"It is 21 °C. {MARKUP}")
    await expect(details.get_by_text("unknown camera")).to_be_visible()
    await both(page, "session")

    await details.get_by_role("button", name="Reset").click()
    await expect(details.locator(".whole")).to_have_text("None yet")
    await details.get_by_role("button", name="Close", exact=True).click()
    await page.get_by_role("button", name="Close the session").click()
    await expect(details.get_by_text("This session is not open")).to_be_visible()
    assert await web.line.get("aigen.session.trial.status") == "closed"
    await details.get_by_role("button", name="Close the details").click()
    await page.get_by_role("link", name="workshop").click()
    await expect(page.get_by_text("No session is open")).to_be_visible()


async def test_a_waiting_message_is_told_from_the_one_that_was_answered(web, pages, stand_in):
    await web.start(busy="queue")
    first, second = asyncio.Event(), asyncio.Event()
    stand_in.script += Answer("theirs", gate=first), Answer("yours", gate=second)
    await web.line.write("aigen.session.door.send", "Who is there?")
    page = await pages.manager("/#/status/sessions")
    details = page.get_by_role("region", name="Details")
    await page.get_by_role("option").click()
    await details.get_by_label("Message").press_sequentially("And now?\n")
    await expect(details.get_by_text("The newest message, number 2, is waiting.")).to_be_visible()
    first.set()
    await expect(details.get_by_text("is being answered. The answer below is to an earlier one.")).to_be_visible()
    second.set()
    await expect(details.locator(".whole")).to_have_text("yours")
    await expect(details.get_by_text("The newest message")).to_be_hidden()


@asynccontextmanager
async def filmed(web):
    building, folder = Building(zone=ROME), web.site.home / "stills"
    folder.mkdir()
    taken = datetime(2026, 7, 14, 10, 30, tzinfo=UTC)
    stamp(building.scene(CAMERAS[1]), taken.timestamp()).save(folder / "20260714-123000.jpg")
    with ExitStack() as stack:
        camera = stack.enter_context(SimCamera(partial(building.scene, CAMERAS[0]), fps=2, gop=1))
        dead, stills = f"rtsp://127.0.0.1:{free_port()}/", "stills/%Y%m%d-%H%M%S.jpg"
        settings = keys("door", url=camera.rtsp_url, description="The porch", region__bell="0%, 0%, 50%, 50%")
        await web.start(settings + keys("yard", url=dead, recordings=stills) + keys("cellar", url=dead))
        yield stack
        await web.site.stop()


async def test_cameras_tell_live_from_recorded(web, pages, device):
    async with filmed(web) as cameras:
        page = await pages.manager("/#/status/cameras", device)
        door, yard, cellar = (page.get_by_role("article").filter(has_text=name) for name in ("door", "yard", "cellar"))
        for tile, text in (cellar, "No picture"), (yard, "Recorded14 Jul 2026, 12:30:00"), (door, "Live"):
            await tile.scroll_into_view_if_needed()
            await expect(tile).to_contain_text(text)
        await expect(cellar).to_contain_text("refused")
        await expect(door.locator("time")).not_to_have_text(await door.locator("time").inner_text())
        await both(page, "cameras")

        await yard.get_by_role("link").click()
        large = page.get_by_role("dialog")
        await large.get_by_label("Earlier time").fill("2026-07-14T12:00")
        await large.get_by_role("button", name="Show").click()
        await expect(large).to_contain_text("30 min after the time asked for")
        await page.reload()
        await expect(large).to_contain_text("30 min after the time asked for")
        await both(page, "recording")
        await page.keyboard.press("Escape")
        await door.get_by_role("link").click()
        await large.get_by_label("Region").select_option("bell")
        await expect(large.get_by_role("img", name="Picture of door.bell")).to_be_visible()
        await both(page, "camera")
        await page.go_back()
        await expect(large).to_have_count(0)

        await expect(door).to_contain_text("Live")
        await asyncio.to_thread(cameras.close)
        await expect(door).to_contain_text("Not live")


async def test_charts(web, pages, device):
    began = datetime.now(ROME)
    await house(web)
    page = await pages.manager("/#/status/history", device, timezone_id="Asia/Tokyo")
    await expect(page.get_by_role("slider")).to_have_count(2)
    await both(page, "dataloggers")
    for words in "power drawn", "front door contact":
        await page.get_by_role("button", name="Add a chart").click()
        await page.keyboard.type(words)
        await expect(page.get_by_role("dialog").get_by_role("option").first).to_contain_text(
            words[:9], ignore_case=True
        )
        await both(page, "chooser")
        await page.keyboard.press("Enter")
    door = page.get_by_role("slider", name="Chart of k.contact.1")
    await door.focus()
    await expect(door).to_have_attribute(
        "aria-valuetext", re.compile(f"closed, .*({began:%H}|{datetime.now(ROME):%H}):")
    )
    while "open" not in await door.get_attribute("aria-valuetext"):
        await page.keyboard.press("ArrowLeft")
    await page.get_by_role("slider", name="Chart of k.meter.power").hover()
    await expect(page.locator(".readout").nth(1)).to_contain_text(re.compile(r"\d W.*\d:\d"))
    await both(page, "charts")

    await page.get_by_label("Period").select_option("Week")
    await page.get_by_text("Show as a table").first.click()
    await expect(page.get_by_role("row").last).to_contain_text("Not known: the records had not begun")
    await both(page, "week")
    await page.get_by_role("button", name="Earlier").click()
    await page.reload()
    await expect(page.get_by_text("Nothing was recorded in this period.").first).to_be_visible()
    await both(page, "nothing")
    for left in 3, 2, 1, 0:
        await page.get_by_role("button", name="Remove the chart").first.click()
        await expect(page.get_by_role("button", name="Remove the chart")).to_have_count(left)
    await expect(page.get_by_text("No chart yet")).to_be_visible()

    ticks = await page.evaluate("""async () => {
        const { timeTicks } = await import("/static/status/clock.js");
        return timeTicks(Date.parse("2026-10-24T23:00Z"), Date.parse("2026-10-25T02:00Z"), 3);
    }""")
    assert [label for _, label in sorted(ticks)] == ["01:00", "02:00", "02:00", "03:00"]
