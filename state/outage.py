"""The time in which a store cannot be written."""

import asyncio
import logging
from contextlib import suppress

from state.database import reason
from state.outage_log import OutageLog

log = logging.getLogger(__name__)

RETRY_PAUSE = 15


class Outage:
    """Made on the event loop. The store's own thread may then report to it."""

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
