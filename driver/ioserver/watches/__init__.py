"""Runs a task on a datapoint's change or a schedule, and spares the model a scene that has not changed."""

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.config.watches import WatchSettings
from driver.ioserver.watches.watch import Watch, Watched


async def keep_watch(settings: WatchSettings, task: Watched, config: Config, table: Table, clock: Clock) -> None:
    """Until it is cancelled. It publishes under `<task>.watch.`."""
    await Watch(settings, task, config, table, clock).keep()
