"""What the driver connects to, each with ways to fail: `cut(how)`, then `mend()`, and `check` that it serves."""

import asyncio
import signal
import time
from contextlib import AsyncExitStack, ExitStack, closing, suppress

from driver.config.values import Address
from sim.building import Building
from sim.camera import Fault, SimCamera, read_time, stamp
from sim.hsyco import SimHsyco
from sim.hsyco.link import StandInLink
from sim.process import free_port
from tests.support import media
from tests.support.cameras import keys
from tests.support.mqtt import Broker
from tests.support.serial import Cable, hello
from tests.support.services import mediamtx, publish
from tests.support.site import PASSWORD


class Neighbour:
    """`status` is the datapoint that reads online or offline, and `subject` is in the log's lines about it."""

    def __init__(self, site, stack):
        self.site, self.stack, self.folder = site, stack, site.home.parent

    async def suffer(self, line):
        """Uses it in vain."""


class Mosquitto(Neighbour):
    status, subject = "driver.mqtt.connection", "MQTT"

    async def open(self):
        self.broker, self._is_frozen = Broker("mosquitto", self.folder), False
        await self.broker.start()
        self.stack.push_async_callback(self.broker.stop)
        self.stack.callback(lambda: self.broker.process.send_signal(signal.SIGCONT))
        return f"mqtt.url = {self.broker.url}\n"

    async def cut(self, how):
        self._is_frozen = how == "frozen"
        self.broker.process.send_signal(signal.SIGSTOP if self._is_frozen else signal.SIGKILL)
        if not self._is_frozen:
            await self.broker.stop()

    async def mend(self):
        self.broker.process.send_signal(signal.SIGCONT) if self._is_frozen else await self.broker.start()

    async def check(self, line):
        """What the broker has forgotten or missed is there again, and a command runs once."""
        dashboard, turns = await self.broker.dashboard(), int(await line.get("aigen.session.mqtt.turn") or 0)
        await dashboard.wait_for("hsyco/aigen/availability", "online")
        for name, value in (await line.select("aigen.session.*.response")).items():
            if value:
                await dashboard.wait_for(f"hsyco/{name.replace('.', '/')}", value)
        dashboard.publish("hsyco/aigen/session/mqtt/send/set", "by MQTT")
        await dashboard.wait_for("hsyco/aigen/session/mqtt/turn", str(turns + 1))


class Camera(Neighbour):
    async def suffer(self, line):
        assert f"camera {self.name}:" in (await line.ask(f"cam:{self.name}", self.name))["warning"]
        await line.write(f"aigen.task.{self.name}.run")
        await line.wait_for(f"aigen.task.{self.name}.status", "error")

    async def check(self, line):
        while (await line.ask(f"cam:{self.name}", self.name))["warning"]:  # on a busy machine it may be late
            pass
        shown = next(seen for seen in reversed(self.site.stand_in.requests) if seen.messages[-1].images)
        assert read_time(shown.messages[-1].images[0]) > self.mended

    def _settings(self, url, user, password):
        self.mended, task = 0, f"ioserver.aigen.task.{self.name}"
        camera = keys(self.name, url=url, user=user, password=password, timeout=2)
        return f"{camera}{task}.prompt = cam:{self.name}\n{task}.field.a = boolean\n{task}.watch.every = 10m\n"


class SimulatedCamera(Camera):
    name, status, subject = "a", "camera.a.connection", "camera a "
    _LOGIN = "admin", "marker-camera-password"

    async def open(self):
        self.camera = self.stack.enter_context(SimCamera(login=self._LOGIN, gop=3))
        return self._settings(self.camera.rtsp_url, *self._LOGIN)

    async def cut(self, how):
        if how == "password":
            self.camera.login = "admin", "another"
            self.camera.drop_clients()
        else:
            self.camera.faults = {Fault.SILENT if how == "frozen" else Fault.OFFLINE}

    async def mend(self):
        self.mended, self.camera.faults, self.camera.login = time.time() - 1, (), self._LOGIN


