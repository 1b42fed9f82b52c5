"""The real driver on the planted home, with a tap on every connection that it makes or takes."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.test_utils import TestServer
from paho.mqtt import client as paho

from driver.clock import system_clock
from sim.broker import embedded_broker
from sim.camera import SimCamera
from sim.hsyco.remote_api import PATH, RemoteApi
from sim.process import driver_process, free_port
from sim.provider import StandIn
from tests.slow.secrets import planted
from tests.slow.secrets.markers import Output
from tests.slow.secrets.planted import ALL_SECRETS, CAMERAS, PROFILES, SECRETS
from tests.support.client import Client
from tests.support.processes import children_of, off_the_loop
from tests.support.serial import Cable
from tests.support.taps import Tap
from tests.support.time import until
from tests.support.web import Web

# Who must get each secret.
RECIPIENTS = {
    **{f"{wire}.api_key": f"provider {wire}" for wire in planted.WIRES},
    "proxied.base_url": "provider proxied",
    "camera.stream.password": "camera stream",
    "camera.login.url": "camera login",
    "camera.query.url": "camera query",
    "hsyco.password": "HSYCO",
    "mqtt.password": "broker",
}


class Scene:
    def __init__(self, folder, stack):
        self.folder, self.home, self.root = folder, folder / "home", folder / "hsyco"
        self.output, self.taps, self.stack = Output(), {}, stack
        self.places = {"line": free_port(), "http": free_port(), "serial": folder / "serial"}

    async def surround(self):
        enter = self.stack.enter_async_context
        self.stand_in = await enter(StandIn())
        for name, wire in PROFILES.items():
            await self._put_tap(name, f"provider {name}", self.stand_in.base_url(wire))
        for name, key in zip(CAMERAS, ("camera.stream.password", "camera.login.url", None), strict=True):
            camera = SimCamera(size=(320, 180), fps=2, gop=2, login=key and ("admin", SECRETS[key]))
            self.stack.enter_context(camera)
            await self._put_tap(name, f"camera {name}", camera.rtsp_url if name == "stream" else camera.snapshot_url)
        self.broker = await enter(embedded_broker(free_port(), ("aigen", SECRETS["mqtt.password"])))
        await self._put_tap("broker", "broker", self.broker)
        self.hsyco = RemoteApi({"k.plain": "1"}, SECRETS["hsyco.password"], system_clock, 1, 0)
        application = web.Application()
        application.router.add_get(PATH, self.hsyco.handle)
        await self._put_tap("hsyco", "HSYCO", str((await enter(TestServer(application))).make_url("")))
        self.elsewhere = await self.tap(None, requests="the target of a redirect")

    async def tap(self, port, **places):
        return await self.stack.enter_async_context(Tap(self.output, port, **places))

    async def _put_tap(self, name, place, url):
        self.taps[name] = await self.tap(urlsplit(url).port, requests=place)
        self.places[name] = self.taps[name].address + urlsplit(url).path

    def plant(self, environment=None):
        planted.configure(self.home, self.places, environment)
        planted.plant(self.root)
        self.planted = {*self.folder.rglob("*"), self.root / "backup.txt"}

    async def start(self):
        cable = Cable(self.places["serial"])
        serial = await cable.plug()
        self.stack.push_async_callback(cable.unplug)
        self.process = await self.stack.enter_async_context(off_the_loop(driver_process(self.home)))
        self.line = await self.line_client()
        assert await self.line.request(f"AUTH {json.dumps(SECRETS['line.password'])}") == "OK"
        for place, client in ("line", self.line), ("serial", serial):
            self.stack.callback(self._keep_heard, place, client)
            client.lines, client.line = [], partial(_noted, client, client.line)
        await self.line.request("SUB *")
        await serial.line()
        serial.send("SUB *")
        self.stack.callback(asyncio.create_task(_listen(serial)).cancel)
        for name in "driver.hsyco", "driver.mqtt", *(f"camera.{name}" for name in CAMERAS), *PROFILES:
            await self.line.wait_for(f"{name}.connection", "online")
        self.hsyco.report("k.quoted", ALL_SECRETS)
        await self.line.wait_for("k.quoted", ALL_SECRETS)

    async def line_client(self):
        client = await Client.connect(self.places["line"])
        self.stack.callback(client.close)
        return client

    async def mqtt_client(self):
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        client.username_pw_set("aigen", SECRETS["mqtt.password"])
        client.connect("127.0.0.1", urlsplit(self.broker).port)
        client.loop_start()
        self.stack.push_async_callback(asyncio.to_thread, client.loop_stop)
        self.stack.callback(client.disconnect)
        await until(client.is_connected, 120)
        return client

    def _keep_heard(self, place, client):
        """A line client reads the building's datapoints as they were reported."""
        self.output.add(place, "\n".join(line for line in client.lines if not line.startswith("VALUE k.quoted ")))

    async def visitor(self, place):
        """One who comes over HTTP."""
        visitor = Web(None)
        visitor.url = f"http://{(await self.tap(self.places['http'], replies=place)).address}"
        self.stack.push_async_callback(visitor.close)
        return visitor

    async def signed_in(self, role):
        caller = (await self.visitor(f"HTTP for the {role}")).stranger(role)
        key = "manager.password" if role == "manager" else "client.user.guest.password"
        await caller.post("/session", name="guest", password=SECRETS[key])
        return caller

    def look_at_disk(self):
        self.output.add_files(self.folder, but=self.planted)

    async def watch_children(self):
        own = Path(f"/proc/{self.process.pid}/cmdline").read_bytes()
        while True:
            for pid in await asyncio.to_thread(children_of, self.process.pid):
                with suppress(OSError):
                    # Until it has executed its program, a child is the driver.
                    if (command := Path(f"/proc/{pid}/cmdline").read_bytes()) not in (own, b""):
                        self.output.add("child processes", command + Path(f"/proc/{pid}/environ").read_bytes())
            await asyncio.sleep(0.05)


async def _noted(client, read):
    client.lines.append(line := await read())
    return line


async def _listen(client):
    while True:
        await client.line()


@asynccontextmanager
async def scene_in(folder):
    """The output is complete once this has ended."""
    async with AsyncExitStack() as stack:
        scene = Scene(folder, stack)
        await scene.surround()
        yield scene
    scene.look_at_disk()
