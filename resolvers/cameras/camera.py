"""A camera as prompts see it: live source, memory and recordings, behind one deadline."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

from resolvers.cameras.archive import Archive
from resolvers.cameras.darkroom import Darkroom
from resolvers.cameras.gop import Moment, nearest
from resolvers.cameras.live import Live
from resolvers.cameras.motion import Detector, Motion, from_file_times
from resolvers.cameras.selection import most_different
from resolvers.cameras.view import View
from resolvers.errors import Unavailable
from resolvers.frames import Frame

SAMPLES = 40
_SAMPLED_EVENTS = 20
_MAX_EVENT_FILES = 2_000
# So close a frame in memory spares a look at the recordings.
_CLOSE_ENOUGH = 0.5
# The rest of the deadline is for the recordings.
_LIVE_SHARE = 0.8


@dataclass(slots=True)
class Health:
    """Shared by a camera, its regions, and whoever logs its outages."""

    is_down: bool = False
    # After each request for a live frame, with why it got none: a camera can be connected, and of no use.
    on_request: Callable[[str], None] = lambda _: None


@dataclass(slots=True)
class Camera:
    """A region is the same camera under another name and view."""

    name: str
    view: View
    live: Live | None
    archive: Archive | None
    darkroom: Darkroom
    now: Callable[[], float]
    timeout: float
    freshness: float
    detector: Detector | None = None
    archive_holds_events: bool = False
    health: Health = field(default_factory=Health)
    _last_damage: float = field(default=-math.inf, init=False)
    _last_live: tuple[Moment, bytes] | None = field(default=None, init=False)

    @property
    def is_down(self) -> bool:
        return self.health.is_down

    async def latest(self, now: datetime) -> Frame:
        began, failure = time.monotonic(), ""
        if self.live:
            try:
                async with asyncio.timeout(self.timeout * (_LIVE_SHARE if self.archive else 1)):
                    frame = await self._live_frame(self.live, now.timestamp())
                self.health.on_request("")
                return frame
            except TimeoutError:
                failure = "the camera's pictures are damaged" if self._last_damage > began else self.live.why_no_frame
            except Unavailable as error:
                failure = str(error)
            self.health.on_request(failure)
        if self.archive is None:
            raise Unavailable(failure)
        try:
            async with _deadline(self.timeout, spent=time.monotonic() - began):
                frame = await self._developed(partial(self.archive.nearest, now.timestamp()))
        except Unavailable as error:
            raise Unavailable(f"{failure}; {error}" if failure else str(error)) from None
        return replace(frame, remark=failure and f"a recording stands in for the live frame: {failure}")

    async def recorded(self, instant: datetime) -> Frame:
        async with _deadline(self.timeout):
            return await self._developed(partial(self._nearest, instant.timestamp()))

    async def period(self, start: datetime, end: datetime, count: int) -> list[Frame]:
        async with _deadline(self.timeout * count):
            samples = await self._samples(start.timestamp(), min(end.timestamp(), self.now()))
            pictures = await self.darkroom.develop_many(samples, self.view)
            frames = [_frame(moment, jpeg) for moment, jpeg in zip(samples, pictures, strict=True) if jpeg]
            if not frames:
                raise Unavailable("nothing was recorded in that period")
            frames.sort(key=lambda frame: frame.time)
            return [frames[n] for n in await asyncio.to_thread(most_different, [f.jpeg for f in frames], count)]

    async def motions(self, start: float, end: float) -> list[Motion]:
        """Oldest first."""
        events = self.detector.between(start, end) if self.detector else []
        if self.archive and self.archive_holds_events:
            events += from_file_times(await self.archive.times(start, end, _MAX_EVENT_FILES))
        return sorted(events, key=lambda event: event.start)

    async def _live_frame(self, live: Live, asked: float) -> Frame:
        shift = self.now() - time.monotonic()
        while True:
            moment = await live.moment(asked - shift, self.freshness, shift)
            last, jpeg = self._last_live or (None, None)
            if last and abs((last := last._replace(shift=shift)).time - asked) <= self.freshness:
                moment = last
            else:
                jpeg = await self.darkroom.develop(moment, self.view)
            if jpeg:
                self._last_live = moment, jpeg
                return _frame(moment, jpeg, live=True)
            self._last_damage = time.monotonic()

    async def _developed(self, find: Callable[[], Awaitable[Moment]]) -> Frame:
        while True:
            moment = await find()
            if jpeg := await self.darkroom.develop(moment, self.view):
                return _frame(moment, jpeg)

    async def _nearest(self, instant: float, slack: float = 0) -> Moment:
        remembered = None
        if self.live:
            shift = self.now() - time.monotonic()
            remembered = nearest(self.live.remembered(instant - shift, shift), instant, slack)
        if remembered and (not self.archive or abs(remembered.time - instant) <= max(slack, _CLOSE_ENOUGH)):
            return remembered
        if not self.archive:
            raise Unavailable("the camera has no recordings, and nothing in memory")
        try:
            stored = await self.archive.nearest(instant, slack)
        except Unavailable:
            if remembered:
                return remembered
            raise
        return nearest([remembered, stored], instant, slack) or stored

    async def _samples(self, start: float, end: float) -> list[Moment]:
        """Frames spread over the period, and one from each motion event, which they might all miss."""
        step = max(0, end - start) / (SAMPLES - 1)
        samples = [(start + step * number, step / 2) for number in range(SAMPLES)]
        with suppress(Unavailable):
            for event in (await self.motions(start, end))[-_SAMPLED_EVENTS:]:
                samples.append(((event.start + (event.end or event.start + 2)) / 2, 0))
        found: dict[int, Moment] = {}
        for instant, slack in sorted(samples):
            moment = await self._nearest(instant, slack)
            if start - _CLOSE_ENOUGH <= moment.time <= end + _CLOSE_ENOUGH:
                if moment.position == 0:  # the rest of its group need not be held
                    moment = moment._replace(gop=replace(moment.gop, packets=moment.gop.packets[:1]))
                found.setdefault(round(moment.time * 100), moment)
        return list(found.values())


def _frame(moment: Moment, jpeg: bytes, *, live: bool = False) -> Frame:
    return Frame(jpeg, datetime.fromtimestamp(round(moment.time, 3), UTC), live)


@asynccontextmanager
async def _deadline(seconds: float, spent: float = 0) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds - spent):
            yield
    except TimeoutError:
        raise Unavailable(f"no frame within {seconds:g} s") from None
