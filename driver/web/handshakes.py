"""Takes TLS connections. The event loop's own server would take any number that never finish their handshake."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

from driver.admission import crowding
from driver.tasks import Tasks
from driver.web.connection import HEAD_DEADLINE

_PAUSE = 0.1


async def accept_tls(
    listener: socket.socket, tls: ssl.SSLContext, protocol: Callable[[], asyncio.Protocol], most_each: int
) -> None:
    """Until it is cancelled."""
    loop, greeting = asyncio.get_running_loop(), list[str]()

    async def shake_hands(client: socket.socket, address: str) -> None:
        try:
            with suppress(OSError):
                await loop.connect_accepted_socket(protocol, client, ssl=tls, ssl_handshake_timeout=HEAD_DEADLINE)
        finally:
            greeting.remove(address)

    listener.setblocking(False)
    async with Tasks() as handshakes:
        while True:
            try:
                client, (address, *_) = await loop.sock_accept(listener)
            except OSError:  # no descriptor is free, or the client has gone
                await asyncio.sleep(_PAUSE)
                continue
            if crowding(address, greeting, most_each):
                client.close()
            else:
                greeting.append(address)
                handshakes.start(shake_hands(client, address), "TLS handshake")
            await asyncio.sleep(0)  # accepting need not wait, and a flood must not hold the loop
