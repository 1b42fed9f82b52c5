"""The broker, cameras, HSYCO, a serial port and the JavaScript process fail, one at a time and all at once."""

import asyncio
import os
import signal
from collections import Counter
from contextlib import AsyncExitStack

import pytest

from sim.provider import Answer
from tests.support.neighbours import Link, MediaMtx, Mosquitto, RemoteApi, SerialPort, SimulatedCamera
from tests.support.processes import footprint, sandboxes
from tests.support.site import last_line
from tests.support.time import until
from tests.support.warped import Untouched

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

RULES = """
    INIT : { var base = 100 }
    $go : { varSet("$sum", base + Number(triggerValue)); varSet("$runs", Number(varGet("$runs") || 0) + 1) }
    $spin : { varSet("$spinning", 1); while (true) {} }
"""


@pytest.fixture
async def prepare(site, warped):
    async def prepare(*kinds, rules=""):
        neighbours = [kind(site, stack) for kind in kinds]
        settings = "".join([await each.open() for each in neighbours])
        (site.home / "rules.txt").write_text(rules)
        site.configure(f"rules = rules.txt\n{settings}", loopguard=0, history=False)
        site.stand_in.respond = lambda seen: Answer('{"a": true}') if seen.schema else None
        return neighbours

    async with AsyncExitStack() as stack:
        yield prepare
        await warped.kill()


async def reach(warped, neighbours, wanted, haste=0):
    """Nothing but time is given to the driver."""
    for each in neighbours:
        for _ in range(240):
            if await warped.line.get(each.status) == wanted:
                break
            await warped.skip(haste)
            await asyncio.sleep(0.25)
        assert await warped.line.get(each.status) == wanted, each.subject


async def serve(warped, neighbours):
    await reach(warped, neighbours, "online")
    for each in neighbours:
        await each.check(warped.line)


async def in_mid_turn(warped, stand_in, work):
    """The turn is answered regardless, and once."""
    gate, respond = asyncio.Event(), stand_in.respond
    is_held = lambda seen: last_line(seen.messages[-1]) == "in mid-turn"  # noqa: E731
    stand_in.requests.clear()
    stand_in.respond = lambda seen: Answer("Still here.", gate=gate) if is_held(seen) else respond(seen)
    await warped.line.write("aigen.session.held.send", "in mid-turn")
    await until(lambda: any(map(is_held, stand_in.requests)))
    await work()
    gate.set()
    assert (await warped.line.finished("held"))["response"] == "Still here."
    assert sum(map(is_held, stand_in.requests)) == 1


async def hours_pass(warped, neighbours):
    await reach(warped, neighbours, "offline", haste=5)
    for _ in range(2):
        await warped.skip(3600)
        for each in neighbours:
            await each.suffer(warped.line)


async def mend(warped, neighbours):
    for each in neighbours:
        await each.mend()
    await warped.skip(700)  # past the longest wait between tries
    await serve(warped, neighbours)


def levels(news, neighbour):
    return [line.split()[0] for line in news if neighbour.subject in line]


async def settled_footprint(warped):
    """Each store takes its thread and opens its files when it is first written."""
    await warped.line.request("IO $first = 1")  # the timeline records a refusal too
    await warped.line.ask("first", "first")
    await until(
        lambda: {"audit", "timeline"} <= {path.parent.name for path in warped.site.home.glob("state/*/*-wal")}, 60
    )
    return footprint(warped.process.pid)


async def is_level(warped, before):
    """Pools of threads grow to a bound as they are used."""
    for _ in range(200):
        _, threads, descriptors = footprint(warped.process.pid)
        if threads <= before[1] + 4 and descriptors <= before[2] + 4:
            return True
        await asyncio.sleep(0.1)
    raise AssertionError(f"{before[1:]} became {threads, descriptors}")


