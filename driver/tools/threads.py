"""Keeps a tool's work off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from driver.config.load import Config

T = TypeVar("T")

IsLate = Callable[[], bool]

# So many datapoints take the event loop a few milliseconds at worst. For a house, a thread takes longer than the work.
FEW = 250
_LONGEST = 20


def seconds_to_run(config: Config) -> float:
    """For a script or process: within the tool's own deadline, whose message could not name the cause."""
    return 0.9 * config.limits.tool_seconds


async def on_thread_if_many(size: int, work: Callable[..., T], *arguments: object) -> T:
    return work(*arguments) if size <= FEW else await asyncio.to_thread(work, *arguments)


async def until_deadline(config: Config, work: Callable[[IsLate], T]) -> T:
    """A thread cannot be cancelled, so the work must stop itself, in time to say what to ask instead."""
    late = threading.Event()
    timer = asyncio.get_running_loop().call_later(min(_LONGEST, config.limits.tool_seconds / 2), late.set)
    try:
        return await asyncio.to_thread(work, late.is_set)
    finally:
        timer.cancel()
        late.set()


class OwnThread:
    """Work takes turns on it, even after its caller is cancelled, so what it touches needs no lock."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1, "tools")

    async def run(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._executor.submit(work, *arguments))
