"""Times a piece of work, while another process pings the driver."""

import asyncio
import multiprocessing
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from benchmarks.support.rig import keep_pinging
from tests.support.client import Client

# How many times as large the work is that a case asks for, on a site ten times as large.
SAME, TENFOLD = 1, 10
RUNS = 4
_PING_GAP = 0.01
_PROCESSES = multiprocessing.get_context("spawn")


class Timing(NamedTuple):
    job: int
    first: float
    best: float
    ping: float | None


class Stopwatch:
    def __init__(self) -> None:
        self.timings: dict[str, Timing] = {}  # in ms
        self._worst: _Worst | None = None

    @contextmanager
    def pinging(self, port: int, password: str) -> Iterator[None]:
        """From a process of its own, where reading a long reply here cannot delay it."""
        earlier, worst, has_begun = self._worst, _Worst(), _PROCESSES.Event()
        (process := _PROCESSES.Process(target=_ping, args=(port, password, worst, has_begun))).start()
        try:
            if not has_begun.wait(60):
                raise TimeoutError("the pings did not begin")
            self._worst = worst
            yield
        finally:
            self._worst = earlier
            process.kill()
            process.join()

    async def time(
        self,
        label: str,
        job: int,
        work: Callable[[], Awaitable[object]],
        *,
        before: Callable[[], Awaitable[object]] | None = None,
        runs: int = RUNS,
    ) -> None:
        times, pings = [], []
        for _ in range(runs):
            if before:
                await before()
            await self._worst_ping()
            began = time.perf_counter()
            async with asyncio.timeout(120):
                await work()
            times.append((time.perf_counter() - began) * 1e3)
            pings.append(await self._worst_ping())
        self.timings[label] = Timing(job, times[0], min(times), max(pings) if self._worst else None)

    async def _worst_ping(self) -> float:
        """Since the last call."""
        await asyncio.sleep(_PING_GAP)
        return self._worst.take() if self._worst else 0


class _Worst:
    def __init__(self) -> None:
        self._shared = _PROCESSES.RawValue("d")

    def append(self, delay: float) -> None:
        self._shared.value = max(self._shared.value, delay)

    def take(self) -> float:
        delay, self._shared.value = self._shared.value, 0
        return delay


def _ping(port: int, password: str, worst: _Worst, has_begun) -> None:
    async def ping() -> None:
        client = await Client.connect(port, password)
        has_begun.set()
        await keep_pinging(client, worst)

    with suppress(KeyboardInterrupt):
        asyncio.run(ping())
