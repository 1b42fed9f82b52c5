"""What happened earlier: the timeline, logs, dataloggers and datasources."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from datapoints.table import Table
from driver.config.load import Config
from driver.logs import LogFiles
from driver.site.dataloggers import Dataloggers
from driver.site.timeline import Timeline
from driver.tools.history.dataloggers import DataloggerTools
from driver.tools.history.datasources import DatasourceTools
from driver.tools.history.logs import LogTools
from driver.tools.history.timeline import TimelineTools
from driver.tools.live.finder import Finder
from driver.tools.presenter import Presenter


@asynccontextmanager
async def history_tools(
    config: Config, table: Table, timeline: Timeline, dataloggers: Dataloggers, show: Presenter, finder: Finder
) -> AsyncIterator[list[object]]:
    log_files = LogFiles(config.home, config.site.log_days, config.site.log_level, config.secrets.mask, show.now)
    async with AsyncExitStack() as stack:
        if config.site.log_days:
            await stack.enter_async_context(log_files.keeping())
            for warning in config.warnings:  # logged before the home was locked
                log_files.handle(logging.LogRecord("driver.config", logging.WARNING, "", 0, warning, None, None))
        if config.timeline.days:
            await stack.enter_async_context(timeline.recording())
        if dataloggers.settings:
            await stack.enter_async_context(dataloggers.recording())
        yield [
            TimelineTools(config, table, timeline, show, finder),
            DataloggerTools(config, dataloggers, show),
            LogTools(config, log_files, show),
            DatasourceTools(config, show),
        ]
