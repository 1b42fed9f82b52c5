import re
import time

import pytest
from playwright.async_api import expect

from sim.camera import SimCamera
from sim.provider import Answer, Call, Fault
from state.history.format import DAY, micros
from tests.support import mcp, media
from tests.support.audit import calling, record, seed
from tests.support.browser import look
from tests.support.cameras import keys

pytestmark = pytest.mark.slow

LONG = "a-session-with-a-name-that-goes-on-and-on-and-on-and-on"


async def both(page, name):
    for scheme in "dark", "light":
        await page.emulate_media(color_scheme=scheme)
        await look(page, f"audit-{name}-{scheme}")


async def test_turns_appear_live_and_read_as_a_story(web, site, pages, device):
    with SimCamera(lambda: media.circle("red", (640, 360))) as camera:
        settings = f"audit.text = session\naudit.pictures = session\n{mcp.CLIENTS}mcp.approval.wait = 0\n"
        await web.start(settings + keys("entrance", url=camera.snapshot_url), "p.writable = $porch*\np.prices = * 2/10")
        page = await pages.manager("/#/audit", device)
        await expect(page.get_by_text("Nothing has been asked yet")).to_be_visible()
        await both(page, "empty")
        calls = [Call("hsyco_vars_set", {"name": name, "value": "on"}) for name in ("$porch_light", "$front_door")]
        answer = "A courier is holding a parcel. I turned on the porch light, but may not open the door. <b>x</b>"
        site.stand_in.script += calling("state_search", query="porch"), Answer(calls=calls), Answer(answer)
        await web.line.ask("Who is at cam:entrance? If it is a courier, light the porch and let them in.", "gate")
    site.stand_in.script.append(Fault("auth", "the key has been revoked"))
    await web.line.ask("Summarize the night.", LONG)
    await mcp.Raw(web).call("made_up")
    rows = page.get_by_role("list", name="Records").get_by_role("link")
    await expect(rows).to_have_count(3)
    await expect(page.locator(".totals dd").first).to_have_text("3")
    await both(page, "list")

    await rows.last.press("Enter")
    details = page.get_by_role("region", name="Details")
    await expect(details.get_by_text("<b>x</b>")).to_be_visible()
    await expect(details.get_by_role("img", name=re.compile("^entrance, live"))).to_have_js_property(
        "naturalWidth", 640
    )
    await both(page, "story")
    await details.get_by_text("hsyco_state_search").first.click()
    await expect(details.get_by_text('"porch"').first).to_be_visible()
    await expect(details.get_by_text("p.writable does not name it")).to_be_visible()
    await details.get_by_role("heading", name="Spent").scroll_into_view_if_needed()
    await both(page, "story-end")
    await page.keyboard.press("Escape")
    await expect(rows.last).to_be_focused()

    await mcp.Raw(web).call("approval_status")
    await expect(rows).to_have_count(4)
    await expect(rows.last).to_be_focused()
    await rows.nth(1).click()
    await expect(details.get_by_text("The text was not kept.")).to_be_visible()
    await both(page, "unkept")


async def test_filters_and_pages_are_in_the_address(web, site, pages, device):
    start = micros(time.time()) - 3 * DAY
    writes = [(f"k.light.{n}", "1") for n in range(5)]
    records = [record(start + n * DAY // 50, who=f"rule events.txt:{n}", seconds=1.4) for n in range(70)]
    gap = record(start + 5, surface="gap", status="lost", name="", reason="9 record(s) were lost: disk full")
    seed(site.home, [*records, record(start + 9, writes=writes, surface="task", name="aigen.task.dusk"), gap])
    await web.start()
    page = await pages.manager("/#/audit", device)
    rows = page.get_by_role("list", name="Records").get_by_role("link")
    await expect(rows).to_have_count(50)
    await page.get_by_role("link", name="Older").click()
    await expect(rows).to_have_count(22)
    await expect(rows.first).to_be_focused()
    await page.get_by_role("button", name="Filters").click()
    await page.get_by_label("Datapoint written").fill("k.light.4")
    await expect(rows).to_have_text([re.compile("dusk.*and 2 more writes"), re.compile("9 record.s. were lost")])
    await page.get_by_label("Period").select_option("between")
    await both(page, "filters")
    await page.get_by_label("Period").select_option("today")
    await expect(page.get_by_text("No record matches")).to_be_visible()
    await page.reload()
    await expect(page.get_by_label("Datapoint written")).to_have_value("k.light.4")
    await page.get_by_role("button", name="Show all records").click()
    await expect(rows).to_have_count(50)
    await page.goto("/#/audit?record=12")
    await expect(page.get_by_text("There is no such record")).to_be_visible()
