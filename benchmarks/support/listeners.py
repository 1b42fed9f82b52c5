"""A driver that one feed fills, and subscribers who count what comes out of it."""

import asyncio
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from benchmarks.support import rig
from driver.tasks import Tasks
from tests.support.processes import off_the_loop

READING = Tasks()


class Subscriber:
    """Counts values. The first also notes how late each is, by the time that it carries."""

    def __init__(self, link: rig.Link, timed: bool) -> None:
        self._link, self.count, self.delays = link, 0, []
        READING.start(self._time(link.reader) if timed else self._count(link.reader), "subscriber")

    async def _count(self, reader) -> None:
        while data := await reader.read(2**18):
            self.count += data.count(b"\n")

    async def _time(self, reader) -> None:
        while line := await reader.readline():
            self.delays.append(time.perf_counter() - float(line.split(b'"')[1]))
            self.count += 1


@asynccontextmanager
async def site(url: str, feed, *settings: str):
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        manager = rig.driver(url, "openai_compatible", *await feed.prepare(stack, folder), *settings)
        driver = await stack.enter_async_context(off_the_loop(manager))
        stack.push_async_callback(READING.cancel_all)
        await feed.attach(driver)
        yield driver


async def subscribers(driver: rig.Driver, pattern: str, number: int) -> list[Subscriber]:
    links = [await driver.connect() for _ in range(number)]
    for link in links:
        await link.request(f"SUB {pattern}")
    return [Subscriber(link, timed=link is links[0] and number > 1) for link in links]


async def until_counted(listeners: list[Subscriber], count: int) -> None:
    async with asyncio.timeout(60):
        while any(listener.count < count for listener in listeners):  # noqa: ASYNC110
            await asyncio.sleep(0.001)
