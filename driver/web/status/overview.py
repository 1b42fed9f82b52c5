"""The connections at a glance."""

from collections.abc import AsyncIterator, Iterator
from typing import TypedDict

from datapoints.table import Table
from driver.config.load import Config
from driver.site.history.dataloggers import Dataloggers
from driver.site.history.timeline import Timeline
from driver.site.visitors import Person
from driver.web.api import feed
from driver.web.status.following import following

_LINKS = {"hsyco": "HSYCO", "mqtt": "MQTT", "pool": "MQTT pool", "serial": "Serial port"}
_NO_LINK = "The link inside HSYCO is not connected or does not answer, so commands cannot reach it"


class Part(TypedDict):
    kind: str
    name: str
    state: str  # online, offline, standby, running or faulty
    detail: str
    problem: str


class OverviewApi:
    def __init__(self, config: Config, table: Table, timeline: Timeline, dataloggers: Dataloggers) -> None:
        self._config, self._table, self._timeline, self._dataloggers = config, table, timeline, dataloggers

    @feed
    def overview(self, who: Person) -> AsyncIterator[object]:
        async def read() -> object:
            return {"parts": [*self._servers(), *self._links(), *self._cameras(), *self._own()]}

        connections = (f"{server.name}.connection" for server in self._config.ioservers)
        return following(self._table, ["driver.*", "camera.*", *connections], read)

    def _servers(self) -> Iterator[Part]:
        for name in (server.name for server in self._config.ioservers):
            problem = self._get(f"{name}.connection.error") or self._get(f"{name}.warning")
            yield self._part("ioserver", name, self._get(f"{name}.connection"), self._get(f"{name}.model"), problem)

    def _links(self) -> Iterator[Part]:
        for key, name in _LINKS.items():
            if state := self._get(f"driver.{key}.connection"):
                yield self._part("link", name, state, "", self._get(f"driver.{key}.error"))
        if state := self._get("driver.hsyco.link"):
            yield self._part("link", "HSYCO link", state, "", _NO_LINK if state == "offline" else "")

    def _cameras(self) -> Iterator[Part]:
        for camera in self._config.cameras:
            state, error = (self._get(f"camera.{camera.name.lower()}.{key}") for key in ("connection", "error"))
            yield self._part("camera", camera.name, state, camera.description, error)

    def _own(self) -> Iterator[Part]:
        if count := self._get("driver.rules.count"):
            errors = int(self._get("driver.rules.errors") or 0)
            problem = self._get("driver.rules.error") + f" (and {errors - 1} more)" * (errors > 1) if errors else ""
            yield self._running("Rules", f"{count} loaded", problem)
        if self._config.timeline.days:
            yield self._running("Timeline", "", _unwritten(self._timeline.batches.failure))
        if loggers := self._dataloggers.settings:
            yield self._running("Dataloggers", ", ".join(loggers), _unwritten(self._dataloggers.batches.failure))

    def _running(self, name: str, detail: str, problem: str) -> Part:
        return self._part("own", name, "faulty" if problem else "running", detail, problem)

    def _part(self, kind: str, name: str, state: str, detail: str, problem: str) -> Part:
        return Part(kind=kind, name=name, state=state, detail=detail, problem=self._config.secrets.mask(problem))

    def _get(self, name: str) -> str:
        return self._table.get(name) or ""


def _unwritten(failure: str) -> str:
    return failure and f"Its file cannot be written: {failure}"
