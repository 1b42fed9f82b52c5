"""The past: series for charts, and a datapoint's latest records."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar

from pydantic import AwareDatetime, Field

from datapoints.refusal import Refused, excerpt
from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.site.directory import Directory
from driver.site.history.dataloggers import Dataloggers
from driver.site.history.timeline import Timeline
from driver.site.privacy import Privacy
from driver.tools.history.timeline import read_timeline
from driver.tools.threads import until_deadline
from driver.web.api import Call, route
from driver.web.status.course import course_of
from driver.web.status.figures import figures_of
from driver.web.status.following import Named, cut
from driver.web.status.series import Series
from state import database
from state.history.format import CHANGE, COMMAND, FOUND, SECOND, micros
from state.history.reader import Reader, Selection

T = TypeVar("T")

RECENT = 20
_LONGEST_PERIOD = 20 * 366 * 86_400
# The threads are everybody's, and a page can have many charts.
_READERS = 2
_TOO_SLOW = "there are too many records to read in time; choose a shorter period"
_KINDS = {CHANGE: "change", FOUND: "found", COMMAND: "command"}


class Period(Named):
    seconds: int = Field(86_400, ge=1, le=_LONGEST_PERIOD)
    until: AwareDatetime | None = None

    def bounds(self, now: float) -> tuple[float, float]:
        stop = min(now, self.until.timestamp()) if self.until else now
        if stop < self.seconds:
            raise Refused("invalid", "that period begins before 1970")
        return stop - self.seconds, stop


class HistoryApi:
    def __init__(
        self,
        config: Config,
        table: Table,
        directory: Directory,
        timeline: Timeline,
        dataloggers: Dataloggers,
        clock: Clock,
    ) -> None:
        self._config, self._table, self._directory, self._clock = config, table, directory, clock
        self._timeline, self._dataloggers = timeline, dataloggers
        self._readers = asyncio.Semaphore(_READERS)

    @route("GET", "/status/history")
    async def sources(self, call: Call) -> object:
        loggers = [{"name": name, "description": each.description} for name, each in self._dataloggers.settings.items()]
        return {"days": self._config.timeline.days, "dataloggers": loggers}

    @route("GET", "/status/history/datapoint")
    async def course(self, call: Call, given: Period) -> Series:
        self._require_recorded(given.name)
        device, live = (await self._directory.current()).describe(given.name), self._table.get(given.name)
        start, stop = map(micros, given.bounds(self._clock().timestamp()))
        live = live and cut(live, self._config.secrets)
        return await self._read(
            lambda reader: course_of(device, live, start, stop, reader, list(self._timeline.unwritten))
        )

    @route("GET", "/status/history/changes")
    async def changes(self, call: Call, given: Named) -> object:
        """Newest first, with the commands among them."""
        self._require_recorded(given.name)
        device = (await self._directory.current()).describe(given.name)
        selection = Selection([given.name], 0, micros(self._clock().timestamp()) + SECOND, tuple(_KINDS))
        records = await self._read(lambda reader: list(reader.records(selection, newest_first=True, most=RECENT)))
        return [
            {
                "time": record.time / 1000,
                "kind": _KINDS[record.kind],
                "value": record.value and cut(record.value, self._config.secrets),
                "meaning": record.value and device.meaning(record.value),
                "origin": record.origin,
                "refusal": record.refusal and record.refusal.partition(": ")[2],
            }
            for record in records
        ]

    @route("GET", "/status/history/datalogger")
    async def figures(self, call: Call, given: Period) -> Series:
        loggers = self._dataloggers
        if not (logger := loggers.settings.get(given.name)):
            raise Refused("unknown", f"there is no datalogger {excerpt(given.name)}")
        start, stop = given.bounds(now := self._clock().timestamp())
        await loggers.batches.written()
        work = partial(figures_of, logger, start, stop, now, self._config.zone, loggers.file)
        async with self._reading():
            series = await until_deadline(self._config, work)
        if failure := loggers.batches.failure:
            series.warnings.append(f"The newest figures are missing, as they cannot be saved: {failure}.")
        return series

    def _require_recorded(self, name: str) -> None:
        if not self._config.timeline.days:
            raise Refused("unknown", "the timeline is off. Set timeline.days in aigen.ini to record changes")
        if Privacy(self._config).hides(name):
            raise Refused("unknown", "datapoints about conversations or their cost are never recorded")
        if not self._timeline.records(name):
            raise Refused("unknown", "this is not recorded: the timeline leaves out ui.* and timeline.exclude")

    async def _read(self, work: Callable[[Reader], T]) -> T:
        async with self._reading():
            return await read_timeline(self._config, self._timeline, work)

    @asynccontextmanager
    async def _reading(self) -> AsyncIterator[None]:
        try:
            async with self._readers:
                yield
        except TimeoutError:
            raise Refused("limit", _TOO_SLOW) from None
        except (OSError, sqlite3.Error) as error:
            if database.code_of(error) == sqlite3.SQLITE_INTERRUPT:
                raise Refused("limit", _TOO_SLOW) from None
            raise Refused("offline", f"the records cannot be read: {database.reason(error)}") from None
