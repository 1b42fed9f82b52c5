"""The pictures that answers were based on, each under an unguessable link for a while."""

from collections.abc import Sequence

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from providers.messages import Media


class Pictures:
    def __init__(self, config: Config, table: Table, clock: Clock) -> None:
        pass

    def show(self, name: str, frames: Sequence[Media]) -> dict[str, str]:
        """The datapoints to commit with the answer of the session or task `name`. `<name>.picture` is the link."""
        return {f"{name}.picture": ""}

    def close(self) -> None:
        pass