@pytest.mark.parametrize(
    ("kind", "ways"),
    [
        (Mosquitto, ["killed", "frozen"]),
        (MediaMtx, ["killed", "frozen"]),
        (SimulatedCamera, ["killed", "frozen", "password"]),
        (RemoteApi, ["killed", "frozen"]),
        (Link, ["killed"]),
        (SerialPort, ["killed"]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
async def test_it_is_absent_at_the_start_and_later_fails_in_mid_turn(prepare, warped, stand_in, kind, ways):
    [it] = neighbours = await prepare(kind)
    await it.cut("killed")
    await warped.start()
    await hours_pass(warped, neighbours)
    await mend(warped, neighbours)
    assert levels(await warped.news(0), it) == ["ERROR"] * (kind is not Link) + ["INFO"]

    before = await settled_footprint(warped)
    for how in ways:
        if how == "frozen":  # a third outage in a row would be logged as flapping
            await warped.stop()
            await warped.start()
            await reach(warped, neighbours, "online")
        start = len(warped.log)
        await in_mid_turn(warped, stand_in, lambda how=how: it.cut(how))
        await hours_pass(warped, neighbours)
        await mend(warped, neighbours)
        news = await warped.news(start)
        assert [line.split()[0] for line in news] == levels(news, it) == ["ERROR", "INFO"], (how, news)
    assert await is_level(warped, before)
    await warped.stop()


async def test_a_frozen_link_fails_its_commands_and_is_logged_once(prepare, warped):
    [link] = await prepare(Link)
    line = await warped.start()
    await serve(warped, [link])
    start, writer = len(warped.log), await warped.client()
    link.relay.flowing.clear()
    for _ in range(3):
        refusal = asyncio.create_task(writer.request("IO k.light.1 = late"))
        while not refusal.done():
            await warped.skip(2)
        assert "did not answer" in refusal.result()
        assert await line.get(link.status) == "offline"
    link.relay.flowing.set()
    await line.write("k.light.1", "1")
    assert await line.get(link.status) == "online"
    assert link.written == ["1", "late", "late", "late", "1"]
    await until(lambda: len(warped.log) > start + 1)
    assert levels(await warped.news(start), link) == ["ERROR", "INFO"]


async def test_a_link_that_flaps_does_not_flood_the_log(prepare, warped):
    [link] = neighbours = await prepare(Link)
    line = await warped.start()
    await serve(warped, neighbours)
    start, before = len(warped.log), await settled_footprint(warped)
    for _ in range(30):
        await link.cut("killed")
        await line.wait_for(link.status, "offline")
        await link.mend()
        await line.wait_for(link.status, "online")
    await warped.skip(700)
    await warped.logged("after 30 outages")
    assert levels(await warped.news(start), link) == ["ERROR", "INFO"] * 3
    assert await is_level(warped, before)


async def javascript_serves(line, number):
    runs = int(await line.get("$runs") or 0)
    await line.write("$go", str(number))
    await line.wait_for("$runs", str(runs + 1))
    assert await line.get("$sum") == str(100 + number)


async def kill_javascript(warped):
    [child] = sandboxes(warped.process.pid)
    os.kill(child, signal.SIGKILL)
    await until(lambda: not os.path.exists(f"/proc/{child}"))  # noqa: PTH110


async def test_the_javascript_process_dies_at_rest_and_in_mid_run(prepare, warped):
    await prepare(rules=RULES)
    line = await warped.start()
    await javascript_serves(line, 0)
    start, before = len(warped.log), await settled_footprint(warped)
    for number in range(1, 6):
        await kill_javascript(warped)
        await javascript_serves(line, number)
    await line.write("$spin", "1")
    await line.wait_for("$spinning", "1")
    await kill_javascript(warped)
    await javascript_serves(line, 6)
    [message] = await warped.news(start)
    assert "the JavaScript process ended unexpectedly" in message
    assert (await line.get("$runs"), await is_level(warped, before)) == ("7", True)
    await warped.stop()


@pytest.mark.parametrize("warped", [Untouched], indirect=True)
async def test_everything_fails_at_once(prepare, warped, stand_in):
    neighbours = await prepare(Mosquitto, MediaMtx, SimulatedCamera, RemoteApi, Link, SerialPort, rules=RULES)
    line = await warped.start()
    await serve(warped, neighbours)
    await javascript_serves(line, 0)
    start, before = len(warped.log), await settled_footprint(warped)

    stand_in.script.append(Answer(delay=10**6))
    await line.write("aigen.session.held.send", "in mid-turn")
    await until(lambda: not stand_in.script)
    await asyncio.gather(stand_in.stop(), kill_javascript(warped), *(each.cut("killed") for each in neighbours))
    assert (await line.finished("held"))["status"] == "error"
    await reach(warped, neighbours, "offline", haste=5)
    for _ in range(3):
        assert (await line.ask("anyone? cam:a cam:b"))["status"] == "error"

    await line.wait_for("aigen.connection", "offline")
    await stand_in.start()
    await line.wait_for("aigen.connection", "online")
    await line.write("aigen.session.held.close")
    await line.write("aigen.session.s.close")
    await mend(warped, neighbours)
    await javascript_serves(line, 1)
    assert "thinking" not in (await line.select("aigen.session.*.status")).values()
    news = await warped.news(start)
    assert Counter(line.split()[0] for line in news) == {"ERROR": 7, "INFO": 7}, news
    assert await is_level(warped, before)
    await warped.stop()
