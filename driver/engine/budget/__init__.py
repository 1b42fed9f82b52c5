"""What each profile may spend, and has spent."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config


class Ledger:
    def __init__(self, config: Config, table: Table, clock: Clock) -> None:
        pass

    @asynccontextmanager
    async def keeping(self) -> AsyncIterator[None]:
        yield
