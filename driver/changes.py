"""Lets many tasks wait for something to change, with no queue to grow behind a slow one."""

import asyncio
from collections.abc import AsyncIterator


class Signal:
    def __init__(self) -> None:
        self._next = asyncio.Event()

    def fire(self) -> None:
        self._next.set()
        self._next = asyncio.Event()

    def next(self) -> asyncio.Event:
        """Set by the next change, even one that comes before it is waited for."""
        return self._next

    async def changes(self, gap: float = 0) -> AsyncIterator[None]:
        """Yields at once, and then after changes, at least `gap` seconds apart. Changes in between count as one."""
        while True:
            changed = self._next
            yield
            await asyncio.sleep(gap)
            await changed.wait()
