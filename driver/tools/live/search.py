"""Looks things up by words: in the catalog of devices, and across all the state that a caller may see."""

import asyncio
from collections import Counter
from collections.abc import Iterator

from datapoints.names import Pattern, root_of
from datapoints.table import Table
from driver.config.load import Config
from driver.site.devices import telling_words, words
from driver.site.directory import Devices
from driver.tools.live.finder import Finder, Point
from driver.tools.live.readings import counted
from driver.tools.live.report import Reporter
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.threads import on_thread_if_many
from driver.tools.tool import Paged, ToolError, tool
from driver.tools.wording import first_of

_MOST_OTHERS = 10
_MOST_NAMED = 30


class Search(Paged):
    query: str


class CatalogQuery(Paged):
    kind: str | None = None
    room: str | None = None


class SearchTools:
    def __init__(self, config: Config, table: Table, finder: Finder, reporter: Reporter, show: Presenter) -> None:
        self._config, self._table, self._finder, self._reporter, self._show = config, table, finder, reporter, show

    @tool
    async def state_search(self, search: Search, caller: Caller) -> str:
        """Find devices, variables and cameras by words, with their current values."""
        wanted = telling_words(search.query)
        values = self._table.select(Pattern("$*")) | self._table.select(Pattern("ui.*"))
        others = await asyncio.to_thread(self._others, wanted, values, caller) if wanted else []
        try:
            note, points = await self._finder.nearest(search.query, for_occupant=caller.is_occupant)
        except ToolError:
            if not others:
                raise
            return "\n".join(others)
        if note and others:
            return "\n".join(others)
        return "\n".join(filter(None, [note, await asyncio.to_thread(self._reporter.report, points, search), *others]))

    @tool
    async def catalog_search(self, search: Search, caller: Caller) -> str:
        """Find a device's datapoint name, room and kind by words."""
        note, points = await self._finder.nearest(search.query, for_occupant=caller.is_occupant)
        return "\n".join(filter(None, [note, await self._devices(points, search, caller)]))

    @tool
    async def catalog_get(self, query: CatalogQuery, caller: Caller) -> str:
        """List the building's rooms and kinds of device, or the devices in one."""
        devices, points = await self._finder.directory.current(), await self._finder.find(None, query.kind, query.room)
        if query.kind or query.room:
            return await self._devices(points, query, caller)
        return await on_thread_if_many(len(points), self._overview, devices, points, query, caller)

    def _overview(self, devices: Devices, points: list[Point], query: Paged, caller: Caller) -> str:
        if not (known := [point.device for point in points if point.device.kind or point.device.label]):
            reasons = "; ".join(devices.problems[:3]) or "there is no systemtopo.txt, and no config/catalog.csv"
            raise ToolError(f"the building has no catalog: {reasons}", "the building has no catalog")
        rooms = Counter(device.room for device in known if device.room)
        kinds = Counter(device.kind or "other" for device in known)
        locations = first_of(devices.locations.values(), _MOST_NAMED)
        heading = [
            f"{len(known)} devices in {len(rooms)} rooms." if rooms else f"{len(known)} devices; no rooms are known.",
            f"Kinds: {first_of((f'{kind} ({count})' for kind, count in kinds.most_common()), _MOST_NAMED)}",
            *([f"HSYCO's locations: {locations}"] if locations else []),
            *(f"Problem: {problem}" for problem in devices.problems[:3] if not caller.is_occupant),
        ]
        rows = [f"{room} | {count} devices" for room, count in rooms.items()]
        return self._show.page("\n".join(heading), rows[query.offset :], len(rows), query)

    async def _devices(self, points: list[Point], paging: Paged, caller: Caller) -> str:
        if caller.has("runtime_state"):  # a small model often stops at its first result
            return await asyncio.to_thread(self._reporter.report, points, paging)
        devices = (point.device for point in points[paging.offset :])
        rows = (" | ".join(filter(None, (d.name, d.label, d.room, d.kind, d.unit))) for d in devices)
        return self._show.page(f"{counted(points)}.", rows, len(points), paging)

    def _others(self, wanted: set[str], values: dict[str, str], caller: Caller) -> list[str]:
        found = [line for text, line in self._candidates(values, caller) if wanted <= set(words(text))]
        more = [f"({len(found) - _MOST_OTHERS} more; use other words)"] if len(found) > _MOST_OTHERS else []
        return found[:_MOST_OTHERS] + more

    def _candidates(self, values: dict[str, str], caller: Caller) -> Iterator[tuple[str, str]]:
        """The text to search in, and the line to show."""
        kinds = {"$": "variable"} | ({"ui": "UI attribute"} if caller.may_call("hsyco_ui_query") else {})
        for name, value in values.items():
            if kind := kinds.get(root_of(name)):
                yield f"{kind} {name} {(cell := self._show.cell(value))}", f"The {kind} {name} is {cell}."
        for kind, reader, sections in (
            ("camera", "hsyco_camera_get_frame", self._config.cameras),
            ("datalogger", "hsyco_datalogger_query", self._config.dataloggers),
            ("datasource", "hsyco_datasource_query", self._config.datasources),
        ):
            for section in sections if caller.may_call(reader) else ():
                described = f"{kind} {section.name} {section.description}".strip()
                yield described, f"There is a {self._show.cell(described)}: use {reader}."
