"""How long a call to a provider may take."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from providers.errors import Failure, ProviderError

LONGEST_STREAM = 3600.0


class Deadline:
    """It covers all the attempts and the waits between them. A stream that is still arriving puts it off."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._now = seconds, asyncio.get_running_loop().time
        self.end = self._now() + seconds
        self._last_end = max(self.end, self._now() + LONGEST_STREAM)
        self._missed = f"no answer in {seconds:g} s"
        self._timeout: asyncio.Timeout | None = None

    @asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout_at(self.end) as self._timeout:
                yield
        except TimeoutError:
            raise ProviderError(Failure.TIMEOUT, self._missed) from None
        finally:
            self._timeout = None

    def put_off(self) -> None:
        self.end = min(self._now() + self._seconds, self._last_end)
        is_endless = self.end == self._last_end
        self._missed = "the answer did not end" if is_endless else f"the answer stalled for {self._seconds:g} s"
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(self.end)
