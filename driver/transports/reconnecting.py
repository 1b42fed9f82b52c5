"""The driver.<name>.connection datapoints, and reconnecting."""

import asyncio
import logging
import os
import re
import socket
import ssl
from collections.abc import Awaitable, Callable

from datapoints import origins
from datapoints.table import Table
from driver.config.secrets import Secrets
from driver.tasks import wait_at_most
from state.outage import OutageLog

log = logging.getLogger(__name__)

FIRST_RETRY = 0.25
LONGEST_RETRY = 5
# Rules should start with the building's state at hand, but not wait long for it.
_FIRST_TRY_WAIT = 3
_UNTRIED = "not connected yet"
# In an outage, a new reason is news only if it names something to mend.
_SETTING = re.compile(r" (mqtt|hsyco|line)\.[a-z]")


class Down(Exception):
    """A connection failed. The message tells the installer why."""


def describe(error: Exception) -> str:
    """The cause of a failed connection, without the address that asyncio and OpenSSL add."""
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({(error.reason or 'cut off').lower().replace('_', ' ')})"
    if isinstance(error, socket.gaierror | UnicodeError):
        return "the name is not known"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    return "no answer" if isinstance(error, TimeoutError) else "the connection failed"


Connect = Callable[[Callable[[], None]], Awaitable[None]]


class Status:
    """Online while all its connections are."""

    def __init__(self, name: str, subject: str, table: Table, secrets: Secrets) -> None:
        self._prefix, self._subject = f"{origins.DRIVER}.{name}", subject
        self._table, self._secrets = table, secrets
        self._errors: dict[Connect, str] = {}
        self._outage = OutageLog(log)
        self._tried = asyncio.Event()

    async def first_try(self) -> None:
        await wait_at_most(_FIRST_TRY_WAIT, self._tried.wait())

    async def keep(self, connect: Connect) -> None:
        """Run `connect` again whenever it ends. It calls its argument once it is online, and fails with Down."""
        loop, delay = asyncio.get_running_loop(), FIRST_RETRY
        self._update(connect, _UNTRIED)
        while True:
            began = loop.time()
            try:
                await connect(lambda: self._update(connect, ""))
            except Down as error:
                self._update(connect, self._secrets.mask(str(error)))
            except Exception as error:
                reason = f"internal error ({type(error).__name__}); the driver's log has the details"
                self._outage.failed(f"{self._subject} is offline: {reason}", reason, error)
                self._update(connect, reason)
            delay = FIRST_RETRY if loop.time() - began > 3 * LONGEST_RETRY else min(2 * delay, LONGEST_RETRY)
            await asyncio.sleep(delay)

    def _update(self, connect: Connect, error: str) -> None:
        self._errors[connect] = error
        error = next(filter(None, self._errors.values()), "")
        if _UNTRIED not in self._errors.values():
            self._log(error)
            self._tried.set()
        connection = "offline" if error else "online"
        self._table.commit({f"{self._prefix}.error": error, f"{self._prefix}.connection": connection}, origins.DRIVER)

    def _log(self, error: str) -> None:
        if error:
            cause = error if _SETTING.search(error) else None
            if cause or not self._outage.is_down:
                self._outage.failed(f"{self._subject} is offline: {error}", cause)
        elif self._tried.is_set():
            self._outage.ended(f"{self._subject} is online")
        else:
            log.info("%s is online", self._subject)
