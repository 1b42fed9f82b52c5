"""Feeds the dataloggers from the table, and saves their figures."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from datapoints.names import Pattern
from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.site.history.batches import Batches, Laps
from driver.site.history.loggers import Logger, Quarters, meters_of
from driver.site.privacy import Privacy
from state.dataloggers import DataloggerFile, Figures
from state.home import dataloggers_file

log = logging.getLogger(__name__)

_SAVE_PAUSE = 60


def refusals(config: Config) -> dict[str, str]:
    """The dataloggers that are left out, and why."""
    hides = Privacy(config).hides
    reason = "its datapoint is about conversations or their cost, which are never recorded"
    return {each.name: reason for each in config.dataloggers if hides(each.datapoint)}


class _Feed:
    def __init__(self, logger: Logger, table: Table, clock: Clock) -> None:
        self._logger, self._table, self._laps = logger, table, Laps(clock)
        self._name = logger.settings.datapoint
        self._source = table.source_of(self._name)
        table.subscribe(Pattern(self._name), self.update)
        self.update()

    def update(self, _: object = None) -> None:
        """Also called between changes, since the table does not announce that a value is stale, or fresh again."""
        start, now = self._laps.next()
        lost = self._source and self._source.lost
        self._logger.hold(start, min(now, max(start, lost.timestamp())) if lost else now)
        if lost:
            self._logger.read(now, None)
        self._source = self._table.source_of(self._name)
        self._logger.read(now, None if self._table.stale_since(self._name) else self._table.get(self._name))


class Dataloggers:
    def __init__(self, config: Config, table: Table, clock: Clock) -> None:
        self.file, self.batches = DataloggerFile(dataloggers_file(config.home)), Batches("dataloggers")
        refused = refusals(config)
        for name, reason in refused.items():
            log.warning("datalogger %s is left out: %s", name, reason)
        self.settings = {each.name: each for each in config.dataloggers if each.name not in refused}
        self._table, self._clock = table, clock
        self._quarters = Quarters(Figures)
        self._loggers: list[Logger] = []
        self._feeds: list[_Feed] = []
        self._last_save = clock().timestamp()

    @asynccontextmanager
    async def recording(self) -> AsyncIterator[None]:
        async with self.batches.running(self._tick, self.file.close):
            meters = await self.batches.in_thread(self.file.meters) or {}
            self._loggers = [Logger(each, self._quarters, meters.get(name)) for name, each in self.settings.items()]
            self._feeds = [_Feed(logger, self._table, self._clock) for logger in self._loggers]
            yield

    async def _tick(self, must_write: bool) -> None:
        for feed in self._feeds:
            feed.update()
        now = self._clock().timestamp()
        if must_write or abs(now - self._last_save) >= _SAVE_PAUSE:
            self._last_save, quarters = now, dict(self._quarters)
            self._quarters.clear()
            await self.batches.in_thread(partial(self.file.add, quarters, meters_of(self._loggers)))
            if self.batches.failure:
                for key, figures in quarters.items():
                    self._quarters[key].add(figures)
