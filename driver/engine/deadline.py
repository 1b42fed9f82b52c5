"""How long a call to a provider may take, and its retries within that."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from providers.errors import Failure, ProviderError

log = logging.getLogger(__name__)

LONGEST_STREAM = 3600.0
_FIRST_BACKOFF = 0.5

T = TypeVar("T")


class Deadline:
    """It covers all the attempts and the waits between them. A stream that is still arriving puts it off."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._now = seconds, asyncio.get_running_loop().time
        self._end = self._now() + seconds
        self._last_end = max(self._end, self._now() + LONGEST_STREAM)
        self._missed = f"no answer in {seconds:g} s"
        self._timeout: asyncio.Timeout | None = None

    async def keep(
        self,
        profile: str,
        attempt: Callable[[], Awaitable[T]],
        retries: int,
        may_repeat: Callable[[], bool] = lambda: True,
    ) -> T:
        """Makes the attempt, and again after a passing fault if there is time."""
        retried = 0
        while True:
            try:
                async with asyncio.timeout_at(self._end) as self._timeout:
                    return await attempt()
            except TimeoutError:
                raise ProviderError(Failure.TIMEOUT, self._missed) from None
            except ProviderError as error:
                wait = max(error.retry_after or 0, _FIRST_BACKOFF * 2**retried * random.uniform(0.75, 1.25))
                if not error.passing or retried == retries or not may_repeat() or self._now() + wait >= self._end:
                    raise
                log.debug("profile %s: %s; trying again in %.1f s", profile, error.failure.name, wait)
            finally:
                self._timeout = None
            await asyncio.sleep(wait)
            retried += 1

    def put_off(self) -> None:
        self._end = min(self._now() + self._seconds, self._last_end)
        is_endless = self._end == self._last_end
        self._missed = "the answer did not end" if is_endless else f"the answer stalled for {self._seconds:g} s"
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(self._end)
