"""A project's table in Chromium on the real process: first paint, a filter, a sort, a scroll and a tool call."""

import asyncio
import statistics
import time

from benchmarks.support.figures import heading, row
from benchmarks.support.sites import temporary_web
from sim.provider import StandIn
from tests.support import mcp
from tests.support.browser import Pages, chromium
from tests.support.tables import SETTINGS, TABLE, reading, write_project, write_readings
from tests.support.web import Web

SIZES = 5_000, 50_000
PAGES = f'<page id="empty" /><page id="table"><table width="1024" height="640" {TABLE} /></page>'
# Does something in the page, and gives the milliseconds until a frame with rows has been drawn.
TIMED = """async ([action, argument]) => {
    const began = performance.now();
    if (action === "open") location.hash = argument;
    if (action === "sort") document.querySelectorAll("[role=columnheader] button")[argument].click();
    if (action === "scroll") document.querySelector("[role=grid]").scrollTop += argument;
    if (action === "filter") {
        const input = document.querySelector("[type=search]");
        input.value = argument;
        input.dispatchEvent(new Event("input"));
    }
    do await new Promise(requestAnimationFrame);
    while (!document.querySelector("[role=gridcell]"));
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - began;
}"""


async def timed_call(client) -> float:
    began = time.perf_counter()
    text = await client.call("client_get_table_data", offset=1_000)
    assert "kWh" in text, text
    return (time.perf_counter() - began) * 1e3


async def measure(size: int, web: Web, browser) -> dict[str, float]:
    write_project(web, PAGES)
    write_readings(web, map(reading, range(size)))
    web.configure(SETTINGS + mcp.CLIENTS + "mcp.approval.wait = 0")
    async with web.site.process():
        line, client = await web.site.client(), mcp.Raw(web)
        await client.ask()
        await line.write(mcp.APPROVAL, "approve")
        page = await Pages(browser, web.url).occupant()
        await page.locator(".surface").wait_for()

        async def median(action, *arguments):
            return statistics.median([await page.evaluate(TIMED, [action, each]) for each in arguments])

        times = {"First paint": await median("open", "#/page/table")}
        times["First filter"] = await median("filter", "k")
        times["Later filters"] = await median("filter", "ki", "kit", "kitchen feb", "hall 2026", "")
        times["Sort"] = await median("sort", 0, 1, 2)
        times["Scroll frame"] = await median("scroll", *[120] * 60)
        times["Jump"] = await median("scroll", *[size * 3] * 9)
        times["Tool call"] = statistics.median([await timed_call(client) for _ in range(9)])
        await page.context.close()
    return times


async def main() -> None:
    async with StandIn() as stand_in, chromium() as browser:
        for size in SIZES:
            async with temporary_web(stand_in) as web:
                times = await measure(size, web, browser)
            if size == SIZES[0]:
                heading("Rows", *(f"{name} ms" for name in times))
            row(size, *(f"{each:.0f}" for each in times.values()))


if __name__ == "__main__":
    asyncio.run(main())
