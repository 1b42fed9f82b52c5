from datetime import timedelta, timezone
from unittest.mock import AsyncMock

import pytest
from playwright.async_api import expect

from driver.web.live import LivePage
from tests.support.browser import look, page_without_cookies
from tests.support.time import until
from tests.support.web import MANAGER_PASSWORD

pytestmark = pytest.mark.slow


async def test_signing_in_and_out(web, pages, device):
    await web.start()
    page = await pages.open("/#/settings", device)
    await expect(page.get_by_label("Password")).to_be_focused()
    await page.keyboard.type("wrong\n")
    await expect(page.get_by_role("alert")).to_have_text("Wrong password.")
    await look(page, "sign-in")

    await page.keyboard.type(MANAGER_PASSWORD + "\n")
    await expect(page.get_by_role("link", name="Settings", exact=True)).to_have_attribute("aria-current", "page")
    await page.get_by_role("button", name="Account").click()
    await look(page, "account")
    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_label("Password")).to_be_visible()


async def test_a_browser_that_refuses_cookies_is_told_so(web, tmp_path):
    await web.start()
    async with page_without_cookies(tmp_path / "browser") as page:
        await page.goto(web.url)
        await page.get_by_label("Password").fill(MANAGER_PASSWORD)
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("alert")).to_contain_text("Allow cookies")


async def test_the_theme_follows_the_device_until_one_is_chosen(web, pages):
    await web.start()
    page = await pages.manager(color_scheme="dark")
    await expect(page.locator("body")).to_have_css("background-color", "rgb(16, 20, 22)")
    await page.get_by_role("button", name="Account").click()
    await page.get_by_label("Light").check()
    await page.reload()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 248)")


async def test_a_page_tells_of_an_outage_and_outlasts_it(web, pages):
    await web.start()
    page = await pages.manager()
    await page.evaluate("window.isOld = true")
    await web.site.stop()
    await expect(page.locator(".connection")).to_contain_text("cannot be reached")
    await web.site.restart()
    await expect(page.locator(".connection")).to_be_empty()
    await expect(page.get_by_role("button", name="Account")).to_be_visible()
    assert await page.evaluate("window.isOld")


async def test_a_page_leaves_a_connection_that_has_gone_silent(web, pages, monkeypatch):
    await web.start()
    page, sockets, heard = await pages.open(), [], []
    page.on("websocket", lambda socket: (sockets.append(socket), socket.on("framereceived", lambda f: heard.append(f))))
    await page.clock.install()
    await page.get_by_label("Password").fill(MANAGER_PASSWORD)
    await page.goto("/#/mcp")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("No MCP client yet")).to_be_visible()
    for number in 1, 2, 3:
        await page.clock.run_for(16_000)
        await until(lambda: heard.count('{"id":0}') == number)  # noqa: B023
    assert len(sockets) == 1

    monkeypatch.setattr(LivePage, "_send", AsyncMock())
    await page.clock.run_for(32_000)
    await until(lambda: len(sockets) == 2)


async def test_a_mangled_address_still_opens_the_manager(web, pages):
    await web.start()
    page = await pages.manager("/?next=http://#/status/%E0%A4%A")
    await expect(page.get_by_role("link", name="Overview")).to_have_attribute("aria-current", "page")


async def test_a_zone_that_the_browser_lacks_gives_way_to_the_devices(web, pages, monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone", lambda: timezone(timedelta(hours=1), "Mars/Olympus"))
    await web.start("timezone =")
    page = await pages.manager(timezone_id="Asia/Tokyo")
    written = "import('/static/lib/format.js').then(({ siteTime }) => siteTime(0, { timeStyle: 'short' }))"
    assert await page.evaluate(written) == "09:00"
    await page.get_by_role("button", name="Account").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Times are those of this device.")


async def test_a_manager_that_is_off_says_what_to_set(web, pages):
    await web.site.start(f"http.listen = 127.0.0.1:{web.port}")
    page = await pages.open()
    await expect(page.get_by_text("Set manager.password")).to_be_visible()


async def test_a_page_takes_up_an_upgrade_once_that_loses_nothing(web, pages, monkeypatch):
    await web.start()
    idle, editing = await pages.occupant(), await pages.manager("/#/settings/profiles/p")
    typing = await pages.manager("/#/status/datapoints")
    await idle.get_by_label("Message").fill("Half a question")
    await editing.get_by_label("Retries").fill("7")
    await typing.get_by_role("button", name="Set a value by name").click()
    await typing.get_by_label("Name", exact=True).fill("$holiday")
    for page in idle, editing, typing:
        await page.evaluate("window.isOld = true")

    await web.site.stop()
    monkeypatch.setattr("driver.web.pages.edition", lambda: "another")
    async with idle.expect_event("load", timeout=60_000):
        await web.site.restart()
    await expect(idle.get_by_label("Message")).to_have_value("Half a question")
    for page in editing, typing:
        await expect(page.get_by_text("There is a new version")).to_be_visible()
        assert await page.evaluate("window.isOld")
    await expect(editing.get_by_label("Retries")).to_have_value("7")

    for page, name in (editing, "Save"), (typing, "Close"):
        async with page.expect_event("load", timeout=60_000):
            await page.get_by_role("button", name=name, exact=True).click()
    await expect(editing.get_by_label("Retries")).to_have_value("7")
    await expect(editing.get_by_text("There is a new version")).to_be_hidden()
