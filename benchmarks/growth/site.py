"""The driver's process on a generated home, with its building, variables and saved sessions in place."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.growth.home import Home
from benchmarks.growth.stopwatch import TENFOLD, Stopwatch
from benchmarks.support.sites import hosting, request_all
from sim.camera import SimCamera
from sim.provider import StandIn
from tests.support import mcp
from tests.support.chat import NO_TITLES
from tests.support.client import Client
from tests.support.serial import Cable
from tests.support.site import PASSWORD, Site
from tests.support.web import Web

_SETTINGS = mcp.CLIENTS, "mcp.client.laptop.writable = *", "mcp.approval.wait = 0", NO_TITLES


@dataclass(frozen=True)
class Running:
    home: Home
    web: Web
    line: Client
    serial: Client
    watch: Stopwatch


@asynccontextmanager
async def running(folder: Path, seed: int, scale: int, watch: Stopwatch) -> AsyncIterator[Running]:
    async with AsyncExitStack() as stack:
        site = Site(folder / "home", await stack.enter_async_context(StandIn()))
        web, home, cable = Web(site), Home(site.home, seed, scale), Cable(folder / "tty")
        camera, serial = stack.enter_context(SimCamera(fps=2, gop=2)), await cable.plug()
        stack.push_async_callback(cable.unplug)
        settings = [
            *_SETTINGS,
            *home.write(),
            f"camera.c0.url = {camera.rtsp_url}",
            "camera.c0.freshness = 2",
            f"line.serial = {cable.path}",
        ]
        web.configure("\n".join(settings), session_persist=True, loopguard=0)
        async with site.process():
            await _converse(await site.client(), home)
        await watch.time("`run`, until ready", TENFOLD, lambda: stack.enter_async_context(site.process()), runs=1)
        stack.push_async_callback(site.stop)
        stack.push_async_callback(web.close)
        host, line = await hosting(site, home.building.values), await site.client()
        stack.callback(asyncio.create_task(_obey(host)).cancel)
        for name in "$v{}", "ui.j0.o{}.text":
            await request_all(line, (f"IO {name.format(n)} = {home.building.word()}" for n in home.each("variables")))
        await line.wait_for("camera.c0.connection", "online")
        with watch.pinging(site.port, PASSWORD):
            yield Running(home, web, line, serial, watch)


async def _converse(client: Client, home: Home) -> None:
    sessions = [f"old{n}" for n in home.each("sessions")]
    await request_all(client, (f"IO aigen.session.{each}.send = {home.building.sentence()}" for each in sessions))
    for session in sessions:
        await client.finished(session)


async def _obey(host: Client) -> None:
    while line := await host.line():
        if line.startswith("DO "):
            _, number, assignment = line.split(" ", 2)
            host.send(f"DONE {number}\nSTATE {assignment}")
