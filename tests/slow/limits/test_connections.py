import asyncio
import ssl
from contextlib import closing, suppress

import pytest

from sim.certificate import self_signed
from tests.support.capped import cookie_of, passes
from tests.support.site import PASSWORD

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

UPGRADE = (
    "GET /api/manager/live HTTP/1.1\r\nhost: localhost\r\ncookie: {}\r\nconnection: upgrade\r\nupgrade: websocket\r\n"
    "sec-websocket-version: 13\r\nsec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


@passes("limits.connections", "Listeners: Connections")
@pytest.mark.parametrize("listener", ["line", "http"])
async def test_one_address_cannot_take_every_connection(capped, web, site, many_files, listener):
    await capped.begin()
    port, greeting, welcome = {
        "line": (site.port, f"AUTH {PASSWORD}\n", "OK"),
        "http": (web.port, UPGRADE.format(cookie_of(await web.manager())), "HTTP/1.1 101"),
    }[listener]
    writers = []

    async def connect(machine):
        """All of 127.* is this machine."""
        reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=(f"127.0.0.{machine}", 0))
        writers.append(writer)
        return reader, writer

    async def admitted(machine):
        reader, writer = await connect(machine)
        writer.write(greeting.encode())
        with suppress(ConnectionError):
            return (await reader.readline()).decode().startswith(welcome)

    async def refusal(machine):
        return (await (await connect(machine))[0].read()).decode()

    try:
        assert all([await admitted(2) for _ in range(500)])
        for _ in range(100):
            assert "127.0.0.2 has 500 connections already (limits.connections)" in await refusal(2)
        others = [await admitted(3 + number % 4) for number in range(1_501)]
        assert all(others[:1_499]) and not others[-1]
        assert "2000 clients are connected already" in await refusal(7)
        writers[0].close()
        while not await admitted(2):
            await asyncio.sleep(0.01)
        await capped.is_well(grown_mb=200)
    finally:
        for writer in writers:
            writer.close()


@passes("Listeners: Connections")
async def test_nor_with_tls_handshakes_that_never_end(capped, web, tmp_path):
    certificate, key = self_signed(tmp_path)
    await capped.begin(f"limits.connections = 20\nhttp.tls.certificate = {certificate}\nhttp.tls.key = {key}")
    trust = ssl.create_default_context(cafile=certificate)

    async def health(machine):
        reader, writer = await asyncio.open_connection("127.0.0.1", web.port, ssl=trust, local_addr=(machine, 0))
        writer.write(b"GET /healthz HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n")
        with closing(writer):
            return await reader.readline()

    silent = [await asyncio.open_connection("127.0.0.1", web.port, local_addr=("127.0.0.2", 0)) for _ in range(100)]
    try:
        assert {await reader.read() for reader, _ in silent[20:]} == {b""}
        assert not any(reader.at_eof() for reader, _ in silent[:20])
        assert b" 200 " in await health("127.0.0.3")
        assert {await reader.read() for reader, _ in silent[:20]} == {b""}  # at their deadline
        assert b" 200 " in await health("127.0.0.2")
        await capped.is_well(grown_mb=40)
    finally:
        for _, writer in silent:
            writer.close()
