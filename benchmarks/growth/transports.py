"""Every request of the line protocol, and every other way in and out."""

import asyncio
from collections.abc import Iterable
from contextlib import AsyncExitStack
from functools import partial
from itertools import count

from benchmarks.growth.site import Running
from benchmarks.growth.stopwatch import SAME, TENFOLD
from benchmarks.support import rig
from benchmarks.support.feeds import FEEDS, LineFeed
from benchmarks.support.listeners import site as bare_site
from benchmarks.support.listeners import subscribers, until_counted
from benchmarks.support.sites import request_all
from sim.building import Building
from sim.hsyco import SimHsyco
from sim.process import free_port
from tests.support.client import Client
from tests.support.java import compile_link, java_link
from tests.support.serial import hello
from tests.support.services import mosquitto, program


async def requests(site: Running) -> None:
    name, time, numbers, connect = site.home.point.name, site.watch.time, count(), site.web.site.client
    client, host = await connect(), await connect()
    await time("`AUTH`", SAME, connect)
    for about, job, line in (
        ("", SAME, "PING"),
        (", to a host", SAME, f"IO {name} = {{}}"),
        (", a saved variable", SAME, "IO $kept! = {}"),
        (", a new session", SAME, "IO aigen.session.new = new{}"),
        (", one name", SAME, f"GET {name}"),
        (", few by their start", SAME, "GET aigen.session.old1.*"),
        (", few by their end", TENFOLD, "GET *.old1.status"),
        (", everything", TENFOLD, "GET *"),
        (", few by their end", TENFOLD, "SUB *.old1.status"),
        (", everything", TENFOLD, "SUB *"),
        ("", SAME, "UNSUB *"),
        (", of everything", TENFOLD, "STALE *"),
        ("", SAME, "FRAME cam:c0"),
    ):
        await time(f"`{line.split()[0]}`{about}", job, lambda line=line: _ask(client, line.format(next(numbers))))
    await time("`HOST`", SAME, lambda: _ask(host, f"HOST h{next(numbers)}.*"))
    await _ask(host, "HOST h.*")
    await time("`STATE`", SAME, lambda: _ask(host, f"STATE h.{next(numbers)} = 1"))
    await time("`LINK`", SAME, partial(_ask, await connect(), "LINK other"), runs=1)
    await _ask(client, "SUB aigen.session.old2.status")
    await time("A turn on TCP", SAME, partial(rig.Link(client.reader, client.writer).turn, "old2", "Hello"))
    await hello(site.serial)
    await time("Serial: one name", SAME, partial(_ask, site.serial, f"GET {name}"))
    await time("Serial: everything", TENFOLD, partial(_ask, site.serial, "GET *"))


async def java(site: Running) -> None:
    """The link publishes the saved sessions' datapoints in HSYCO."""
    folder, time = site.home.path.parent, site.watch.time
    classes = await asyncio.to_thread(compile_link, folder / "link")
    async with SimHsyco(Building(), folder / "hsyco", "unused") as hsyco, AsyncExitStack() as stack:
        links = []

        async def start() -> None:
            links.append(await stack.enter_async_context(java_link(classes, hsyco, site.web.site.port)))
            await links[0].online()

        await time("Java link: its start, until online", TENFOLD, start, runs=1)
        await time("Java link: a turn", SAME, partial(links[0].ask, "Hello", "old3"))
        await time("Java link: a command to HSYCO", SAME, partial(site.line.write, "ui.j0.o1.text", "on"))


async def feed_in(site: Running, feed) -> None:
    """To a driver of its own, which starts empty."""
    # A mirrored topic gives a device and a field.
    values = {f"k.{name.replace('.', '_')}.v": value for name, value in site.home.building.values.items()}
    name, numbers, time = next(iter(values)), count(101), site.watch.time
    async with bare_site(site.web.site.stand_in.url, feed) as driver:
        [listener] = await subscribers(driver, "k.*", 1)

        async def send(changes: dict[str, str]) -> None:
            feed.send(changes)
            await until_counted([listener], listener.count + len(changes))

        with site.watch.pinging(driver.port, rig.PASSWORD):
            await time(f"{feed.name}: every value in", TENFOLD, partial(send, values), runs=1)
            await time(f"{feed.name}: one change in", SAME, lambda: send({name: str(next(numbers))}))


async def mqtt(site: Running) -> None:
    port, folder, time = free_port(), site.home.path.parent, site.watch.time
    setting = f"mqtt.url = mqtt://127.0.0.1:{port}"
    async with bare_site(site.web.site.stand_in.url, LineFeed(), setting) as driver, AsyncExitStack() as stack:
        client = await Client.connect(driver.port, rig.PASSWORD)
        await request_all(client, (f"IO aigen.session.new = s{n}" for n in site.home.each("sessions")))
        stack.enter_context(mosquitto(folder, port))
        stack.enter_context(site.watch.pinging(driver.port, rig.PASSWORD))
        await client.wait_for("driver.mqtt.connection", "online")
        await _ask(client, "SUB aigen.session.s1.status")

        async def turn() -> None:
            await _mosquitto("pub", port, ["-t", "hsyco/aigen/session/s1/send/set", "-m", "Hello"])
            await rig.Link(client.reader, client.writer).until(b'"idle"\n')

        statuses = ["-t", "hsyco/aigen/session/+/status", "-C", str(site.home.size("sessions"))]
        await time("MQTT: every session's status out", TENFOLD, partial(_mosquitto, "sub", port, statuses))
        await time("MQTT: a turn", SAME, turn)


async def transports(site: Running) -> None:
    for part in requests, java, mqtt:
        await part(site)
    for kind in FEEDS:
        await feed_in(site, kind())


async def _mosquitto(verb: str, port: int, options: Iterable[str]) -> None:
    command = program(f"mosquitto_{verb}"), "-h", "127.0.0.1", "-p", str(port), *options
    assert not await (await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.DEVNULL)).wait()


async def _ask(client: Client, line: str) -> None:
    """Without parsing the reply, which would take longer than the driver does to write it."""
    client.send(line)
    data = b"\n"
    while not (data := data[-4:] + await client.reader.read(2**20)).endswith(b"\nOK\n"):
        assert b"\nERR " not in data and not client.reader.at_eof(), f"{line}: {data}"
