"""A project's page in Chromium on the real process: the time to paint it, and for a change to reach the screen."""

import asyncio
import statistics
import time

from benchmarks.support.sites import report, temporary_web
from sim.provider import StandIn
from tests.support.browser import Pages, chromium
from tests.support.project_files import write_project

SIZES = 100, 1_000
KINDS = (
    '<text {place} datapoint="k.{n}" unit="W" size="12"/>',
    '<switch {place} datapoint="k.{n}"/>',
    '<slider {place} datapoint="k.{n}"/>',
    """<text {place} id="t{n}" text="='n' + io('k.{n}')" color="=io('k.{n}') > 50 ? 'bad' : 'good'" size="12"/>""",
)
# Gives the time once a frame is drawn in which the last object has that text.
SEEN = """async (text) => {
    do await new Promise(requestAnimationFrame);
    while (document.querySelector(".surface > :last-child")?.textContent !== text);
    await new Promise((resolve) => setTimeout(resolve));
    return { since_navigation: performance.now(), at: Date.now() };
}"""


def project(size: int) -> str:
    places = (f'pos="x{n % 25 * 80}y{n // 25 * 44}" width="76" height="42"' for n in range(size))
    objects = "".join(KINDS[n % len(KINDS)].format(place=place, n=n) for n, place in enumerate(places))
    return f'<project width="2000" height="1760"><page id="full">{objects}</page><page id="empty"/></project>'


async def delays(page, host, numbers) -> list[float]:
    found = []
    for value in range(45, 55):
        seen = asyncio.create_task(page.evaluate(SEEN, f"n{value}"))
        await asyncio.sleep(0.3)
        sent = time.time() * 1e3
        await report(host, ((f"k.{n}", value) for n in numbers))
        found.append((await seen)["at"] - sent)
    return found


async def measure(pages: Pages, host, size: int) -> None:
    await report(host, ((f"k.{n}", 1) for n in range(size)))
    page = await pages.occupant(path=f"/client/p{size}")
    loads, turns = [], []
    for _ in range(5):
        await page.reload(wait_until="commit")
        loads.append((await page.evaluate(SEEN, "n1"))["since_navigation"])
        await page.get_by_label("Page").select_option(index=1)
        await page.locator(".surface:empty").wait_for()
        began = await page.evaluate("() => (location.hash = '#/page/full', Date.now())")
        turns.append((await page.evaluate(SEEN, "n1"))["at"] - began)
    times = {
        "loading, until painted with values": loads,
        "coming from another page": turns,
        "one change": await delays(page, host, [size - 1]),
        "all change at once": await delays(page, host, range(size)),
    }
    for what, each in times.items():
        print(f"{size} objects, {what}: median {statistics.median(each):.0f} ms, longest {max(each):.0f} ms")
    await page.close()


async def main() -> None:
    async with StandIn() as stand_in, chromium() as browser, temporary_web(stand_in) as web:
        web.configure()
        for size in SIZES:
            write_project(web.site.home, project(size), f"p{size}")
        async with web.site.process():
            await (host := await web.site.client()).request("HOST k.*")
            for size in SIZES:
                await measure(Pages(browser, web.url), host, size)


if __name__ == "__main__":
    asyncio.run(main())
