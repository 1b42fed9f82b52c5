"""Records the table's changes and commands in the timeline."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from datapoints import origins
from datapoints.names import Pattern, root_of
from datapoints.refusal import Refused
from datapoints.table import Change, Settle, Source, Table
from datapoints.values import encodable, shortened
from driver.clock import Clock
from driver.config.load import Config
from driver.site.history.batches import Batches, Laps
from driver.site.privacy import Privacy
from state import database
from state.history.format import CHANGE, COMMAND, FOUND, REPORTED, SECOND, Record, Span, files_of, micros
from state.history.reader import Reader
from state.history.writer import Writer

log = logging.getLogger(__name__)

MAX_WAITING = 200_000
MAX_WAITING_CHARACTERS = 32 * 2**20  # in their values
MAX_VALUE = 500
_BATCH = 1_000
_LARGEST_BATCH = 20_000
_LONG_RECORD_BYTES = 2 * MAX_VALUE
_MAX_SPANS = 10_000
_HEARTBEAT = 60 * SECOND
# A host does not say which of its first reports are old news. Those that come this soon after the start are.
_SETTLING = 30 * SECOND
_EVERYTHING = Pattern("*")
_OVERFLOW = "changes came faster than they could be written"


class Timeline:
    def __init__(self, config: Config, table: Table, clock: Clock) -> None:
        self.files = files_of(config.home, config.timeline.days, config.timeline.max_mb)
        self.batches = Batches("timeline")
        self.lost = 0
        self.unwritten: list[Span] = []
        self._table, self._clock, self._laps = table, clock, Laps(clock)
        self._privacy, self._exclude, self._mask = Privacy(config), config.timeline.exclude, config.secrets.mask_content
        self._writer = Writer(self.files)
        self._waiting: list[Record] = []
        self._waiting_characters = 0
        self._started = self._last_time = self._last_write = micros(self._laps.next()[1])
        self._steady = Span(self._started, self._started)  # since the clock was last stepped
        self._overflow: Span | None = None
        self._has_overflowed = False
        # For each root: its latest name to be reported, and over what. And up to when an outage of it is noted.
        self._sources: dict[str, tuple[str, Source]] = {}
        self._noted: dict[str, int] = {}

    def records(self, name: str) -> bool:
        if self._privacy.hides(name) or name.startswith("ui."):
            return False
        return not (self._exclude and any(pattern.matches(name) for pattern in self._exclude))

    @asynccontextmanager
    async def recording(self) -> AsyncIterator[None]:
        for name, value in self._table.copy().items():
            self._changed(Change(name, None, value, self._clock(), origins.DRIVER, found=True))
        async with self.batches.running(self._tick, self._writer.close):
            self._table.subscribe(_EVERYTHING, self._changed)
            self._table.on_command = self._commanded
            yield

    async def set_aside_damaged(self, reader: Reader) -> None:
        for part, error in reader.unreadable.items():
            if database.is_damage(error):
                await self.batches.in_thread(partial(self._writer.set_aside, part.path, error))

    def _changed(self, change: Change) -> None:
        name = change.name
        if not self.records(name):
            return
        time = self._in_order(micros(change.time.timestamp()))
        if source := self._table.source_of(name):
            self._follow(root_of(name), change, source, time)
        self._add(
            Record(name, time, self._kind(change, time), self._kept(change.new), self._kept(change.old), change.origin)
        )

    def _kind(self, change: Change, time: int) -> int:
        if change.found:
            return FOUND
        if change.event or change.name[0] == "$" or (change.old is not None and change.new is not None):
            return CHANGE
        return FOUND if change.new is None or 0 <= time - self._started < _SETTLING else REPORTED

    def _commanded(self, name: str, value: str, origin: str) -> Settle | None:
        if not self.records(name):
            return None
        time = self._in_order(micros(self._clock().timestamp()))
        return partial(self._settled, Record(name, time, COMMAND, self._kept(value), None, origin))

    def _settled(self, command: Record, refusal: Refused | None) -> None:
        self._add(command._replace(refusal=self._kept(f"{refusal.code}: {refusal}")) if refusal else command)

    def _in_order(self, time: int) -> int:
        """No two records share a time, so that it keeps their order. A clock's step back is taken as it is."""
        self._last_time = self._last_time + 1 if 0 <= self._last_time - time < SECOND else time
        return self._last_time

    def _kept(self, value: str | None) -> str | None:
        if value is None:
            return None
        value = self._mask(value)
        return encodable(shortened(value, MAX_VALUE))

    def _add(self, record: Record) -> None:
        if len(self._waiting) < MAX_WAITING and self._waiting_characters < MAX_WAITING_CHARACTERS:
            self._waiting.append(record)
            self._waiting_characters += len(record.value or "") + len(record.old or "")
            if len(self._waiting) == _BATCH:
                self.batches.hurry()
            return
        if not self._has_overflowed:
            log.error("the timeline is losing records: %s; timeline.exclude can leave some datapoints out", _OVERFLOW)
        self.lost, self._has_overflowed = self.lost + 1, True
        self._overflow = Span(self._overflow.start if self._overflow else record.time, record.time + 1, _OVERFLOW)

    def _follow(self, root: str, change: Change, source: Source, time: int) -> None:
        if root in self._sources:
            self._note_outage(root, time)
        elif change.found and time - self._started > _SETTLING:
            self._note_trouble(Span(self._started, time, f"{root}.* was not connected", root))
        self._sources[root] = change.name, source

    def _note_outage(self, root: str, now: int) -> None:
        if lost := self._sources[root][1].lost:
            times = micros(lost.timestamp()), self._noted.get(root, 0)
            start = max((time for time in times if time <= now), default=0)  # the clock may have gone back
            self._note_trouble(Span(start, now, f"{root}.* was not connected", root))
            self._noted[root] = now

    def _note_trouble(self, span: Span) -> None:
        """Across a step of the clock, it would claim days that never were."""
        self._lap()
        self._note(span._replace(start=max(span.start, self._steady.start), stop=min(span.stop, self._steady.stop + 1)))

    def _lap(self) -> tuple[int, int]:
        start, stop = map(micros, self._laps.next())
        self._steady = Span(self._steady.start if start == self._steady.stop else start, stop)
        self._note(Span(start, stop))
        return start, stop

    def _note(self, span: Span) -> None:
        for index, earlier in enumerate(self.unwritten):
            if earlier.stop == span.start and earlier.trouble == span.trouble:
                self.unwritten[index] = earlier._replace(stop=span.stop)
                return
        if span.start <= span.stop and len(self.unwritten) < _MAX_SPANS:
            self.unwritten.append(span)

    async def _tick(self, must_write: bool) -> None:
        start, now = self._lap()
        for root, (name, _) in list(self._sources.items()):
            self._note_outage(root, now)
            if source := self._table.source_of(name):  # a source that comes back with the same values changes nothing
                self._sources[root] = name, source
            else:
                del self._sources[root]
        if self._overflow:
            self._note_trouble(self._overflow)
        elif len(self._waiting) < _BATCH:
            self._has_overflowed = False
        self._overflow = None
        if must_write or self._waiting or abs(now - self._last_write) >= _HEARTBEAT:
            start = self._last_write if self.batches.failure else start  # so that one failure is one gap
            self._last_write, records, self._waiting, self._waiting_characters = now, self._waiting, [], 0
            most = min(_LARGEST_BATCH, self.files.part_bytes // _LONG_RECORD_BYTES + 1)
            for first in range(0, len(records) or 1, most):
                await self._write(records[first : first + most], start, now)

    async def _write(self, records: list[Record], start: int, stop: int) -> None:
        spans, self.unwritten = self.unwritten, []
        await self.batches.in_thread(partial(self._writer.write, records, spans))
        if failure := self.batches.failure:
            self.unwritten[:0] = spans
            self.lost += len(records)
            self._note_trouble(Span(start, stop, f"the timeline could not be written ({failure})"))
