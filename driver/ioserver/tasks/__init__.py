"""An I/O server's tasks: named prompts whose answers are typed datapoints."""

from collections.abc import Callable

from datapoints.names import Pattern
from datapoints.refusal import Refused
from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.config.settings import IOServerSettings
from driver.engine.engine import Engine
from driver.engine.provider import Provider
from driver.ioserver.tasks.asking import Asker
from driver.ioserver.tasks.task import Surroundings, Task
from driver.site.cameras.pictures import Pictures
from driver.tasks import Tasks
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
        self._config, self._prefix = config, f"{settings.name}.task."
        self._around = Surroundings(
            settings, config.secrets, table, clock, pictures, engine.shoot, engine.is_down, Tasks(), reject
        )
        self.tasks = {
            task.name: Task(task, Asker(task, settings, config, engine, provider, catalog), self._around)
            for task in settings.tasks
        }

    @property
    def pooled(self) -> dict[str, Task]:
        """Those whose runs several drivers share. A transport starts one with `submit`."""
        return {name: task for name, task in self.tasks.items() if task.settings.pool}

    def start(self) -> None:
        for task in self.tasks.values():
            task.open()

    def start_watches(self) -> None:
        around = self._around
        for task in self.tasks.values():
            if watch := task.settings.watch:
                from driver.ioserver.watches.watch import Watch

                watching = Watch(watch, task, self._config, around.table, around.clock).keep()
                around.work.start(watching, f"watch of {task.name}")

    async def stop(self) -> None:
        for task in self.tasks.values():
            task.close()
        await self._around.work.cancel_all()

    def command(self, name: str, value: str, origin: str) -> None:
        task_name, _, action = name.removeprefix(self._prefix).partition(".")
        if (task := self.tasks.get(task_name)) is None:
            raise Refused("unknown", f"no datapoint {name}; the tasks are: {', '.join(self.tasks) or 'none'}")
        if action == "run":
            task.command(value, origin)
        elif self._around.table.get(name) is None:
            raise Refused("unknown", f"no datapoint {name}; a task takes run")
        else:
            raise Refused("readonly", f"{name} can only be read")

    def fleeting_names(self) -> list[str]:
        """All of them: an answer must not outlive the driver that vouches for it."""
        return list(self._around.table.select(Pattern(f"{self._prefix}*")))
