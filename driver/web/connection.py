"""An HTTP connection with limits. Left to itself, uvicorn waits for a request for ever, and holds any length of it."""

import asyncio
import math
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from driver.admission import crowding

HEAD_DEADLINE = 20
# Beyond an upload's own.
BODY_DEADLINE = 15 * 60
MAX_HEAD_BYTES = 2**16
MOST_QUEUED = 16
# Moving a timer thrice for each request would cost more than looking now and then.
_CHECK_EVERY = 2
_NO_ROOM = (
    b"HTTP/1.1 503 Service Unavailable\r\ncontent-type: text/plain\r\ncontent-length: %d\r\nconnection: close\r\n\r\n%s"
)


class Connection(HttpToolsProtocol):
    """No deadline runs while the driver works on a whole request, nor on a WebSocket, which is pinged."""

    _head_bytes = 0  # or a trailer's
    _answering: RequestResponseCycle | None = None

    def __init__(self, most_each: int, **uvicorns: Any) -> None:
        super().__init__(**uvicorns)
        self._most_each = most_each

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """uvicorn's own limit lets idle connections and WebSockets pass."""
        connected = [peer[0] for other in self.connections if (peer := getattr(other, "client", None))]
        super().connection_made(transport)
        self._allow(HEAD_DEADLINE)
        self._close_if_late()
        if self.client and (reason := crowding(self.client[0], connected, self._most_each).encode()):
            self.connections.discard(self)
            transport.write(_NO_ROOM % (len(reason), reason))
            transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        # uvicorn tells only the newest request, and an earlier one would write to the closed connection.
        if self._answering and not self._answering.response_complete:
            self._answering.disconnected = True
            self._answering.message_event.set()
        super().connection_lost(exc)
        self._check.cancel()

    def handle_websocket_upgrade(self) -> None:
        self._check.cancel()
        super().handle_websocket_upgrade()

    def data_received(self, data: bytes | memoryview) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if len(self.pipeline) > MOST_QUEUED:
            self.transport.abort()
        elif self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._head_bytes = 0
        self._allow(BODY_DEADLINE)

    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        self._head_bytes = 0

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._allow(HEAD_DEADLINE if self.cycle and self.cycle.response_complete else math.inf)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete:  # the last that was asked for
            self._allow(HEAD_DEADLINE)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._answering = cycle
        super()._start_asgi_task(cycle, app)

    def _allow(self, seconds: float) -> None:
        self._due = self.loop.time() + seconds

    def _close_if_late(self) -> None:
        self._check = self.loop.call_later(_CHECK_EVERY, self._close_if_late)
        if self.loop.time() > self._due:
            self.transport.close()
