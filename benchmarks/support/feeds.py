"""The ways in which values reach the driver's table, each with the same three steps."""

import asyncio
import json
import time
from contextlib import AsyncExitStack

from aiohttp import web
from paho.mqtt.client import CallbackAPIVersion, Client

from driver.clock import system_clock
from sim.hsyco.remote_api import PATH, RemoteApi
from sim.process import free_port
from tests.support.serial import Cable, hello
from tests.support.services import mosquitto


class LineFeed:
    name = "TCP"

    async def prepare(self, stack: AsyncExitStack, folder) -> list[str]:
        """Returns the driver's settings."""
        return []

    async def attach(self, driver) -> None:
        link = await driver.connect()
        await self._host(link.reader, link.writer)

    def send(self, values: dict[str, str]) -> None:
        self._writer.write("".join(f"STATE {name} = {value}\n" for name, value in values.items()).encode())

    async def _host(self, reader, writer) -> None:
        self._writer = writer
        writer.write(b"HOST k.*\n")
        self._discarding = asyncio.create_task(_discard(reader))


class SerialFeed(LineFeed):
    name = "Serial (pty)"

    async def prepare(self, stack, folder):
        self.port = await (cable := Cable(folder / "tty")).plug()
        stack.push_async_callback(cable.unplug)
        return [f"line.serial = {cable.path}"]

    async def attach(self, driver):
        await hello(self.port)
        await self._host(self.port.reader, self.port.writer)


class HsycoFeed:
    name = "HSYCO mirror"

    async def prepare(self, stack, folder):
        self._api = RemoteApi({}, "benchmark-remote", system_clock, 10, 10)
        application = web.Application()
        application.router.add_get(PATH, self._api.handle)
        await (runner := web.AppRunner(application, access_log=None, shutdown_timeout=0.01)).setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", port := free_port()).start()
        return [f"hsyco.url = http://127.0.0.1:{port}", "hsyco.password = benchmark-remote"]

    async def attach(self, driver):
        pass

    def send(self, values):
        for name, value in values.items():
            self._api.report(name, value)


class MqttFeed:
    """Each message is a JSON object with one field."""

    name = "MQTT mirror"

    async def prepare(self, stack, folder):
        stack.enter_context(mosquitto(folder, port := free_port()))
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.connect("127.0.0.1", port)
        return [f"mqtt.url = mqtt://127.0.0.1:{port}", "mqtt.mirror.k.topic = devices/+"]

    async def attach(self, driver):
        pass

    def send(self, values):
        for name, value in values.items():
            _, device, field = name.split(".")
            self._client.publish(f"devices/{device}", json.dumps({field: value}))
        while self._client.want_write():
            time.sleep(0.001)
            self._client.loop_write()


async def _discard(reader) -> None:
    while await reader.read(2**16):
        pass


FEEDS = LineFeed, SerialFeed, HsycoFeed, MqttFeed
