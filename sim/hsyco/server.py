"""A stand-in for HSYCO, which serves a simulated building."""

import asyncio
from collections import deque
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from aiohttp import web

from datapoints.refusal import Refused
from driver.clock import Clock, system_clock
from driver.tasks import wait_at_most
from sim.building import Building
from sim.hsyco import files
from sim.hsyco.remote_api import PATH, RemoteApi
from sim.process import free_port

_HOST = "127.0.0.1"
_LOG_SECONDS = 0.2
_LOG_BACKLOG = 100_000


class SimHsyco:
    """Serves the Remote API on loopback, and keeps HSYCO's files in `root`. The building is entered separately.

    After a stop it starts again on the same port, with the same certificate, and knows only the building's datapoints.
    """

    fingerprint: str
    api: RemoteApi

    def __init__(
        self,
        building: Building,
        root: Path,
        password: str,
        port: int = 0,
        *,
        now: Clock = system_clock,
        poll_seconds: float = 10,
        refusal_seconds: float = 10,
    ) -> None:
        self.building, self.root, self.password, self.port = building, root, password, port or free_port()
        self.variables: dict[str, str] = {}
        self.ui: dict[tuple[str, str], str] = {}  # by object and attribute
        self._now = now
        self._waits = poll_seconds, refusal_seconds
        self._unwritten: deque[files.Entry] = deque(maxlen=_LOG_BACKLOG)
        self._running = AsyncExitStack()

    @property
    def url(self) -> str:
        return f"https://{_HOST}:{self.port}"

    async def start(self) -> None:
        tls, self.fingerprint = await asyncio.to_thread(files.keys, self.root)
        async with AsyncExitStack() as stack:
            self.api = RemoteApi(self.building.values, self.password, self._now, *self._waits)
            self._log(files.STARTED)
            stack.callback(self.building.listen(self._changed))
            await asyncio.to_thread(files.install, self.root, self.building, self.building.history())

            stopping = asyncio.Event()
            stack.push_async_callback(wait_at_most, 10, asyncio.create_task(self._write_log(stopping)))
            stack.callback(stopping.set)

            application = web.Application()
            application.router.add_get(PATH, self.api.handle)
            # Stopping cuts off waiting polls, as an outage would.
            runner = web.AppRunner(application, access_log=None, handler_cancellation=True, shutdown_timeout=0.001)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.TCPSite(runner, _HOST, self.port, ssl_context=tls).start()
            self._running = stack.pop_all()

    async def stop(self) -> None:
        await self._running.aclose()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    def report(self, name: str, value: str) -> None:
        """Shows a datapoint of another I/O server in the Remote API. It is not logged, since it may be an answer."""
        self.api.report(name, value)

    def io_set(self, name: str, value: str) -> None:
        """Commands the building. A refusal is logged and raised."""
        try:
            self.building.command(name, value)
        except Refused as refusal:
            self._log(f"+ {refusal}")
            raise

    def _changed(self, name: str, value: str) -> None:
        self.report(name, value)
        self._log(files.change(name, value))

    def _log(self, text: str) -> None:
        self._unwritten.append((self.building.time.astimezone(self.building.zone), text))

    async def _write_log(self, stopping: asyncio.Event) -> None:
        while self._unwritten or not stopping.is_set():
            await wait_at_most(_LOG_SECONDS, stopping.wait())
            if entries := list(self._unwritten):
                self._unwritten.clear()
                await asyncio.to_thread(files.append_log, self.root, entries)
