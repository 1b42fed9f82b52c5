"""Keeps a page's objects up to date. A change costs only the objects that depend on it."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import closing
from datetime import datetime

from datapoints.names import Pattern
from datapoints.table import Change
from driver.site.projects.access import Access
from driver.site.projects.document import KEY, Element
from driver.site.projects.drawn import drawn_in
from driver.site.projects.looks import Bound, Looks, Readings
from driver.site.visitors import Person
from driver.tasks import wait_at_most
from driver.web.api import feed
from driver.web.project.address import Address
from providers.messages import Json

_GAP = 0.05
# The table does not announce that values have gone stale.
_LOOK_FOR_STALE = 1
_LOOK_AT_FILE = 5
_AT_A_TIME = 200


class _Page:
    def __init__(self, readings: Readings, looks: Looks) -> None:
        self._readings, self._table, self._looks = readings, readings.table, looks
        self._bound: dict[str, Bound] = {}
        self._by_datapoint: dict[str, list[str]] = defaultdict(list)
        self._by_id: dict[str, list[str]] = defaultdict(list)
        self._stale: dict[str, datetime | None] = {}
        self._told: dict[str, Json] = {}
        self._due: set[str] = set()
        self._patterns: list[Pattern] = []
        self.changed = asyncio.Event()
        for prefix in set(looks.prefixes):
            self._follow(prefix + "*")

    def add(self, element: Element) -> None:
        key, bound = element.get(KEY, ""), Bound(element, self._readings)
        self._bound[key] = bound
        self._due.add(key)
        for name in bound.datapoints:
            if name not in self._by_datapoint:
                self._follow(name)
            self._by_datapoint[name].append(key)
        for object_id in bound.object_ids:
            self._by_id[object_id].append(key)

    def look_for_stale(self) -> None:
        for name, keys in self._by_datapoint.items():
            if (since := self._table.stale_since(name)) != self._stale.get(name):
                self._stale[name] = since
                self._due.update(keys)

    async def news(self) -> dict[str, Json]:
        self.changed.clear()
        due, self._due, news = self._due, set(), {}
        for count, key in enumerate(due, 1):
            if (state := self._looks.state(self._bound[key])) != self._told.get(key, {}):
                news[key] = self._told[key] = state
            if count % _AT_A_TIME == 0:
                await asyncio.sleep(0)
        return news

    def close(self) -> None:
        for pattern in self._patterns:
            self._table.unsubscribe(pattern, self._hear)

    def _follow(self, text: str) -> None:
        self._patterns.append(pattern := Pattern(text))
        self._table.subscribe(pattern, self._hear)

    def _hear(self, change: Change) -> None:
        self._due.update(self._by_datapoint.get(change.name, ()))
        for prefix in self._looks.prefixes:
            if change.name.startswith(prefix):
                self._due.update(self._by_id.get(change.name.removeprefix(prefix).rpartition(".")[0], ()))
        if self._due:
            self.changed.set()


class ValuesApi:
    def __init__(self, readings: Readings, access: Access) -> None:
        self._readings, self._access = readings, access

    @feed
    async def project_values(self, who: Person, given: Address) -> AsyncIterator[object]:
        """{whole, objects: {key: state}} for the objects of a page. After the first, only those that have changed."""
        element = await given.element(self._access, who, "page")
        looks = Looks(self._readings, given.project, element.getroottree().getroot())
        with closing(_Page(self._readings, looks)) as page:
            for count, each in enumerate(list(drawn_in(element)), 1):
                page.add(each)
                if count % _AT_A_TIME == 0:
                    await asyncio.sleep(0)
            page.look_for_stale()
            yield {"whole": True, "objects": await page.news()}
            now = asyncio.get_running_loop().time
            looked = now()
            while True:
                await wait_at_most(_LOOK_FOR_STALE, page.changed.wait())
                if now() - looked >= _LOOK_AT_FILE:
                    # What is taken out of the project must not be read for as long as a socket stays open.
                    await given.element(self._access, who, "page")
                    looked = now()
                page.look_for_stale()
                if news := await page.news():
                    yield {"whole": False, "objects": news}
                await asyncio.sleep(_GAP)