class MediaMtx(Camera):
    name, status, subject = "b", "camera.b.connection", "camera b "

    async def open(self):
        self._port, self._running = free_port(), self.stack.enter_context(ExitStack())
        self._start()
        self.stack.callback(lambda: self.server.process.send_signal(signal.SIGCONT))
        return self._settings(self.server.url("b"), self.server.user, self.server.password)

    async def cut(self, how):
        self.server.process.send_signal(signal.SIGSTOP if how == "frozen" else signal.SIGKILL)
        self._is_frozen = how == "frozen"

    async def mend(self):
        self.mended = 0 if self._is_frozen else time.time() - 1  # it first passes on what it was sent meanwhile
        if self._is_frozen:
            self.server.process.send_signal(signal.SIGCONT)
        else:
            self._running.close()
            await asyncio.to_thread(self._start)

    def _start(self):
        self.server = self._running.enter_context(mediamtx(self.folder, port=self._port))
        url = self.server.url_with_credentials("b")
        self._running.enter_context(publish(url, lambda: stamp(media.circle("red"), time.time()), gop=3))


class Relay:
    """A TCP connection's way to a port. While it is frozen nothing passes and nothing closes, as with SIGSTOP."""

    def __init__(self, target):
        self.port, self.flowing, self._target = free_port(), asyncio.Event(), target
        self.flowing.set()

    async def open(self, stack):
        stack.callback((await asyncio.start_server(self._serve, "127.0.0.1", self.port)).close)
        stack.callback(self.flowing.set)

    async def _serve(self, reader, writer):
        with suppress(OSError), closing(writer):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._target)
            await asyncio.gather(self._carry(reader, far_writer), self._carry(far_reader, writer))

    async def _carry(self, reader, writer):
        with suppress(OSError), closing(writer):
            while (data := await reader.read(2**16)) and await self.flowing.wait():
                writer.write(data)


class RemoteApi(Neighbour):
    status, subject = "driver.hsyco.connection", "Remote API"

    async def open(self):
        self.hsyco = SimHsyco(Building(), self.folder / "hsyco", "marker-remote-password", poll_seconds=1)
        await self.stack.enter_async_context(self.hsyco)
        self.relay, self._starts = Relay(self.hsyco.port), 0
        await self.relay.open(self.stack)
        self.hsyco.report("extra.0", "1")
        options = {"password": self.hsyco.password, "fingerprint": self.hsyco.fingerprint}
        return f"hsyco.url = https://127.0.0.1:{self.relay.port}\n" + "".join(
            f"hsyco.{key} = {value}\n" for key, value in options.items()
        )

    async def cut(self, how):
        self._is_frozen = how == "frozen"
        self.relay.flowing.clear() if self._is_frozen else await self.hsyco.stop()

    async def mend(self):
        """It comes back with other datapoints."""
        self.relay.flowing.set() if self._is_frozen else await self.hsyco.start()
        self._starts += 1
        self.hsyco.report(f"extra.{self._starts}", "1")

    async def check(self, line):
        await line.wait_for(f"extra.{self._starts}", "1")
        line.heard.clear()
        assert (await line.request("STALE k.*"), line.heard) == ("OK", [])


class Link(Neighbour):
    status, subject = "driver.hsyco.link", "HSYCO link"

    async def open(self):
        self.hsyco, self.relay = SimHsyco(Building(), self.folder / "hsyco", "unused"), Relay(self.site.port)
        self.written = []
        self.hsyco.io_set = lambda name, value: self.written.append(value)
        await self.relay.open(self.stack)
        self._running = await self.stack.enter_async_context(AsyncExitStack())
        await self._start()
        return "hsyco.link = true\n"

    async def cut(self, how):
        await self._running.aclose()

    async def mend(self):
        await self._start()

    async def suffer(self, line):
        assert (await line.request("IO k.light.1 = lost")).startswith("ERR offline")

    async def check(self, line):
        self.written.clear()
        await line.write("k.light.1", "1")
        assert self.written == ["1"]

    async def _start(self):
        await self._running.enter_async_context(
            StandInLink(self.hsyco, Address("127.0.0.1", self.relay.port), PASSWORD)
        )


class SerialPort(Neighbour):
    status, subject = "driver.serial.connection", "serial port"

    async def open(self):
        self.cable = Cable(self.folder / "ttyUSB0")
        await self.mend()
        self.stack.push_async_callback(self._unplug)
        return f"line.serial = {self.cable.path}\n"

    async def cut(self, how):
        await self._unplug()

    async def mend(self):
        self.client = await self.cable.plug()

    async def check(self, line):
        await hello(self.client)
        assert (await self.client.ask("by serial", "serial"))["status"] == "idle"

    async def _unplug(self):
        if self.cable.path.is_symlink():
            await self.cable.unplug()
