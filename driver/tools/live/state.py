"""Reads datapoints, variables and UI attributes."""

import asyncio

from pydantic import Field

from datapoints.names import Pattern
from datapoints.refusal import excerpt
from datapoints.table import Table
from driver.tools.live.finder import Finder, Point, not_found
from driver.tools.live.readings import ValueTest
from driver.tools.live.report import Reporter
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.threads import on_thread_if_many
from driver.tools.tool import Paged, ToolError, tool

NO_UI_SESSIONS = "attributes for one session are not available here; leave out session"
_CHARACTERS_A_POINT = 500
_NOT_EXPOSED = "HSYCO does not expose its own {}, so these are only the driver's."


class IoQuery(Paged):
    pattern: str | None = Field(None, description="The device, in the user's words, or a name pattern with *")
    room: str | None = Field(None, description="Only if the user names one")
    kind: str | None = Field(None, description="Type of device")
    value: str | None = Field(None, description="Optional filter: on, off, or a comparison with > or <")


class VarsQuery(Paged):
    pattern: str = "*"


class UiQuery(Paged):
    project: str
    pattern: str = "*"
    session: str | None = None


class StateTools:
    def __init__(self, table: Table, finder: Finder, reporter: Reporter, show: Presenter) -> None:
        self._table, self._finder, self._reporter, self._show = table, finder, reporter, show

    @tool
    async def io_query(self, query: IoQuery, caller: Caller) -> str:
        """Read or count any device or sensor as it is now: lights, doors, locks, temperature, pressure, power."""
        return await self._report(await self._find(query, caller), query)

    @tool
    async def devices_query(self, query: IoQuery, caller: Caller) -> str:
        """Get the current state of a device: on or off, open or closed, locked, its level or setpoint."""
        points = [point for point in await self._find(query, caller) if point.device.kind or point.device.label]
        if not points:
            devices = await self._finder.directory.current()
            raise not_found("none of the matching datapoints is in the catalog of devices.", devices)
        return await self._report(points, query)

    @tool
    async def vars_query(self, query: VarsQuery, caller: Caller) -> str:
        """For developers: list $variables of the automation rules."""
        return await self._listing("variables", "$", query.pattern.removeprefix("$"), query)

    @tool
    async def ui_query(self, query: UiQuery, caller: Caller) -> str:
        """For developers: widget attributes in a web project."""
        if query.session:
            raise ToolError(NO_UI_SESSIONS)
        # Those of the project `all` hold in every project.
        projects = dict.fromkeys([query.project.strip().lower(), "all"])
        listings = [await self._listing(f"attributes in {p}", f"ui.{p}.", query.pattern, query) for p in projects]
        return "\n".join(listings)

    async def _find(self, query: IoQuery, caller: Caller) -> list[Point]:
        return await self._finder.find(
            query.pattern, query.kind, query.room, narrow=False, for_occupant=caller.is_occupant
        )

    async def _report(self, points: list[Point], query: IoQuery) -> str:
        test = ValueTest(query.value) if query.value and query.value.lower() not in ("*", "any", "all") else None
        size = len(points) + sum(len(point.value or "") for point in points) // _CHARACTERS_A_POINT
        return await on_thread_if_many(size, self._reporter.report, points, query, test)

    async def _listing(self, what: str, prefix: str, text: str, paging: Paged) -> str:
        text = text.strip().lower()
        pattern, values = Pattern(prefix + (text if "*" in text else f"*{text}*")), self._table.copy()
        names = await asyncio.to_thread(lambda: sorted(pattern.among(values)))
        heading = f"{len(names)} {what}" + ("." if text == "*" else f" match {excerpt(text)}.")
        if self._table.hosts.expects_link:
            heading += " " + _NOT_EXPOSED.format(what)
        rows = (
            f"{name} | {self._show.cell(values[name], 2_000 if len(names) == 1 else 200)}"
            for name in names[paging.offset :]
        )
        return self._show.page(heading, rows, len(names), paging)
