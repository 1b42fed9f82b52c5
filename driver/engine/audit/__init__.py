"""One record for each turn or MCP call."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.engine.turn import Outcome, Question


class Audit:
    def __init__(self, config: Config, table: Table, clock: Clock) -> None:
        pass

    @asynccontextmanager
    async def keeping(self) -> AsyncIterator[None]:
        yield

    @contextmanager
    def turn(self, profile: str, question: Question, outcome: Outcome) -> Iterator[None]:
        """The outcome is complete on leaving, also by cancellation."""
        yield
