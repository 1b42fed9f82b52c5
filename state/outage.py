"""Logs an outage once and its end once, however often either is met."""

import asyncio
import logging
import math
from contextlib import suppress

from state.database import reason

log = logging.getLogger(__name__)

RETRY_PAUSE = 15
STEADY = 600
_MOST_IN_A_ROW = 3
_MAX_CAUSES = 10


class OutageLog:
    """Of outages that keep coming back, the third is the last to be logged, and its end only once it has lasted."""

    def __init__(self, log: logging.Logger) -> None:
        self.is_down, self._log = False, log
        self._causes: set[object] = set()  # logged since the last recovery was
        self._in_a_row, self._last_end = 0, -math.inf
        self._announcement: asyncio.TimerHandle | None = None

    def failed(self, message: str, cause: object = None, error: BaseException | None = None) -> None:
        """Another `cause` is news, even in the same outage."""
        if not self.is_down:
            self.is_down = True
            is_relapse = asyncio.get_running_loop().time() - self._last_end < STEADY
            self._in_a_row = self._in_a_row + 1 if is_relapse else 1
            if self._announcement:
                self._announcement.cancel()
            if self._in_a_row == _MOST_IN_A_ROW:
                message += f"; as this keeps happening, no more is logged until it has stopped for {STEADY // 60} min"
        if cause not in self._causes and len(self._causes) < _MAX_CAUSES:
            self._causes.add(cause)
            self._log.error("%s", message, exc_info=error)

    def ended(self, message: str) -> None:
        if not self.is_down:
            return
        loop = asyncio.get_running_loop()
        self.is_down, self._last_end = False, loop.time()
        if self._in_a_row < _MOST_IN_A_ROW:
            self._announce(message)
        else:
            message += f" (steady for {STEADY // 60} min, after {self._in_a_row} outages)"
            self._announcement = loop.call_later(STEADY, self._announce, message)

    def _announce(self, message: str) -> None:
        self._causes.clear()
        self._log.info("%s", message)


class Outage:
    """The time in which a store cannot be written. Made on the event loop; its own thread may then report to it."""

    def __init__(self, subject: str) -> None:
        self.reason = ""  # empty while all is well
        self._subject, self._loop, self._log = subject, asyncio.get_running_loop(), OutageLog(log)

    def begin(self, error: Exception) -> None:
        self._become(reason(error))

    def end(self) -> None:
        self._become("")

    def _become(self, why: str) -> None:
        before, self.reason = self.reason, why
        if why != before:
            with suppress(RuntimeError):  # a last write can outlive the loop
                self._loop.call_soon_threadsafe(self._tell, why)

    def _tell(self, why: str) -> None:
        if why:
            self._log.failed(f"the {self._subject} cannot be written: {why}")
        else:
            self._log.ended(f"the {self._subject} can be written again")
