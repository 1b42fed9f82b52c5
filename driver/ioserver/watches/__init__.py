"""Runs a task on a datapoint's change or a schedule, and spares the model a scene that has not changed."""

from collections.abc import Awaitable
from typing import Protocol

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.config.watches import WatchSettings
from resolvers.prompt import Shots


class Watched(Protocol):
    name: str  # what its datapoints start with

    async def shoot(self) -> Shots:
        """Its prompt's pictures as they are now. Empty if it names no camera."""

    def lacks_frame(self, shots: Shots) -> bool:
        """If so, a run on them publishes `unknown` and asks no model."""

    def start(self, request_id: str, origin: str, shots: Shots | None = None) -> Awaitable[bool]:
        """Raises Refused if it is busy. The result is whether a valid answer came, "cannot tell" included."""

    @property
    def is_busy(self) -> bool: ...


async def keep_watch(settings: WatchSettings, task: Watched, config: Config, table: Table, clock: Clock) -> None:
    """Until it is cancelled. It publishes under `<task>.watch.`."""
