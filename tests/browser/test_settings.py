import asyncio

import pytest
from playwright.async_api import expect

from driver.config.load import load
from sim.provider import Model
from tests.support.browser import DESKTOP, PHONE, look
from tests.support.site import KEY

pytestmark = pytest.mark.slow

LONG = "reception-and-conference-rooms-on-the-north-side"


def configure(web):
    url = web.site.stand_in.base_url
    profiles = f"""
        p.colour.daily = 5

        # The cloud, for the installers.
        {LONG}.provider = anthropic
        {LONG}.base_url = {url("anthropic")}
        {LONG}.api_key = {KEY}
        {LONG}.advanced_reasoning = high
    """
    web.configure(profile=profiles, wire="ollama", system="You look after an office building.")
    web.site.stand_in.models = [Model("gemma3", vision=True), Model("qwen3-coder-instruct:30b-a3b-q4", thinking=True)]
    return web.site.home / "config/aigen_profiles.ini"


async def looks(page, name):
    for scheme in "dark", "light":
        await page.emulate_media(color_scheme=scheme)
        await look(page, f"settings-{name}-{scheme}")


def press(page, name):
    return page.get_by_role("button", name=name, exact=True).last.click()


def opened(page, name):
    """Until then, the form on show is still that of another."""
    return expect(page.get_by_role("heading", name=name, exact=True)).to_be_focused()


async def test_editing_profiles(web, pages, device):
    file = configure(web)
    await web.site.restart()
    page = await pages.manager("/#/settings", device)
    await page.get_by_role("button", name=f"Move {LONG} up").focus()
    await looks(page, "list")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("button", name=f"Move {LONG} up")).to_be_focused()

    await page.get_by_role("link", name=LONG).click()
    await opened(page, LONG)
    await press(page, "Show models")
    await expect(page.get_by_role("group", name="Advanced")).to_contain_text("advanced_reasoning = high")
    await page.get_by_role("group", name="Advanced").scroll_into_view_if_needed()
    await looks(page, "catalog")
    await page.get_by_label("Client Assistant").check()
    await page.get_by_label("Some").check()
    await expect(page.get_by_label("runtime_control")).to_have_count(0)
    await page.get_by_label("Manager Assistant").check()
    for bundle in "runtime_control", "docs":
        await page.get_by_role("checkbox", name=bundle).check()
    await looks(page, "bundles")
    await page.get_by_label("Manager Assistant").uncheck()

    await page.goto("/#/settings/profiles/p")
    await press(page, "Discover models")
    base = page.get_by_role("group", name="Base The usual")
    await expect(base.get_by_label("Reasoning")).to_be_disabled()
    await base.get_by_label("Model").select_option("qwen3-coder-instruct:30b-a3b-q4")
    await base.get_by_label("Reasoning").select_option("low")
    await base.get_by_label("Context window").fill("lots")
    await press(page, "Save")
    await expect(base.get_by_label("Context window")).to_be_focused()
    await expect(base.get_by_label("Context window")).to_have_accessible_description("Expected a valid integer.")
    await looks(page, "models")
    await base.get_by_label("Context window").fill("32768")

    await press(page, "Remove p")
    await expect(page.get_by_role("dialog")).to_contain_text("First give these I/O servers another profile")
    await page.keyboard.press("Escape")
    await page.get_by_role("link", name="Status", exact=True).click()
    await expect(page.get_by_role("dialog", name="Leave without saving?")).to_be_visible()
    await press(page, "Cancel")
    file.write_text(file.read_text() + "p.retries = 7\n")
    await press(page, "Save")
    await expect(page.get_by_role("alert")).to_contain_text("The files have changed")
    await looks(page, "conflict")
    await press(page, "Merge with my edits")
    await expect(page.get_by_label("Retries")).to_have_value("7")
    await press(page, "Save")
    await expect(page.get_by_text("Saved changes are waiting for the I/O server aigen.")).to_be_visible()
    await looks(page, "saved")

    text = file.read_text()
    assert text.startswith(f"# The cloud, for the installers.\n{LONG}.provider")
    for line in f"{LONG}.tools = docs", "p.base_reasoning = low", "p.base_context_window = 32768", "p.colour.daily = 5":
        assert f"{line}\n" in text
    assert KEY not in await page.content()


async def test_a_merge_keeps_a_namesake_that_was_added_by_hand(web, pages):
    file = configure(web)
    await web.site.restart()
    page = await pages.manager("/#/settings")
    await press(page, "Add profile")
    await page.get_by_role("dialog").get_by_label("Name").fill("twin")
    await page.get_by_role("dialog").get_by_label("Provider").select_option("openai")
    await press(page, "Add")
    await opened(page, "twin")
    await page.get_by_label("Manager Assistant").uncheck()
    await page.get_by_label("Retries").fill("5")
    file.write_text(file.read_text() + "twin.provider = openai\ntwin.api_key = marker-twin-key\n")
    await press(page, "Save")
    await press(page, "Merge with my edits")
    await expect(page.get_by_text("Stored, and never shown")).to_be_visible()
    await press(page, "Save")
    await expect(page.get_by_role("region", name="Unsaved changes")).to_be_hidden()
    assert "twin.api_key = marker-twin-key\ntwin.retries = 5\n" in file.read_text()


