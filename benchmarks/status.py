"""The status browser in Chromium on the real process, what it costs line clients, and a chart of a million records."""

import asyncio
import statistics
import time
from contextlib import closing
from itertools import count, cycle, islice

from benchmarks.support.figures import heading, p99, row
from benchmarks.support.rig import keep_pinging
from benchmarks.support.sites import hosting, report, temporary_web, write_catalog
from sim.building import Building
from sim.provider import StandIn
from state.history.format import CHANGE, DAY, Record, Span, files_of, micros
from state.history.writer import Writer
from tests.support.browser import Pages, chromium
from tests.support.web import Web

# Datapoints, and changes a second.
CASES = (500, 0), (50_000, 0), (50_000, 5_000)
SEARCHES = {
    "porch light": "k.light.8",
    "boiler pressure": "k.boiler.pressure",
    "k.meter.*": "k.meter.energy",
    "cellar heater": "k.boiler.heater",
    "doorbell": "k.doorbell",
}
LAST = "k.temp.outside"
RECORDS = 1_000_000
# Does something in the page, and gives the time until a frame is drawn with that text among the visible rows.
TIMED = """async ([action, argument, text]) => {
    const box = () => document.querySelector("[role=listbox]");
    const isSeen = (row) => row.getBoundingClientRect().top < box().getBoundingClientRect().bottom;
    const began = performance.now();
    if (action === "open") location.hash = argument;
    if (action === "scroll") box().scrollTop = argument;
    if (action === "search") {
        const input = document.querySelector("[type=search]");
        input.value = argument;
        input.dispatchEvent(new Event("input"));
    }
    const rows = () => (box() && !box().ariaBusy ? [...box().querySelectorAll("[role=option]")] : []);
    do await new Promise(requestAnimationFrame);
    while (!rows().some((row) => row.textContent.includes(text) && isSeen(row)));
    return { took: performance.now() - began, at: Date.now() };
}"""


async def flood(host, names: list[str], rate: int) -> None:
    changes, began = zip(cycle(names), count()), time.perf_counter()
    for burst in count(1) if rate else ():
        await report(host, islice(changes, rate // 100))
        await asyncio.sleep(began + burst / 100 - time.perf_counter())


async def browse(page, client) -> list[float]:
    async def timed(*arguments) -> float:
        return (await page.evaluate(TIMED, arguments))["took"]

    first = await timed("open", "#/status/datapoints", "aigen.connection")
    searches = [await timed("search", *case) for case in SEARCHES.items()]
    await timed("search", "", "aigen.connection")
    scrolls, changes = [], []
    for _ in range(5):
        await timed("scroll", 0, "aigen.connection")
        scrolls.append(await timed("scroll", 10**8, LAST))
    for value in range(9000, 9010):
        seen = asyncio.create_task(page.evaluate(TIMED, ["wait", None, f"{value} °C"]))
        await asyncio.sleep(0.23)
        sent = time.time() * 1e3
        await report(client, [(LAST, value)])
        changes.append((await seen)["at"] - sent)
    return [first, searches[0], *map(statistics.median, (searches[1:], scrolls, changes))]


async def measure(size: int, rate: int, web: Web, browser) -> list[object]:
    building, site = Building(size=size), web.site
    web.configure()
    write_catalog(site, building)
    async with site.process():
        pinger, thermometer, host = await site.client(), await site.client(), await hosting(site, building.values)
        await thermometer.request(f"HOST {LAST}")
        page = await Pages(browser, web.url).manager("/#/mcp")
        await asyncio.sleep(6)  # for the timeline to write the first reports
        delays: list[float] = []
        names = [name for name in building.values if ".flat." in name]
        tasks = asyncio.create_task(keep_pinging(pinger, delays)), asyncio.create_task(flood(host, names, rate))
        await asyncio.sleep(3)
        alone, delays[:] = p99(delays), []
        times = await browse(page, thermometer)
        for task in tasks:
            task.cancel()
        await page.close()
    return [size, rate, *(f"{ms:.0f}" for ms in times), f"{alone:.1f}", f"{p99(delays):.1f}"]


async def chart(web: Web) -> str:
    stop = micros(time.time())
    times = range(stop - 7 * DAY, stop, 7 * DAY // RECORDS)
    records = [Record("k.power", at, CHANGE, str(at % 9973 / 10), None, "meter") for at in times]
    web.configure()
    with closing(Writer(files_of(web.site.home, 30, 1024))) as writer:
        writer.write(records, [Span(times[0], stop)])
    async with web.site.process():
        await web.site.client()
        manager, began = await web.manager(), time.perf_counter()
        await manager.get("/status/history/datapoint", name="k.power", seconds=7 * 86_400)
        took = time.perf_counter() - began
    return f"A week's series from {RECORDS:,} records: {took * 1e3:.0f} ms"


async def main() -> None:
    timed = "First rows", "First search", "Later searches", "Scroll to the end", "Change on screen"
    pings = "PING p99 before", "PING p99 meanwhile"
    heading("Datapoints", "Changes a second", *(f"{each} ms" for each in timed + pings))
    async with StandIn() as stand_in, chromium() as browser:
        for size, rate in CASES:
            async with temporary_web(stand_in) as web:
                row(*await measure(size, rate, web, browser))
        async with temporary_web(stand_in) as web:
            print(f"\n{await chart(web)}")


if __name__ == "__main__":
    asyncio.run(main())
