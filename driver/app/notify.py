"""Tells systemd how the driver is, as sd_notify(3) does. Without systemd it does nothing."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from driver.tasks import Tasks

_VARIABLES = ("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID")
_SECOND = 1_000_000
# For a start that is slow, as on a small machine after a power cut. Imports keep the event loop from turning.
_START_ALLOWANCE = 300 * _SECOND
_LONGEST_GAP = 10 * _SECOND


class Notifier:
    def __init__(self) -> None:
        # Taken out of the environment, so that no child process has them.
        self.variables = {name: os.environ.pop(name) for name in _VARIABLES if name in os.environ}
        is_watched = self.variables.get("WATCHDOG_PID") in (None, str(os.getpid()))
        self._watchdog = int(self.variables.get("WATCHDOG_USEC", 0)) if is_watched else 0
        self._is_starting = True
        # One for good, so that running out of descriptors is not taken for a hang.
        self._socket = None
        if self.variables.get("NOTIFY_SOCKET"):
            self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
            self._socket.setblocking(False)

    @asynccontextmanager
    async def beating(self) -> AsyncIterator[None]:
        """The beats come from the event loop and depend on nothing else, so no outage causes a restart."""
        async with Tasks() as tasks:
            if self._socket:
                self._send(STATUS="starting")
                tasks.start(self._beat(), "the watchdog")
            yield

    def ready(self) -> None:
        self._is_starting = False
        self._send(READY=1, STATUS="running", **self._allowing(self._watchdog))

    def stopping(self) -> None:
        self._send(STOPPING=1, STATUS="stopping")

    def restarting(self) -> None:
        """Not STOPPING, after which systemd would wait for an exit, and then kill."""
        self._send(STATUS="restarting", **self._allowing(max(self._watchdog, _START_ALLOWANCE)))

    def failed(self, reason: str) -> None:
        self._send(STATUS=" ".join(reason.split()))

    def _allowing(self, microseconds: int) -> dict[str, int]:
        return {"WATCHDOG_USEC": microseconds} if self._watchdog else {}

    async def _beat(self) -> None:
        while True:
            # READY again, as a message is lost when systemd's queue is full.
            self._send(WATCHDOG=1, **{"EXTEND_TIMEOUT_USEC": _START_ALLOWANCE} if self._is_starting else {"READY": 1})
            await asyncio.sleep(min(self._watchdog / 4 or _LONGEST_GAP, _LONGEST_GAP) / _SECOND)

    def _send(self, **fields: object) -> None:
        if self._socket:
            address = self.variables["NOTIFY_SOCKET"]
            message = "\n".join(f"{name}={value}" for name, value in fields.items()).encode(errors="replace")
            with suppress(OSError):
                self._socket.sendto(message, "\0" + address[1:] if address[0] == "@" else address)
