"""Writing at intervals, and telling time that has passed from a step of the clock."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar

from driver.clock import Clock
from driver.tasks import Tasks, wait_at_most
from state.outage import Outage

log = logging.getLogger(__name__)

T = TypeVar("T")

PAUSE = 5
_STOP_DEADLINE = 20
_LARGEST_DRIFT = 2


class Laps:
    """Cuts the time that the driver runs into stretches, in seconds since 1970."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._steady = clock, asyncio.get_running_loop().time
        self._last = clock().timestamp(), self._steady()

    def next(self) -> tuple[float, float]:
        """It starts where the last one stopped, unless the clock was stepped."""
        (start, began), self._last = self._last, (self._clock().timestamp(), self._steady())
        stop, length = self._last[0], self._last[1] - began
        return start if start <= stop and abs(stop - start - length) < _LARGEST_DRIFT else stop - length, stop


class Batches:
    def __init__(self, subject: str) -> None:
        self._subject, self._outage = subject, Outage(subject)
        self._thread = ThreadPoolExecutor(1, subject)
        self._due = asyncio.Event()
        self._next_done = asyncio.Event()
        self._is_wanted = self._stopping = False

    @property
    def failure(self) -> str:
        """Why the last write failed."""
        return self._outage.reason

    def hurry(self) -> None:
        self._due.set()

    async def written(self) -> None:
        """Returns when all so far is written, or has failed to be."""
        self._is_wanted = True
        self.hurry()
        await self._next_done.wait()

    async def in_thread(self, work: Callable[[], T]) -> T | None:
        """Sets `failure`. An outage is logged once, and its end once."""
        try:
            result = await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except (OSError, sqlite3.Error) as error:
            self._outage.begin(error)
            return None
        self._outage.end()
        return result

    @asynccontextmanager
    async def running(self, tick: Callable[[bool], Awaitable[None]], close: Callable[[], None]) -> AsyncIterator[None]:
        """Calls `tick` after each pause and at the end, with whether it must write all that it has."""
        ticking = Tasks().start(self._tick(tick), f"writing the {self._subject}")
        try:
            yield
        finally:
            self._stopping = self._is_wanted = True
            self.hurry()
            await wait_at_most(_STOP_DEADLINE, ticking)
            await wait_at_most(_STOP_DEADLINE, asyncio.wrap_future(self._thread.submit(close)))
            self._thread.shutdown(wait=False)

    async def _tick(self, tick: Callable[[bool], Awaitable[None]]) -> None:
        is_last = False
        while not is_last:
            await wait_at_most(PAUSE, self._due.wait())
            self._due.clear()
            is_last, is_wanted, self._is_wanted = self._stopping, self._is_wanted, False
            done, self._next_done = self._next_done, asyncio.Event()
            try:
                await tick(is_wanted)
            except Exception:
                log.exception("the %s met an internal error", self._subject)
            done.set()
