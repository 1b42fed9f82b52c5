"""Variables: datapoints named $name, which hold what is written to them. Those ending in ! are saved."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from datapoints import origins
from datapoints.refusal import Refused, Unsaved
from datapoints.table import Pending, Table
from driver.tasks import wait_at_most
from state import variables as saved_variables
from state.home import variables_file
from state.outage import RETRY_PAUSE, Outage

MAX_SAVED = 10_000
MAX_SAVED_MB = 8  # the whole file is written at each change
# A counter that changes all day must not wear out an SD card.
SAVE_PAUSE = 1


class Variables:
    """With HSYCO, only those that the driver's rules use are the driver's. Commands for the rest go to the link."""

    def __init__(self, table: Table, path: Path, saved: dict[str, str]) -> None:
        self._table, self._path, self._saved = table, path, saved
        self._saved_size = sum(map(len, saved.values()))
        self._adopted: set[str] = set()
        self._set_here = set(saved)
        self._unsaved, self._outage = False, Outage(f"variables in {path}")
        self._waiting: list[asyncio.Future[Refused | None]] = []
        self._changed, self._awaited = asyncio.Event(), asyncio.Event()
        self._stopping = False
        table.own("$", self, self._covers)
        table.commit(saved, origins.DRIVER, snapshot=True)

    def adopt(self, names: Iterable[str]) -> None:
        """Replaces the earlier list."""
        self._adopted = set(names)

    def set(self, name: str, value: str, origin: str) -> None:
        if name == "$":
            raise Refused("invalid", "a variable needs a name after its $")
        self._table.require_room(name, value)
        if name.endswith("!") and self._saved.get(name) != value:
            if len(self._saved) >= MAX_SAVED and name not in self._saved:
                raise Refused("limit", f"{MAX_SAVED} variables are saved already")
            size = self._saved_size + len(value) - len(self._saved.get(name, ""))
            if size > max(MAX_SAVED_MB * 2**20, self._saved_size):
                raise Refused("limit", f"the saved variables would take more than {MAX_SAVED_MB} MB")
            self._saved[name], self._saved_size = value, size
            self._mark_unsaved()
        self._set_here.add(name)
        self._table.commit({name: value}, origin)

    def delete(self, name: str, origin: str) -> None:
        if (value := self._saved.pop(name, None)) is not None:
            self._saved_size -= len(value)
            self._mark_unsaved()
        self._set_here.discard(name)
        self._table.remove([name], origin)

    def command(self, name: str, value: str, origin: str) -> Pending | None:
        self.set(name, value, origin)
        if not name.endswith("!"):
            return None
        self._waiting.append(saving := asyncio.get_running_loop().create_future())
        self._changed.set()
        self._awaited.set()
        return saving

    async def save_changes(self) -> None:
        """Until `stop`, and once more after it."""
        while True:
            await self._changed.wait()
            self._changed.clear()
            self._awaited.clear()
            is_last, waiting, self._waiting = self._stopping, self._waiting, []
            failure = await self._save()
            for saving in waiting:
                if not saving.done():
                    saving.set_result(Unsaved(failure) if failure else None)
            if is_last:
                return
            await wait_at_most(RETRY_PAUSE if failure else SAVE_PAUSE, self._awaited.wait())

    def stop(self) -> None:
        self._stopping = True
        self._changed.set()
        self._awaited.set()

    async def _save(self) -> str | None:
        if self._unsaved:
            self._unsaved = False
            try:
                await asyncio.to_thread(saved_variables.write, self._path, dict(self._saved))
            except OSError as error:
                self._mark_unsaved()
                self._outage.begin(error)
                return error.strerror
            self._outage.end()
        return None

    def _mark_unsaved(self) -> None:
        self._unsaved = True
        self._changed.set()

    def _covers(self, name: str) -> bool:
        return not self._table.hosts.expects_link or name in self._adopted or name in self._set_here


@asynccontextmanager
async def kept_variables(table: Table, home: Path) -> AsyncIterator[Variables]:
    path = variables_file(home)
    variables = Variables(table, path, await asyncio.to_thread(saved_variables.read, path))
    saver = asyncio.create_task(variables.save_changes(), name="saving variables")
    try:
        yield variables
    finally:
        variables.stop()
        await saver
