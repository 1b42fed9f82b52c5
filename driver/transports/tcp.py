"""The line protocol's TCP listener, and its sign-in."""

import asyncio
import hmac
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from datapoints import lines
from datapoints.refusal import Refused
from datapoints.table import Table
from driver.admission import crowding
from driver.config.load import Config
from driver.config.properties import ConfigError
from driver.config.values import Address
from driver.site.visitors import Visitors
from driver.tasks import Tasks
from driver.transports.line import LineSession, Pictures

log = logging.getLogger(__name__)

SIGN_IN_DEADLINE = 10
_MAX_SIGN_IN_BYTES = 4096
_FAREWELL_DEADLINE = 5
# A minute, where the kernel would take over two hours.
_KEEPALIVE = (
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 30),
    (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 5),
    (socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 6),
)


class LineListener:
    def __init__(self, config: Config, table: Table, pictures: Pictures, visitors: Visitors) -> None:
        self._config, self._table, self._pictures, self._visitors = config, table, pictures, visitors
        self._clients = Tasks()
        self._addresses: list[str] = []

    @asynccontextmanager
    async def listening(self, address: Address) -> AsyncIterator[None]:
        try:
            server = await asyncio.start_server(
                self._accept, *address, limit=self._config.limits.line_bytes, backlog=1024
            )
        except OSError as error:
            raise ConfigError(f"line.listen: {address.why_not_bound(error)}") from error
        log.info("line protocol on %s", address)
        try:
            yield
        finally:
            server.close()
            await self._clients.cancel_all()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = Address(*(writer.get_extra_info("peername") or ("", 0))[:2])
        if reason := crowding(peer.host, self._addresses, self._config.limits.connections):
            writer.write(lines.error_line("limit", reason))
            writer.close()
            return

        def leave(_: object) -> None:
            self._addresses.remove(peer.host)
            writer.close()

        self._addresses.append(peer.host)
        self._clients.start(self._serve(reader, writer, f"line client {peer}"), "line client").add_done_callback(leave)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, origin: str) -> None:
        try:
            # A client that lost power would otherwise keep its subscriptions and claims for good.
            for option in _KEEPALIVE:
                writer.get_extra_info("socket").setsockopt(*option)
            if await self._signs_in(reader):
                writer.write(lines.OK)
                with self._visitors.present(origin):
                    await LineSession(writer, origin, self._table, self._config, self._pictures).serve(reader)
            else:
                log.warning("%s did not give the password", origin)
                await _turn_away(reader, writer)
        except (OSError, asyncio.IncompleteReadError):
            log.debug("%s was cut off", origin)

    async def _signs_in(self, reader: asyncio.StreamReader) -> bool:
        try:
            async with asyncio.timeout(SIGN_IN_DEADLINE):
                keyword, rest = await _first_request(reader)
            password = self._config.line.password.get_secret_value()
            return keyword == "AUTH" and hmac.compare_digest(lines.parse_value(rest).encode(), password.encode())
        except (TimeoutError, Refused):
            return False


async def _first_request(reader: asyncio.StreamReader) -> tuple[str, str]:
    """A byte at a time, since the reader would let each stranger fill a whole line's worth of memory."""
    line = b""
    for _ in range(_MAX_SIGN_IN_BYTES):
        line += await reader.readexactly(1)
        if line.endswith(b"\n"):
            if (request := lines.split_line(line))[0]:
                return request
            line = b""
    return "", ""


async def _turn_away(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    writer.write(lines.error_line("auth", "expected AUTH and the line.password of aigen.ini"))
    writer.write_eof()
    # Closing with input unread would reset the connection, and the client might never see why.
    with suppress(TimeoutError):
        async with asyncio.timeout(_FAREWELL_DEADLINE):
            while await reader.read(2**16):
                pass
