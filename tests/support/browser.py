"""Real Chromium on the driver's pages."""

import os
import re
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import async_playwright, expect

from tests.support.web import MANAGER_PASSWORD, OCCUPANTS

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}
_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
_ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
_NOTHING = re.compile(r"^$")

expect.set_options(timeout=20_000)


def _launching():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "Chromium is not on PATH; .ci/services installs it"
    return {"executable_path": program, "args": [*_QUIET, _ONLY_LOOPBACK]}


@asynccontextmanager
async def chromium():
    async with async_playwright() as playwright, await playwright.chromium.launch(**_launching()) as browser:
        yield browser


@asynccontextmanager
async def page_without_cookies(profile):
    """Its browser's settings let no site save data."""
    (profile / "Default").mkdir(parents=True)
    (profile / "Default/Preferences").write_text('{"profile": {"default_content_setting_values": {"cookies": 2}}}')
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch_persistent_context(profile, **_launching()) as context,
    ):
        yield await context.new_page()


class Pages:
    """Each page has cookies of its own. `faults` are script errors, breaches of policy and requests to elsewhere."""

    def __init__(self, browser, url):
        self._browser, self._url = browser, url
        self.faults = []

    async def open(self, path="/", device=DESKTOP, **options):
        context = await self._browser.new_context(**{"locale": "en-GB", "base_url": self._url} | device | options)
        page = await context.new_page()
        page.on("pageerror", lambda error: self.faults.append(error.stack or error.message))
        page.on("console", lambda entry: "Content Security Policy" in entry.text and self.faults.append(entry.text))
        page.on("request", lambda r: r.url.startswith((self._url, "blob:", "data:")) or self.faults.append(r.url))
        await page.goto(path)
        return page

    async def manager(self, path="/", device=DESKTOP, **options):
        return await _signed_in(await self.open(path, device, **options), MANAGER_PASSWORD)

    async def occupant(self, name="first", path="/client/home", device=DESKTOP, **options):
        page = await self.open(path, device, **options)
        await page.get_by_label("Name").fill(name)
        return await _signed_in(page, OCCUPANTS[name])


async def _signed_in(page, password):
    await page.get_by_label("Password").fill(password)
    await page.keyboard.press("Enter")
    await expect(page.locator(".shell")).to_be_visible()
    return page


async def look(page, name):
    """Checks what every view must hold to, and saves a screenshot if AIGEN_SCREENSHOTS names a folder."""
    if folder := os.environ.get("AIGEN_SCREENSHOTS"):
        await page.screenshot(path=Path(folder, f"{name}-{page.viewport_size['width']}.png"), animations="disabled")
    too_wide = "[document.documentElement, ...document.querySelectorAll('.view, dialog')]"
    assert not await page.evaluate(f"() => {too_wide}.some(node => node.scrollWidth > node.clientWidth + 1)"), name
    for role in "button", "link", "textbox", "combobox", "checkbox", "radio", "searchbox", "spinbutton":
        unnamed = page.get_by_role(role, name=_NOTHING)
        assert not await unnamed.count(), f"{name}: {await unnamed.first.evaluate('node => node.outerHTML')}"
