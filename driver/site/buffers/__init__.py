"""The files that are open in the Code Editor. They live here, so that every page and tool has the same text."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from copy import copy
from pathlib import Path
from typing import NamedTuple

from datapoints.refusal import Refused, excerpt
from driver.changes import Signal
from driver.clock import Clock
from driver.site.buffers import keeping
from driver.site.buffers.buffer import Buffer
from driver.site.buffers.places import Place, Places, Unfit
from driver.site.buffers.saved import Saved, checked
from driver.site.files.reach import clean
from driver.site.files.sources import Sources, Unsaved
from driver.tasks import Tasks, wait_at_most
from state.disk import version_of
from state.outage import RETRY_PAUSE, Outage

MAX_OPEN = 30
KEEP_GAP = 2


class Mistake(NamedTuple):
    line: int
    kind: str
    text: str


Check = Callable[[str], Awaitable[Sequence[Mistake]]]


class Buffers:
    def __init__(self, sources: Sources, clock: Clock, check: Check) -> None:
        self.places, self.changed = Places(sources), Signal()
        self._home = sources.home
        self._clock, self._check = clock, check
        self._open: dict[str, Buffer] = {}
        self._disk, self._checking = asyncio.Lock(), asyncio.Lock()

    def __iter__(self) -> Iterator[Buffer]:
        return iter(list(self._open.values()))

    @asynccontextmanager
    async def kept_in(self, file: Path) -> AsyncIterator[None]:
        kept = await asyncio.to_thread(keeping.restore, file, self._home, self.places)
        self._open = {each.name: each for each in kept}
        stop, tasks, changed = asyncio.Event(), Tasks(), self.changed.next()
        outage = Outage(f"Code Editor's unsaved files in {file}")

        async def keep() -> None:
            nonlocal changed
            while not stop.is_set() or changed.is_set():
                await (wait_at_most(RETRY_PAUSE, changed.wait()) if outage.reason else changed.wait())
                await wait_at_most(KEEP_GAP, stop.wait())
                changed = self.changed.next()
                await asyncio.to_thread(keeping.store, file, self._home, list(map(copy, self)), outage)

        keeper = tasks.start(keep(), "keeping the Code Editor's files")
        try:
            yield
        finally:
            stop.set()
            if self._open or changed.is_set() or await asyncio.to_thread(file.exists):
                self.changed.fire()
                await asyncio.wait([keeper])
            await tasks.cancel_all()

    def named(self, name: str) -> Buffer:
        if buffer := self._open.get(name):
            return buffer
        raise Refused("unknown", f"{excerpt(name, 200)} is not open in the Code Editor")

    async def find(self, written: str) -> Buffer | None:
        """The open one that a path means, however it is spelt."""
        if buffer := self._open.get(clean(written)):
            return buffer
        for resolve in self.places.existing, self.places.new:
            with suppress(Refused):
                return self._at(await asyncio.to_thread(resolve, written))
        return None

    async def open(self, written: str) -> Buffer:
        if buffer := await self.find(written):
            return buffer
        place = await asyncio.to_thread(self.places.existing, written)
        if not (saved := await asyncio.to_thread(self.places.read, place)):
            raise Refused("unknown", f"there is no {excerpt(written, 200)}")
        return self._at(place) or self._add(place, saved)

    async def create(self, written: str) -> Buffer:
        place = await asyncio.to_thread(self.places.new, written)
        if self._at(place):
            raise Refused("busy", f"{excerpt(place.name, 200)} is open already")
        return self._add(place, None)

    def edit(self, buffer: Buffer, revision: str, lines: Sequence[str], *, called: str = "") -> None:
        """A page says what the new revision is `called`. Any other edit is a tool's."""
        self.require(buffer, revision)
        new = checked(lines)
        if not called:
            buffer.mark_assisted(new)
        buffer.change(new, self._now(), called)
        self.changed.fire()

    def require(self, buffer: Buffer, revision: str) -> None:
        if self.named(buffer.name) is not buffer or buffer.revision != revision:
            raise Refused("busy", f"{excerpt(buffer.name, 200)} has changed meanwhile")

    def close(self, buffer: Buffer, discarding: str = "") -> None:
        """Unsaved work goes only if `discarding` is its revision."""
        if buffer.is_unsaved and buffer.revision != discarding:
            raise Refused("busy", f"{excerpt(buffer.name, 200)} has unsaved changes, so it stays open")
        if self._open.get(buffer.name) is buffer:
            del self._open[buffer.name]
            self.changed.fire()

    async def save(self, buffer: Buffer, revision: str, *, overwrite: bool) -> None:
        async with self._disk:
            self.require(buffer, revision)
            lines = buffer.lines
            try:
                found = await asyncio.to_thread(self.places.read, buffer.place)
                is_changed = found is not None and found != buffer.saved
            except Unfit:
                found, is_changed = None, True
            if is_changed and not overwrite:
                buffer.on_disk = "changed"
                self.changed.fire()
                raise Refused("busy", f"{buffer.name} has changed on disk, so it was not saved")
            saved = await asyncio.to_thread((found or buffer.saved or Saved.of(b"")).having, lines)
            await asyncio.to_thread(self.places.write, buffer.place, saved.data)
            # What was typed or edited meanwhile stays, unsaved.
            buffer.saved, buffer.on_disk, buffer.seen = saved, "same", ()
            if buffer.lines is lines:
                buffer.assisted = ()
            self.changed.fire()

    async def revert(self, buffer: Buffer, revision: str) -> None:
        async with self._disk:
            if not (found := await asyncio.to_thread(self.places.read, buffer.place)):
                raise Refused("unknown", f"{buffer.name} is not on disk")
            self.require(buffer, revision)
            buffer.follow(found, self._now())
            self.changed.fire()

    async def look_at_disk(self) -> None:
        """One without edits follows its file, and the others are told that it changed."""
        async with self._disk:
            buffers = list(self)
            versions = await asyncio.to_thread(lambda: [version_of(buffer.place.path) for buffer in buffers])
            for buffer, version in zip(buffers, versions, strict=True):
                if version != buffer.seen or (buffer.on_disk == "changed" and not buffer.is_edited):
                    before = buffer.on_disk, buffer.saved
                    buffer.seen = version
                    await self._compare(buffer)
                    if before != (buffer.on_disk, buffer.saved):
                        self.changed.fire()

    def unsaved(self) -> dict[Path, Unsaved]:
        """The source files, by their real paths."""
        sources = (buffer for buffer in self if buffer.place.runners and buffer.is_unsaved)
        return {each.place.real: Unsaved(each.place.path, each.text, each.changed) for each in sources}

    async def mistakes(self, place: Place, text: str) -> list[Mistake]:
        if place.language != "EVENTS":
            return []
        async with self._checking:
            found = await self._check(text)
        # HSYCO has keywords that aigen lacks.
        return [each for each in found if each.kind != "unsupported" or "aigen" in place.runners]

    async def _compare(self, buffer: Buffer) -> None:
        try:
            found = await asyncio.to_thread(self.places.read, buffer.place)
        except Unfit:
            buffer.on_disk = "changed"
            return
        except Refused:
            found = None
        if found is None:
            buffer.on_disk = "gone" if buffer.saved else "same"
        elif found == buffer.saved:
            buffer.on_disk = "same"
        elif not buffer.is_edited or found.lines == buffer.lines:
            buffer.follow(found, self._now())
        else:
            buffer.on_disk = "changed"

    def _at(self, place: Place) -> Buffer | None:
        return next((buffer for buffer in self if buffer.place.real == place.real), None)

    def _add(self, place: Place, saved: Saved | None) -> Buffer:
        if len(self._open) >= MAX_OPEN:
            raise Refused("limit", f"{MAX_OPEN} files are open in the Code Editor; close one first")
        if place.name in self._open:
            place = place._replace(name=str(place.path))
        buffer = self._open[place.name] = Buffer(place, saved, saved.lines if saved else ("",), self._now())
        self.changed.fire()
        return buffer

    def _now(self) -> float:
        return self._clock().timestamp()
