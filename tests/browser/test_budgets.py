import pytest
from playwright.async_api import expect

from sim.provider import Answer
from tests.support.browser import look

pytestmark = pytest.mark.slow

PROFILES = """
    p.budget.requests.day = 3
    p.budget.tokens.day = 2M
    p.budget.cost.month = 2
    p.prices = * 2/10
    the-cloud-for-the-occupants.provider = ollama
    the-cloud-for-the-occupants.budget.cost.day = 0.50
"""


async def test_use_is_shown_against_the_caps_which_settings_raise(web, pages, device, stand_in):
    await web.start(profile=PROFILES)
    stand_in.script.extend([Answer("ok", input_tokens=412_345, output_tokens=900)] * 2)
    page = await pages.manager("/#/status", device)
    card = page.locator(".budgets")
    for text in "one", "two":
        await web.line.ask(text)
    for words in "Running low", "2 of 3 requests", "826,490 of 2,000,000 tokens", "1.67 of 2.00 USD":
        await expect(card).to_contain_text(words)
    await card.scroll_into_view_if_needed()
    await look(page, "budgets-low")

    await web.line.ask("three")
    await expect(page.get_by_text("Needs attention: the budget of p")).to_be_visible()
    await page.emulate_media(color_scheme="dark")
    await look(page, "budgets-spent")

    await page.emulate_media(color_scheme="light")
    await page.goto("/#/settings/profiles/p")
    await page.get_by_label("Requests a day").fill("1k")
    await page.get_by_label("Your own prices").scroll_into_view_if_needed()
    await look(page, "budgets-settings")
    await page.get_by_role("button", name="Save").click()
    await web.line.wait_for("aigen.budget.requests.day.left", "997")
