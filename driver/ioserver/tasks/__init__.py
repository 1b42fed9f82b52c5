"""An I/O server's tasks: named prompts whose answers are typed datapoints."""

from collections.abc import Callable

from datapoints.refusal import Refused
from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.config.settings import IOServerSettings
from driver.engine.engine import Engine
from driver.engine.provider import Provider
from driver.site.pictures import Pictures
from driver.tools.catalog import Catalog


class TaskBoard:
    """It has the names under `<ioserver>.task.`."""

    def __init__(
        self,
        settings: IOServerSettings,
        config: Config,
        table: Table,
        engine: Engine,
        provider: Provider,
        catalog: Catalog,
        pictures: Pictures,
        clock: Clock,
        reject: Callable[[str, Refused, str], None],
    ) -> None:
        pass

    def start(self) -> None:
        pass

    async def stop(self) -> None:
        pass

    def command(self, name: str, value: str, origin: str) -> None:
        raise Refused("unknown", f"no datapoint {name}")

    def fleeting_names(self) -> list[str]:
        return []
