"""Takes records to the disk in batches. While it cannot, they wait, and past a limit a gap is noted in their place."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import date
from functools import partial

from driver.changes import Signal
from driver.clock import Clock
from driver.config.load import Config
from driver.site.history.batches import Batches
from driver.tasks import wait_at_most
from state import database
from state.audit.format import ERASED, Record, Summary, files_of
from state.audit.reader import Reader
from state.audit.writer import Writer
from state.history.format import SECOND, day_of, micros

log = logging.getLogger(__name__)

MAX_WAITING_BYTES = 64_000_000
DISK_WAIT = 2
_DELAY = 0.5
_LARGEST_BATCH_BYTES = 2_000_000
_OVERFLOW = "they came faster than they could be written"


class Keeper:
    def __init__(self, config: Config, clock: Clock) -> None:
        self.files = files_of(config.home, config.audit.days, config.audit.max_mb)
        self.batches, self.changed = Batches("audit"), Signal()
        self.lost = 0
        self._clock, self._writer = clock, Writer(self.files)
        self._waiting: deque[tuple[Record, int]] = deque()  # each with its size
        self._waiting_bytes = self._lost_in_gap = 0
        self._gap: Summary | None = None
        self._borrowing: dict[str, dict[int, Record]] = {}  # the unwritten records of each lender
        self._unerased: set[str] = set()
        self._is_writing = self._is_erasing = False
        self._timer: asyncio.TimerHandle | None = None
        self._day: date | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with self.batches.running(self._tick, self._writer.close):
                yield
        finally:
            if self._timer:
                self._timer.cancel()
            if self._waiting:
                log.error("%d audit record(s) were never written: %s", len(self._waiting), self.batches.failure)

    def add(self, record: Record) -> None:
        size = record.size
        if self._waiting_bytes + size > MAX_WAITING_BYTES:
            self._lose(record.summary)
            return
        self._waiting.append((record, size))
        self._waiting_bytes += size
        if record.lender:
            self._borrowing.setdefault(record.lender, {})[id(record)] = record
        if not self._timer and not self.batches.failure:
            self._timer = asyncio.get_running_loop().call_later(_DELAY, self.batches.hurry)

    def erase(self, lender: str) -> None:
        self._unerased.add(lender)
        for record in self._borrowing.pop(lender, {}).values():
            record.texts = {"prompt": ERASED}
        self.batches.hurry()

    async def erased(self) -> None:
        if self._unerased or self._is_erasing:
            await wait_at_most(5 * DISK_WAIT, self.batches.written())

    async def written(self) -> None:
        """A disk that is stuck or full holds up nothing for long."""
        await wait_at_most(DISK_WAIT, self.batches.written())

    async def caught_up(self) -> None:
        """For a reader. Another try at a failing disk would be announced, and so bring on another read."""
        if (self._waiting or self._is_writing) and not self.batches.failure:
            await self.written()

    async def set_aside_damaged(self, reader: Reader) -> None:
        for part, error in reader.unreadable.items():
            if database.is_damage(error) and not self.batches.failure:
                await wait_at_most(DISK_WAIT, self.batches.in_thread(partial(self._writer.set_aside, part, error)))

    def _lose(self, summary: Summary) -> None:
        if summary.status == "unfinished":  # its end is still to come
            return
        why = self.batches.failure or _OVERFLOW
        if not self.lost:
            log.error("the audit is losing records: %s", why)
        self.lost, self._lost_in_gap = self.lost + 1, self._lost_in_gap + 1
        start = self._gap.id if self._gap else micros(self._clock().timestamp())
        reason = f"{self._lost_in_gap} record(s) were lost: {why}"
        self._gap = Summary(start, "gap", "lost", round(max(0, summary.id - start) / SECOND, 3), reason=reason)

    async def _tick(self, _: bool) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, today = None, day_of(micros(self._clock().timestamp()))
        lenders, self._unerased = self._unerased, set()
        new_day = today if self.files.days and today != self._day else None
        if lenders or new_day or self._waiting:
            self._is_writing, self._is_erasing = True, bool(lenders)
            try:
                await self._write(lenders, new_day)
                if self._gap and not self.batches.failure:
                    self._waiting.append((Record(self._gap), 0))
                    self._gap, self._lost_in_gap = None, 0
                    await self._write(set(), None)
            finally:
                self._is_writing = self._is_erasing = False
            self.changed.fire()

    async def _write(self, lenders: set[str], new_day: date | None) -> None:
        left = len(self._waiting)
        while left or lenders or new_day:
            batch: list[tuple[Record, int]] = []
            size, most = 0, min(_LARGEST_BATCH_BYTES, self.files.part_bytes // 4)
            while left and size < most:
                batch.append(self._waiting.popleft())
                left, size = left - 1, size + batch[-1][1]
            self._waiting_bytes -= size
            await self.batches.in_thread(partial(self._writer.write, [record for record, _ in batch], lenders, new_day))
            if self.batches.failure:
                self._waiting.extendleft(reversed(batch))
                self._waiting_bytes += size
                self._unerased |= lenders
                return
            self._day, lenders, new_day = new_day or self._day, set(), None
            for record, _ in batch:
                if (others := self._borrowing.get(record.lender)) and others.pop(id(record), None) and not others:
                    del self._borrowing[record.lender]
