"""A line client's output: replies in the order of the requests, however late each is ready, and values between."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

_MAX_UNSENT = 256
_LARGE_REPLY = 64 * 1024
_LONGEST_RUN = 0.003  # seconds for which one client's requests may keep the event loop


@dataclass(slots=True)
class Slot:
    data: bytes | None = None
    is_reply: bool = True


class Outbox:
    def __init__(self, writer: asyncio.StreamWriter, max_backlog: int, on_overflow: Callable[[], None]) -> None:
        self._writer, self._max_backlog = writer, max_backlog
        self._on_overflow = on_overflow
        self._queue: deque[Slot] = deque()
        self._unsent_replies = 0
        self._queued_replies = self._queued_values = self._unread_values = 0  # bytes
        self._flush_due = False
        self._due_since = 0.0
        self._progress = asyncio.Event()

    @property
    def is_overfull(self) -> bool:
        return self._queued_replies + self._writer.transport.get_write_buffer_size() > self._max_backlog

    def reserve(self) -> Slot:
        """Keep a reply's place, ahead of the values that its request causes."""
        self._queue.append(slot := Slot())
        self._unsent_replies += 1
        return slot

    def fill(self, slot: Slot, data: bytes) -> None:
        slot.data = data
        self._queued_replies += len(data)
        self._flush_soon()

    def push(self, data: bytes, *, urgent: bool = False) -> None:
        """Add a line that was not asked for. An urgent one overtakes replies, which may be waiting for its answer."""
        slot = Slot(data, is_reply=False)
        if urgent and self._unsent_replies:
            self._flush()
            self._queue.appendleft(slot)
        else:
            self._queue.append(slot)
        self._queued_values += len(data)
        self._flush_soon()

    async def room(self) -> None:
        """Between requests: holds back a client that asks faster than it reads, and lets the others run."""
        if self._unsent_replies >= _MAX_UNSENT or self._queued_replies > _LARGE_REPLY:
            await self._until_at_most(_MAX_UNSENT // 2)
            await asyncio.sleep(0)
        elif self._flush_due and time.monotonic() - self._due_since > _LONGEST_RUN:
            await asyncio.sleep(0)

    async def finish(self) -> None:
        await self._until_at_most(0)

    async def _until_at_most(self, unsent_replies: int) -> None:
        self._flush()
        while self._unsent_replies > unsent_replies or self._queued_replies > _LARGE_REPLY:
            self._progress.clear()
            await self._progress.wait()
        await self._writer.drain()

    def _flush_soon(self) -> None:
        if not self._flush_due:
            self._flush_due, self._due_since = True, time.monotonic()
            asyncio.get_running_loop().call_soon(self._flush)

    def _flush(self) -> None:
        self._flush_due = False
        ready, values = [], 0
        while self._queue and (data := self._queue[0].data) is not None:
            ready.append(data)
            if self._queue.popleft().is_reply:
                self._unsent_replies -= 1
                self._queued_replies -= len(data)
            else:
                values += len(data)
        self._queued_values -= values
        self._progress.set()
        if self._writer.is_closing():
            return
        # Only values count: a snapshot that the client asked for may be of any size.
        self._unread_values = min(self._unread_values, self._writer.transport.get_write_buffer_size()) + values
        if self._unread_values + self._queued_values > self._max_backlog:
            self._on_overflow()
        elif ready:
            self._writer.write(b"".join(ready))