async def test_adding_and_removing_on_a_phone(web, pages):
    file = configure(web)
    await web.site.restart()
    page = await pages.manager("/#/settings", PHONE)
    await press(page, "Add profile")
    await page.get_by_role("dialog").get_by_label("Provider").select_option("openai_compatible")
    await page.get_by_label("Name", exact=True).fill("lab")
    await page.keyboard.press("Enter")
    await opened(page, "lab")
    await page.get_by_label("Address").fill(web.site.stand_in.base_url("openai_compatible"))
    await page.get_by_label("API key").fill(KEY)
    await page.get_by_label("AIGEN I/O Server").check()
    await page.get_by_role("link", name="I/O servers").click()
    await page.get_by_role("link", name="aigen").click()
    await page.get_by_label("AI profile", exact=True).select_option("lab")
    await page.get_by_label("Keep the history").uncheck()
    await looks(page, "ioserver")

    await page.goto("/#/settings/profiles/p")
    await press(page, "Remove p")
    await press(page, "Remove")
    await page.get_by_role("link", name=LONG).click()
    await opened(page, LONG)
    await press(page, "Remove: API key")
    await press(page, "Save")
    await expect(page.get_by_text("Restart to apply")).to_be_visible()
    config = load(web.site.home)
    assert {name: p.api_key.get_secret_value() for name, p in config.profiles.items()} == {LONG: "", "lab": KEY}
    assert [(server.profile, server.history) for server in config.ioservers] == [("lab", False)]
    assert "colour" not in file.read_text()


async def test_keys_failures_and_leaving(web, pages):
    file = configure(web)
    await web.site.restart()
    page = await pages.manager("/#/settings")
    await page.get_by_label("Provider").select_option("openai_compatible")
    await page.get_by_label("Address").fill(web.site.stand_in.base_url("openai_compatible"))
    await press(page, "Discover models")
    await expect(page.get_by_label("API key", exact=True)).to_be_focused()
    await looks(page, "retype")
    await page.keyboard.type("not-the-right-key")
    await press(page, "Discover models")
    await expect(page.get_by_role("alert")).to_contain_text("refused the key")
    await looks(page, "refused")

    asked = asyncio.Queue()
    page.once("dialog", asked.put_nowait)
    await page.evaluate("() => void setTimeout(() => location.reload())")
    await (await asked.get()).dismiss()
    await page.get_by_role("link", name="MCP", exact=True).click()
    await press(page, "Leave")
    await expect(page.get_by_role("link", name="MCP", exact=True)).to_have_attribute("aria-current", "page")

    file.write_text(file.read_text() + "p.timeout = soon\n")
    file.chmod(0o400)
    await page.get_by_role("link", name="Settings", exact=True).click()
    await expect(page.get_by_label("Timeout")).to_have_attribute("aria-invalid", "true")
    await expect(page.get_by_text("Changes here cannot be saved")).to_be_visible()
    await looks(page, "faulty")
    file.chmod(0o600)
    file.write_text("no pair\\q\n")
    await page.reload()
    await expect(page.get_by_text("The settings cannot be read")).to_be_visible()
    await looks(page, "unreadable")
    file.write_text("")
    await press(page, "Read again")
    await expect(page.get_by_text("No AI profiles yet")).to_be_visible()
    await looks(page, "empty")


async def test_a_new_io_server_runs_after_a_restart_of_the_real_process(web, pages):
    configure(web)
    async with web.site.process() as process:
        page = await pages.manager("/#/settings/ioservers", DESKTOP)
        await press(page, "Add I/O server")
        await page.get_by_label("Name", exact=True).fill("Camera")
        await looks(page, "add")
        await page.keyboard.press("Enter")
        await opened(page, "camera")
        await page.get_by_label("System prompt").fill("Zwei Zeilen:\n# C:\\Türen")
        await press(page, "Save")
        await expect(page.get_by_text("Other datapoints have this name")).to_be_visible()
        await press(page, "Rename")
        await page.get_by_label("Name", exact=True).fill("gate")
        await page.keyboard.press("Enter")
        await opened(page, "gate")
        await press(page, "Save")
        await expect(page.get_by_text("waiting for the I/O server gate")).to_be_visible()
        await page.reload()
        await expect(page.get_by_label("System prompt")).to_have_value("Zwei Zeilen:\n# C:\\Türen")
        await looks(page, "ioserver")
        await press(page, "Restart")
        await looks(page, "restart")
        await press(page, "Restart")
        await expect(page.get_by_text("The driver has restarted").first).to_be_visible(timeout=90_000)
        await expect(page.get_by_text("Restart to apply")).to_have_count(0)
        assert process.poll() is None
        assert await (await web.site.client()).get("gate.connection") == "online"
    log = (web.site.home / "driver.log").read_text()
    assert (log.count("aigen is running"), log.count("aigen has stopped"), "Traceback" in log) == (2, 2, False)
