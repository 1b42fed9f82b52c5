"""Keeps a live source connected, and finds in its memory the frame of a moment."""

import asyncio
import logging
import math
import random
from collections.abc import Callable
from typing import Literal

from resolvers.cameras.gop import Gop, Moment, moments, nearest
from resolvers.cameras.memory import Memory
from resolvers.cameras.source import Feed, LoginRefused, Source, wait_at_most
from resolvers.errors import Unavailable

log = logging.getLogger(__name__)

LINGER = 10.0
MIN_ATTEMPT_INTERVAL = 1.0
_MAX_BACKOFF = 30.0
_LOGIN_BACKOFF = 30.0
_MAX_LOGIN_BACKOFF = 600.0
_SETTLED_AFTER = 10.0

State = Literal["online", "offline", "standby"]


class Live:
    def __init__(self, source: Source, memory: Memory, *, on_demand: bool) -> None:
        self.memory = memory
        self.state: State = "standby" if on_demand else "offline"
        self.error = ""
        self.on_state: Callable[[], None] = lambda: None
        self.on_gop: Callable[[Gop], None] = lambda _: None  # with each finished group, on any thread
        self._source, self._on_demand = source, on_demand
        self._loop = asyncio.get_running_loop()
        self._feed: Feed | None = None
        self._failures = self._waiters = 0
        self._next_attempt = -math.inf
        self._demand, self._news = asyncio.Event(), asyncio.Event()
        self._linger: asyncio.Timeout | None = None

    @property
    def why_no_frame(self) -> str:
        return self._feed.stall if self._feed else self.error

    def remembered(self, monotonic: float, shift: float) -> list[Moment]:
        """The frames in memory around that moment."""
        if self._feed:
            self._feed.catch_up()
        return moments(self.memory.around(monotonic), shift)

    async def moment(self, monotonic: float, freshness: float, shift: float) -> Moment:
        """The frame of that moment, or of at most `freshness` before it. If there is none, the next that comes."""
        failures = self._failures
        self._waiters += 1
        self._attend()
        try:
            while True:
                if self.state == "online":
                    known = self.remembered(monotonic, shift)
                    fresh = (moment for moment in known if moment.time >= monotonic + shift - freshness)
                    if moment := nearest(fresh, monotonic + shift, slack=freshness):
                        return moment
                is_resting = not self._feed and self._loop.time() < self._next_attempt
                if self._failures > failures or (self.error and is_resting):
                    raise Unavailable(self.error)
                self._demand.set()
                await self._news.wait()
        finally:
            self._waiters -= 1
            if not self._waiters:
                self._demand.clear()
            self._attend()

    async def run(self) -> None:
        backoff = 0.0
        while True:
            retry_at = math.inf if self._on_demand else self._loop.time() + backoff * random.uniform(0.8, 1)
            await asyncio.sleep(self._next_attempt - self._loop.time())
            await self._rest(retry_at)
            began = self._loop.time()
            error = await self._connect()
            self._next_attempt = began + MIN_ATTEMPT_INTERVAL
            if error is None:
                self._set("standby", "")
                continue
            if isinstance(error, LoginRefused):
                backoff = min(max(2 * backoff, _LOGIN_BACKOFF), _MAX_LOGIN_BACKOFF)
                self._next_attempt = self._loop.time() + backoff
            elif self.state == "online" and self._loop.time() - began > _SETTLED_AFTER:
                backoff = 0
            else:
                backoff = min(max(2 * backoff, MIN_ATTEMPT_INTERVAL / 2), _MAX_BACKOFF)
            self._failures += 1
            self._set("offline", str(error))

    async def _connect(self) -> Unavailable | None:
        """None if an on-demand connection was simply no longer needed."""
        self._feed = feed = Feed(self.memory, self._demand, self._on_frame, self.on_gop)
        try:
            async with asyncio.timeout(None) as self._linger:
                self._attend()
                await self._source.receive(feed)
        except TimeoutError:
            return None if self.state == "online" else Unavailable(feed.stall)
        except Unavailable as error:
            return error
        except Exception as error:
            log.exception("a camera's connection failed")
            return Unavailable(f"unexpected {type(error).__name__}")
        finally:
            self._feed = self._linger = None
            feed.end()
        return Unavailable("the camera ended the stream")

    def _attend(self) -> None:
        """Tell the connection whether anybody is waiting for it."""
        if self._feed:
            self._feed.is_watched = bool(self._waiters)
        if self._on_demand and self._linger and not self._linger.expired():
            self._linger.reschedule(None if self._waiters else self._loop.time() + LINGER)

    async def _rest(self, end: float) -> None:
        """Somebody who wants a frame cuts it short: the camera may have just woken."""
        while not self._demand.is_set() and (left := end - self._loop.time()) > 0:
            await wait_at_most(self._demand, min(left, 1 if self.memory.gops else 3600))
            self.memory.expire()

    def _on_frame(self) -> None:
        if self.state != "online" and self._feed and self._feed.is_ready:
            self._set("online", "")
        else:
            self._wake()

    def _set(self, state: State, error: str) -> None:
        self.state, self.error = state, error
        self._wake()
        self.on_state()

    def _wake(self) -> None:
        news, self._news = self._news, asyncio.Event()
        news.set()
