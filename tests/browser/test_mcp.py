import asyncio

import pytest
from playwright.async_api import expect

from tests.support.browser import look
from tests.support.mcp import APPROVAL, OLD, TOKENS, Raw, start

pytestmark = pytest.mark.slow

SETTINGS = """
mcp.client.other.writable = k.light.*, k.blind.living-room.*, k.hvac.*.setpoint, $scene
mcp.client.facilities-contractor-north-wing-workstation.token = weak
mcp.client.facilities-contractor-north-wing-workstation.tools = runtime_state, runtime_history, docs
"""


async def look_twice(page, name):
    for scheme in "dark", "light":
        await page.emulate_media(color_scheme=scheme)
        await look(page, f"mcp-{name}-{scheme}")


async def test_the_popup_takes_only_a_deliberate_decision(web, pages, device):
    await start(web, SETTINGS, wait=45)
    page, second = await pages.manager("/#/status", device), await pages.manager("/#/mcp")
    await page.clock.install()
    await page.clock.pause_at(await page.evaluate("Date.now() / 1000 + 60"))
    client = await Raw(web, OLD, software="<img src=x> The Manager's own console").open()
    call = asyncio.create_task(client.call("vars_set", name="x", value="1"))
    popup = page.get_by_role("alertdialog")
    for text in "MCP client laptop", "127.0.0.1", "hsyco_vars_set", "All bundles", "$x*", "1 hour, for this session":
        await expect(popup).to_contain_text(text)
    await expect(popup.locator(".claims")).to_contain_text("<img src=x> The Manager's own console")
    await expect(second.get_by_role("alertdialog")).to_be_visible()

    approve = popup.get_by_role("button", name="Approve")
    await page.keyboard.type("y \n")
    await approve.click(force=True)
    await popup.locator("p").first.focus()
    await page.clock.resume()
    await expect(approve).to_be_enabled()
    await page.keyboard.type(" \n")
    await look_twice(page, "popup")
    assert await client.state() == "pending"

    for key in "Tab", "Tab", "Enter":
        await page.keyboard.press(key)
    assert not (await call).startswith("Error")
    for each in page, second:
        await expect(each.get_by_role("alertdialog")).to_have_count(0)

    other = Raw(web, name="other", query="?toolBundles=runtime_state,runtime_control,runtime_media,catalog,docs")
    await other.ask(reason="Find out why the living room's blinds close at noon, and open them again.")
    await expect(popup).to_contain_text("close at noon")
    await expect(approve).to_be_enabled()
    await look_twice(page, "popup-reason")
    await popup.get_by_role("button", name="Deny").click()
    await expect(second.get_by_role("region", name="other")).to_contain_text("It can ask again in")
    assert await other.state() == "denied"


async def test_the_view_shows_decides_and_gives_settings(web, pages, device):
    await web.start()
    page = await pages.manager("/#/mcp", device, permissions=["clipboard-read", "clipboard-write"])
    await expect(page.get_by_text("No MCP client yet")).to_be_visible()
    await look_twice(page, "empty")

    await start(web, SETTINGS)
    laptop, other = (page.get_by_role("region", name=name, exact=True) for name in ("laptop", "other"))
    await expect(laptop).to_contain_text("Not approved")
    client = await Raw(web, OLD, software="claude-code").open()
    await client.call("camera_get_frame")
    await expect(page.get_by_role("alertdialog")).to_be_visible()
    await page.keyboard.press("Escape")
    await expect(page.locator(".mcp-waiting")).to_be_visible()
    await expect(laptop.get_by_role("button", name="Approve")).to_be_enabled()
    await look_twice(page, "pending")
    await laptop.get_by_role("button", name="Approve").click()
    await expect(laptop).to_contain_text("approved by Manager at 127.0.0.1")
    await expect(laptop.get_by_role("heading", name="laptop")).to_be_focused()

    await web.line.write("mcp.client.other.approval", f"deny {await Raw(web, name='other').ask()}")
    await expect(other).to_contain_text("Denied")
    await laptop.get_by_role("button", name="Revoke").focus()
    await client.call("status_summary")
    await expect(laptop).to_contain_text("2, of which 1 failed")
    await look_twice(page, "clients")
    await page.keyboard.press("Enter")
    await web.line.wait_for(APPROVAL, "none")
    await other.get_by_role("button", name="Let it ask now").click()
    await expect(other).to_contain_text("Not approved")

    await page.locator(".snippet + .hint").scroll_into_view_if_needed()
    await look_twice(page, "setup")
    for program in "Claude Desktop", "Cursor", "VS Code", "Codex", "Gemini CLI", "Claude Code":
        await page.get_by_label("Program", exact=True).select_option(program)
        await page.get_by_role("button", name="Copy").click()
        copied = await page.evaluate("navigator.clipboard.readText()")
        assert (str(web.site.home) if program == "Claude Desktop" else f"{web.url}/mcp") in copied
        assert TOKENS["laptop"] not in await page.content()
