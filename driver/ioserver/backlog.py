"""What waits while a session or task is busy, under its I/O server's policy."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from datapoints.refusal import Refused
from driver.config.settings import IOServerSettings

T = TypeVar("T")


class Backlog(Generic[T]):
    def __init__(self, settings: IOServerSettings, subject: str, on_dropped: Callable[[T, Refused], None]) -> None:
        """`on_dropped` hears of one that was taken, and will not run after all."""
        self._settings, self._subject, self._on_dropped = settings, subject, on_dropped
        self._waiting: dict[object, tuple[T, asyncio.TimerHandle]] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    def require_room(self, *, may_wait: bool = False) -> None:
        """With `may_wait`, `ignore` is taken for `queue`."""
        if self._settings.busy == "ignore" and not may_wait:
            raise Refused("busy", f"{self._subject} is still answering its last message")
        if self._settings.busy != "latest" and len(self) >= self._settings.busy_size:
            raise Refused("busy", f"{len(self)} messages wait for {self._subject} already (busy.size)")

    def add(self, item: T, *, may_wait: bool = False) -> None:
        """Raises Refused."""
        self.require_room(may_wait=may_wait)
        replaced, key, seconds = list(self._waiting), object(), self._settings.busy_seconds
        expired = f"it waited {seconds:g} s for {self._subject}, and was dropped (busy.expiry)"
        self._waiting[key] = item, asyncio.get_running_loop().call_later(seconds, self._drop, key, expired)
        for earlier in replaced if self._settings.busy == "latest" else ():
            self._drop(earlier, f"a later message for {self._subject} took its place")

    def take(self) -> T | None:
        """The oldest."""
        return self._remove(next(iter(self._waiting))) if self._waiting else None

    def take_all(self) -> list[T]:
        return [self._remove(key) for key in list(self._waiting)]

    def drop(self, item: T, refusal: Refused) -> None:
        for key in [key for key, (other, _) in self._waiting.items() if other is item]:
            self._on_dropped(self._remove(key), refusal)

    def _drop(self, key: object, reason: str) -> None:
        self._on_dropped(self._remove(key), Refused("busy", reason))

    def _remove(self, key: object) -> T:
        item, expiry = self._waiting.pop(key)
        expiry.cancel()
        return item
