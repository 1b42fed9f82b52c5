"""How the driver, its machine and its connections are doing, and who is signed in."""

import asyncio
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from datapoints.table import Table
from driver.config.load import Config
from driver.site.visitors import Visitors
from driver.tools.live.finder import Finder, Point
from driver.tools.live.readings import tallies
from driver.tools.live.report import Reporter
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import Arguments, Paged, ToolError, tool

_CONNECTIONS = {"hsyco": "HSYCO's Remote API", "mqtt": "MQTT", "serial": "The serial port"}
# Of HSYCO's SYSTEM I/O server, under whatever ID it was given.
_SYSTEM_MARK = ".disk.free.percent"
_SYSTEM_VALUES = ("cpu.usage", "disk.free.percent", "start.time")
_MOST_NAMED = 20


class StatusTools:
    def __init__(
        self, config: Config, table: Table, finder: Finder, reporter: Reporter, visitors: Visitors, show: Presenter
    ) -> None:
        self._config, self._table, self._finder, self._reporter = config, table, finder, reporter
        self._visitors, self._show, self._started = visitors, show, show.now()

    @tool
    async def status_summary(self, _: Arguments, caller: Caller) -> str:
        """Get an overview of the building, and the health of the server and its connections."""
        try:
            points = await self._finder.find()
            building = await asyncio.to_thread(self._building, points)
        except ToolError as error:
            building = [str(error)[0].upper() + str(error)[1:]]
        running = f"aigen {await asyncio.to_thread(version, 'aigen')} has run since {self._show.time(self._started)}."
        connections = self._connections(with_reasons=not caller.is_occupant)
        return "\n".join([*building, *connections, running, await asyncio.to_thread(self._machine)])

    @tool
    async def sessions_list(self, paging: Paged, caller: Caller) -> str:
        """List the clients that are signed in to this server."""
        rows = [f"{who} | since {self._show.time(since)}" for who, since in self._visitors.since.items()]
        heading = f"{len(rows)} signed in to the driver. HSYCO does not expose its own users' sessions."
        return self._show.page(heading, rows[paging.offset :], len(rows), paging)

    def _building(self, points: list[Point]) -> list[str]:
        devices = [point for point in points if point.device.kind]
        lines = [f"{len(points)} datapoints.", *tallies(devices, self._show), *self._reporter.doubts(points)]
        if self._config.hsyco.url:
            values = {point.device.name: point.value for point in points}
            server = next((name.removesuffix(_SYSTEM_MARK) for name in values if name.endswith(_SYSTEM_MARK)), None)
            facts = [f"{key} {self._show.cell(v)}" for key in _SYSTEM_VALUES if (v := values.get(f"{server}.{key}"))]
            lines.append(f"HSYCO's machine: {', '.join(facts) or 'not exposed, as it has no SYSTEM I/O server'}.")
        return lines

    def _connections(self, *, with_reasons: bool) -> Iterator[str]:
        get = self._table.get
        for key, subject in _CONNECTIONS.items():
            if state := get(f"driver.{key}.connection"):
                reason = get(f"driver.{key}.error") if with_reasons else None
                yield f"{subject} is {state}{f': {reason}' if reason else ''}."
        if link := get("driver.hsyco.link"):
            yield f"The HSYCO link, which carries commands, is {link}."
        cameras = {camera.name: get(f"camera.{camera.name.lower()}.connection") for camera in self._config.cameras}
        servers = {server.name: get(f"{server.name}.connection") for server in self._config.ioservers}
        for what, states in ("cameras", cameras), ("AI I/O servers", servers if with_reasons else {}):
            if states:
                down = [name for name, state in states.items() if state == "offline"]
                names = f": {', '.join(down[:_MOST_NAMED])}" if down else ""
                yield f"{len(down)} of {len(states)} {what} are offline{names}."
        if with_reasons and (count := get("driver.rules.count")):
            yield f"{count} rules are loaded, with {get('driver.rules.errors')} problems."

    def _machine(self) -> str:
        facts = [f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"]
        with suppress(OSError, KeyError):
            memory = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
            facts.append(f"{int(memory['MemAvailable:']) >> 10} of {int(memory['MemTotal:']) >> 10} MB of memory free")
        with suppress(OSError):
            disk = shutil.disk_usage(self._config.home)
            facts.append(f"{disk.free / 2**30:.1f} of {disk.total / 2**30:.0f} GB of disk free")
        return f"Its machine: {', '.join(facts)}."
