"""The time in which a store cannot be written: logged once, and its end once."""

import logging

from state.database import reason

log = logging.getLogger(__name__)

RETRY_PAUSE = 15


class Outage:
    def __init__(self, subject: str) -> None:
        self.reason = ""  # empty while all is well
        self._subject = subject

    def begin(self, error: Exception) -> None:
        if not self.reason:
            log.error("the %s cannot be written: %s", self._subject, reason(error))
        self.reason = reason(error)

    def end(self) -> None:
        if self.reason:
            log.info("the %s can be written again", self._subject)
        self.reason = ""
