"""The Code Editor's routes and feed."""

import asyncio
from collections.abc import AsyncIterator

from pydantic import Field

from datapoints.refusal import Refused
from driver.site.buffers import Buffers
from driver.site.buffers.buffer import Buffer
from driver.site.buffers.saved import MAX_BYTES, TOO_LARGE, Lines, shared_ends
from driver.site.visitors import Person
from driver.tasks import wait_at_most
from driver.web.api import Call, Given, feed, parsed, read_body, route

DISK_GAP = 1.5
MOST_PROBLEMS = 200


class Named(Given):
    name: str = Field(max_length=4_096)


class Closing(Named):
    discarding: str = ""


class Revised(Named):
    revision: str


class Saving(Revised):
    overwrite: bool = False


class Typed(Revised):
    called: str = Field(pattern=r"^\w{8,32}$")
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    lines: list[str]


class CodeApi:
    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers

    @feed
    async def code(self, who: Person) -> AsyncIterator[object]:
        """Each text comes as the stretch of lines that differs from the item before, or in the first from nothing."""
        sent: dict[str, dict[str, Lines]] = {}
        await self._buffers.look_at_disk()
        while True:
            changed, before = self._buffers.changed.next(), sent
            sent = {buffer.name: _texts(buffer) for buffer in self._buffers}
            yield [_item(buffer, sent[buffer.name], before.get(buffer.name)) for buffer in self._buffers]
            while not changed.is_set():
                await wait_at_most(DISK_GAP, changed.wait())
                if sent:
                    await self._buffers.look_at_disk()

    @route("GET", "/code/files")
    async def files(self, call: Call) -> object:
        return await asyncio.to_thread(self._buffers.places.listing)

    @route("POST", "/code/open")
    async def open(self, call: Call, given: Named) -> object:
        return {"name": (await self._buffers.open(given.name)).name}

    @route("POST", "/code/create")
    async def create(self, call: Call, given: Named) -> object:
        return {"name": (await self._buffers.create(given.name)).name}

    @route("POST", "/code/edit")
    async def edit(self, call: Call) -> None:
        given = parsed(Typed, await read_body(call.request, 4 * MAX_BYTES, TOO_LARGE))
        buffer = self._buffers.named(given.name)
        self._buffers.require(buffer, given.revision)
        if not given.start <= given.end <= len(buffer.lines):
            raise Refused("invalid", "the file has no such lines")
        lines = [*buffer.lines[: given.start], *given.lines, *buffer.lines[given.end :]]
        self._buffers.edit(buffer, given.revision, lines, called=given.called)

    @route("POST", "/code/save")
    async def save(self, call: Call, given: Saving) -> None:
        await self._buffers.save(self._buffers.named(given.name), given.revision, overwrite=given.overwrite)

    @route("POST", "/code/revert")
    async def revert(self, call: Call, given: Revised) -> None:
        await self._buffers.revert(self._buffers.named(given.name), given.revision)

    @route("POST", "/code/close")
    async def close(self, call: Call, given: Closing) -> None:
        self._buffers.close(self._buffers.named(given.name), given.discarding)

    @route("GET", "/code/problems")
    async def problems(self, call: Call, given: Named) -> object:
        buffer = self._buffers.named(given.name)
        revision, found = buffer.revision, await self._buffers.mistakes(buffer.place, buffer.text)
        problems = [{"line": each.line, "text": each.text[:600]} for each in found[:MOST_PROBLEMS]]
        return {"revision": revision, "count": len(found), "problems": problems}


def _texts(buffer: Buffer) -> dict[str, Lines]:
    return {"lines": buffer.lines, "saved": buffer.saved.lines if buffer.saved else (), "assisted": buffer.assisted}


def _item(buffer: Buffer, texts: dict[str, Lines], before: dict[str, Lines] | None) -> dict[str, object]:
    return {
        "name": buffer.name,
        "language": buffer.place.language,
        "runners": buffer.place.runners,
        "form": buffer.saved.form() if buffer.saved else "UTF-8, LF",
        "revisions": buffer.revisions,
        "is_new": buffer.saved is None,
        "on_disk": buffer.on_disk,
        "is_whole": before is None,
        "texts": {
            name: _stretch(before[name] if before else (), lines)
            for name, lines in texts.items()
            if not before or before[name] is not lines
        },
    }


def _stretch(old: Lines, new: Lines) -> dict[str, object]:
    head, tail = shared_ends(old, new)
    return {"start": head, "end": len(old) - tail, "lines": new[head : len(new) - tail]}
