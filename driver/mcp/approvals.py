"""Which MCP clients may use the protected tools."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config


class Approvals:
    def __init__(self, config: Config, table: Table, clock: Clock) -> None:
        pass

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield
