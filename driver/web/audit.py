"""The audit trail in the Manager."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

from pydantic import Field
from starlette.responses import Response

from datapoints.refusal import Refused
from driver.clock import Clock
from driver.config.load import Config
from driver.engine.audit import Audit
from driver.engine.audit.search import LAST_ID, Search
from driver.site.visitors import Person
from driver.tools.threads import IsLate, until_deadline
from driver.web.api import Call, Given, feed, route, served_type
from state.audit.reader import Json, Reader, Totals

T = TypeVar("T")

_READERS = 2
_GAP = 1
_GONE = "there is no such record; it may have passed audit.days or audit.max_mb"


class Wanted(Search, Given):
    pass


class Page(Wanted):
    before: int | None = Field(None, gt=0, lt=LAST_ID)
    count: int = Field(50, ge=1, le=200)


class OneRecord(Given):
    id: int = Field(gt=0, lt=LAST_ID)


class OnePicture(OneRecord):
    path: str = Field(pattern=r"^(frames|attachments)\.[0-9]{1,3}$")


class AuditApi:
    def __init__(self, config: Config, audit: Audit, clock: Clock) -> None:
        self._config, self._audit, self._keeper, self._clock = config, audit, audit.keeper, clock
        self._readers = asyncio.Semaphore(_READERS)
        self._sums: dict[object, Totals] = {}

    @feed
    async def audit(self, who: Person) -> AsyncIterator[object]:
        """An item whenever there may be new records."""
        async for _ in self._keeper.changed.changes(_GAP):
            yield self._config.audit.model_dump() | {"failure": self._keeper.batches.failure, "lost": self._keeper.lost}

    @route("GET", "/audit/records")
    async def records(self, call: Call, given: Page) -> object:
        wanted = given.filter(self._clock(), self._config.zone)
        rest = wanted._replace(until=min(given.before, wanted.until or LAST_ID)) if given.before else wanted
        found, problems = await self._read(lambda reader: (reader.page(rest, given.count + 1), reader.problems(wanted)))
        records = [self._as_of_now(_in_brief(record)) for record in found[: given.count]]
        return {"records": records, "more": len(found) > given.count, "problems": problems}

    @route("GET", "/audit/totals")
    async def totals(self, call: Call, given: Wanted) -> object:
        wanted = given.filter(self._clock(), self._config.zone)
        return (await self._read(lambda reader: reader.totals(wanted, self._sums)))._asdict()

    @route("GET", "/audit/record")
    async def record(self, call: Call, given: OneRecord) -> object:
        if not (record := await self._read(lambda reader: reader.one(given.id))):
            raise Refused("unknown", _GONE)
        return self._as_of_now(record)

    @route("GET", "/audit/picture")
    async def picture(self, call: Call, given: OnePicture) -> Response:
        record, data = await self._read(lambda reader: (reader.one(given.id), reader.picture(given.id, given.path)))
        if not record or not data:
            raise Refused("unknown", "there is no such picture")
        items, index = given.path.split(".")
        return Response(data, media_type=served_type(record[items][int(index)].get("type", "image/jpeg")))

    async def _read(self, work: Callable[[Reader], T]) -> T:
        def read(is_late: IsLate) -> tuple[T, Reader]:
            return work(reader := Reader(self._keeper.files, self._config.zone, is_late)), reader

        await self._keeper.caught_up()
        try:
            async with self._readers:
                result, reader = await until_deadline(self._config, read)
        except TimeoutError:
            raise Refused("limit", "the search takes too long; choose a shorter period") from None
        await self._keeper.set_aside_damaged(reader)
        return result

    def _as_of_now(self, record: Json) -> Json:
        is_running = record["status"] == "unfinished" and record["id"] in self._audit.running
        return record | {"status": "running"} if is_running else record


def _in_brief(record: Json) -> Json:
    return record | {"writes": record["writes"][:3], "tools": [], "requests": []}
