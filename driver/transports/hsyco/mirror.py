"""Keeps a copy of HSYCO's datapoints in the table."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from itertools import islice

from datapoints.names import parse_name, root_of
from datapoints.refusal import Refused, excerpt
from datapoints.table import Source, Table
from datapoints.values import from_json
from driver.config.hsyco import HsycoSettings
from driver.transports.hsyco.remote_api import EVERYTHING, RemoteApi, remote_api

log = logging.getLogger(__name__)

ORIGIN = "HSYCO"
# The API does not report deletions, so everything is read again this often.
FULL_READ_INTERVAL = 600
# The link publishes this under its ID before anything else.
LINK_MARKER = ".aigen.link"
_SHORTEST_IDLE_POLL = 0.2
_BATCH = 100


class HsycoMirror:
    def __init__(self, settings: HsycoSettings, table: Table) -> None:
        self._settings, self._table = settings, table
        self._names: set[str] = set()
        self._warned: set[str] = set()

    async def connect(self, online: Callable[[], None]) -> None:
        source = Source(ORIGIN)
        try:
            async with remote_api(self._settings) as api:
                # Nothing is removed yet: an HSYCO that has just started may not have all its I/O servers up.
                state = await api.poll(EVERYTHING)
                await self._take(state.io or {}, source, snapshot=True)
                online()
                while True:
                    await self._follow(api, state.timestamp, source)
                    state = await api.poll(EVERYTHING)
                    self._remove(self._names - await self._take(state.io or {}, source))
        finally:
            self._table.lose(source)

    async def _follow(self, api: RemoteApi, cursor: int, source: Source) -> None:
        """Until a full read is due, or HSYCO's clock has gone back."""
        loop = asyncio.get_running_loop()
        due = loop.time() + FULL_READ_INTERVAL
        while (began := loop.time()) < due:
            state = await api.poll(max(cursor, EVERYTHING))
            await self._take(state.io or {}, source)
            if state.timestamp <= cursor:
                await asyncio.sleep(began + _SHORTEST_IDLE_POLL - loop.time())
            if state.timestamp < cursor:
                return
            cursor = state.timestamp

    async def _take(self, io: Mapping[str, object], source: Source, *, snapshot: bool = False) -> set[str]:
        for marker in io:
            if marker.endswith(LINK_MARKER) and marker == root_of(marker) + LINK_MARKER:
                self._table.exclude_link(root_of(marker).lower())
        taken: set[str] = set()
        entries = iter(io.items())
        while batch := list(islice(entries, _BATCH)):
            values = {name: from_json(value) for written, value in batch if (name := self._own_name(written))}
            try:
                self._table.report(values, source, snapshot=snapshot)
            except Refused as refusal:
                self._warn_once("limit", f"some of HSYCO's datapoints are left out: {refusal}")
            taken.update(values)
            self._names.update(values)
            await asyncio.sleep(0)
        return taken

    def _own_name(self, written: str) -> str | None:
        try:
            name = parse_name(written)
        except Refused as refusal:
            self._warn_once("name", f"some of HSYCO's datapoints are left out: {refusal}")
            return None
        if root_of(name) in self._table.hosts.link_ids:
            return None
        if self._table.is_drivers(name):
            self._warn_once(root_of(name), f"HSYCO's {excerpt(name)} is left out, since the driver has such names")
            return None
        return name

    def _remove(self, names: set[str]) -> None:
        self._names -= names
        mirrored = (name for name in names if (source := self._table.source_of(name)) and source.origin == ORIGIN)
        self._table.remove(mirrored, ORIGIN)

    def _warn_once(self, kind: str, message: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            log.warning("%s", message)
