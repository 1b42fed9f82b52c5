"""The line protocol on a serial port."""

import asyncio
import errno
import re
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

# Not pyserial-asyncio, which spins on a port that is full.
import serialx

from datapoints.table import Table
from driver.config.load import Config
from driver.tasks import wait_at_most
from driver.transports.line import LineSession, Pictures
from driver.transports.reconnecting import Down, describe

# 23 s of the default speed.
MAX_BACKLOG = 256 * 1024
_CLOSE_DEADLINE = 2
# Plugging in, or a device that powers up, puts stray bytes ahead of a line.
_LEADING_NOISE = re.compile(rb"[^A-Za-z]*")
_OWN_OUTPUT = re.compile(rb"(OK|ERR|VALUE|GONE|HELLO|DO|PICTURE)\b")
_AUTH = re.compile(rb"AUTH\b", re.IGNORECASE)
_ADVICE = {
    errno.EACCES: "permission denied; add the driver's user to the port's group, usually dialout",
    errno.EBUSY: "another program is using it",
    errno.ENOENT: "there is no such device",
    errno.ENOTTY: "it is no serial port",
}


@asynccontextmanager
async def opened(config: Config) -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
    line, loop = config.line, asyncio.get_running_loop()
    protocol = asyncio.StreamReaderProtocol(reader := asyncio.StreamReader(config.limits.line_bytes))
    try:
        transport, _ = await serialx.create_serial_connection(
            loop, lambda: protocol, str(line.serial), baudrate=line.baud, rtscts=line.rtscts, exclusive=True
        )
    except (OSError, ValueError, serialx.SerialException) as error:
        raise Down(f"cannot open {line.serial}: {_ADVICE.get(getattr(error, 'errno', 0)) or describe(error)}") from None
    writer = asyncio.StreamWriter(transport, protocol, reader, loop)
    try:
        yield reader, writer
    finally:
        if not writer.is_closing():
            _abandon(writer)
        with suppress(OSError):
            await wait_at_most(_CLOSE_DEADLINE, writer.wait_closed())


def _abandon(writer: asyncio.StreamWriter) -> None:
    # Closing would wait half a minute for output that flow control holds back.
    with suppress(OSError):
        writer.get_extra_info("serial").reset_write_buffer()
    writer.transport.abort()


class _SerialSession(LineSession):
    max_backlog = MAX_BACKLOG
    overflowed = False

    async def _handle(self, line: bytes) -> None:
        line = _LEADING_NOISE.sub(b"", line, 1)
        if not _OWN_OUTPUT.match(line):
            # The port is trusted, but a client written for TCP signs in all the same.
            await super()._handle(b"PING" if _AUTH.match(line) else line)

    def _drop(self) -> None:
        self.overflowed = True
        _abandon(self._writer)


class SerialLine:
    def __init__(self, config: Config, table: Table, pictures: Pictures) -> None:
        self._config, self._table, self._pictures = config, table, pictures
        self._boot_id = secrets.token_hex(4)

    async def connect(self, online: Callable[[], None]) -> None:
        path = self._config.line.serial
        async with opened(self._config) as (reader, writer):
            session = _SerialSession(writer, f"serial port {path}", self._table, self._config, self._pictures)
            with suppress(OSError):
                # The first line ending closes whatever was cut off before.
                writer.write(f"\nHELLO {self._boot_id}\n".encode())
                online()
                await session.serve(reader)
        if session.overflowed:
            raise Down(f"{path} is too slow for what was subscribed to; the subscriptions were dropped")
        raise Down(f"{path} has gone; is the adapter unplugged?")
