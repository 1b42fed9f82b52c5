"""Opening, and typing in, a file of 10,000 lines in Chromium. A keystroke lasts until the frame after it is drawn."""

import asyncio
import statistics
import time

from playwright.async_api import expect

from benchmarks.support import rig
from sim.process import free_port
from tests.support.browser import chromium

LINES = 10_000
DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


async def measure(url: str) -> None:
    async with chromium() as browser:
        page = await browser.new_page()
        await page.goto(f"{url}/#/code")
        await page.get_by_label("Password").fill(rig.PASSWORD)
        await page.keyboard.press("Enter")
        await (entry := page.get_by_role("button", name="events.txt", exact=True)).wait_for()
        began = time.perf_counter()
        await entry.click()
        await page.locator(".rows .keyword").first.wait_for()
        print(f"open: {time.perf_counter() - began:.2f} s")
        await expect(page.locator(".verdict")).to_have_text("No errors", timeout=120_000)
        print(f"checked: {time.perf_counter() - began:.2f} s")
        for place, key in ("first", "Control+Home"), ("last", "Control+End"):
            await page.keyboard.press(key)
            times = []
            for letter in "# a comment that is being typed":
                began = time.perf_counter()
                await page.keyboard.type(letter)
                await page.evaluate(DRAWN)
                times.append(time.perf_counter() - began)
            print(f"a keystroke on the {place} line: median {statistics.median(times) * 1000:.0f} ms")


def main() -> None:
    address = f"127.0.0.1:{free_port()}"
    settings = f"http.listen = {address}", f"manager.password = {rig.PASSWORD}"
    with rig.stand_in() as url, rig.driver(url, "openai_compatible", *settings) as driver:
        rules = (f'IO k.contact.{n} = 1 : IO k.light.{n} = 1, LOG = "door {n}"\n' for n in range(LINES))
        (driver.home / "events.txt").write_text("".join(rules))
        asyncio.run(measure(f"http://{address}"))


if __name__ == "__main__":
    main()
