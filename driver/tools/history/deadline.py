"""Work on a thread, which cannot be cancelled and so must stop itself."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from driver.config.load import Config
from driver.site.timeline import Timeline
from state.history.reader import Reader

T = TypeVar("T")

IsLate = Callable[[], bool]

_LONGEST = 20


async def until_deadline(config: Config, work: Callable[[IsLate], T]) -> T:
    """The deadline is well before the tool's own, so that there is time to say what to ask instead."""
    late = threading.Event()
    timer = asyncio.get_running_loop().call_later(min(_LONGEST, config.limits.tool_seconds / 2), late.set)
    try:
        return await asyncio.to_thread(work, late.is_set)
    finally:
        timer.cancel()
        late.set()


async def read_timeline(config: Config, timeline: Timeline, work: Callable[[Reader], T]) -> T:
    """With its newest records. A file that proves to be damaged is set aside."""

    def read(is_late: IsLate) -> tuple[T, Reader]:
        with closing(Reader(timeline.files, is_late)) as reader:
            return work(reader), reader

    await timeline.batches.written()
    result, reader = await until_deadline(config, read)
    await timeline.set_aside_damaged(reader)
    return result
