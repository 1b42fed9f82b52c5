"""Work that grows with the number of datapoints."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# So many take the event loop a few milliseconds at worst. For a house, going to a thread takes longer than the work.
FEW = 250


async def on_thread_if_many(size: int, work: Callable[..., T], *arguments: object) -> T:
    return work(*arguments) if size <= FEW else await asyncio.to_thread(work, *arguments)
