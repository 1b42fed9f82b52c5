"""What a client has been doing, as datapoints. Arguments and results never come here."""

import asyncio
from contextlib import ExitStack

from datapoints import origins
from datapoints.table import Table
from driver.config.mcp import McpClientSettings
from driver.site.visitors import Visitors

# HTTP has no connection to watch, so a client counts as present for this long after a request.
PRESENT_SECONDS = 15 * 60


class Activity:
    def __init__(self, client: McpClientSettings, table: Table, visitors: Visitors) -> None:
        self._client, self._prefix, self._table, self._visitors = client, client.prefix, table, visitors
        self._calls = self._failures = 0
        self._visit, self._last_seen = ExitStack(), 0.0
        self._leaving: asyncio.TimerHandle | None = None
        self.publish(active=0, address="", sessions=0, calls=0, failures=0, tool="", time="")

    def seen(self, address: str) -> None:
        loop = asyncio.get_running_loop()
        self._last_seen = loop.time()
        if not self._leaving or address != self._table.get(f"{self._prefix}.address"):
            self.close()
            self._visit.enter_context(self._visitors.present(f"MCP client {self._client.name} at {address}"))
            self._leaving = loop.call_later(PRESENT_SECONDS, self._leave_if_idle)
            self.publish(active=1, address=address)

    def called(self, tool: str, time: str, *, failed: bool) -> None:
        self._calls, self._failures = self._calls + 1, self._failures + failed
        self.publish(tool=tool, time=time, failures=self._failures, calls=self._calls)

    def publish(self, **values: object) -> None:
        self._table.commit({f"{self._prefix}.{name}": str(value) for name, value in values.items()}, origins.DRIVER)

    def close(self) -> None:
        if self._leaving:
            self._leaving.cancel()
        self._leaving = None
        self._visit.close()

    def _leave_if_idle(self) -> None:
        loop = asyncio.get_running_loop()
        if (left := self._last_seen + PRESENT_SECONDS - loop.time()) > 0:
            self._leaving = loop.call_later(left, self._leave_if_idle)
        else:
            self.close()
            self.publish(active=0)
