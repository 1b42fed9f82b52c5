"""Everyone's conversations."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.engine.engine import Engine
from driver.engine.providers import Providers
from driver.site.cache import FileCache
from driver.tools.catalog import Catalog


class Assistant:
    def __init__(
        self,
        config: Config,
        table: Table,
        engine: Engine,
        providers: Providers,
        catalog: Catalog,
        cache: FileCache,
        clock: Clock,
    ) -> None:
        pass

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield
