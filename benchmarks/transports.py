"""Snapshots and streams of changes on each transport, at full size and a tenth. Needs `.ci/services` for Mosquitto."""

import asyncio
import statistics
import subprocess
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.support import rig
from benchmarks.support.feeds import FEEDS, LineFeed
from benchmarks.support.listeners import site, subscribers, until_counted
from sim.process import free_port
from tests.support.serial import Cable, hello
from tests.support.services import mosquitto, program

DATAPOINTS, RATE, SUBSCRIBERS = 50_000, 5_000, 20
SECONDS = 4
TICK = 0.002
# A new session's datapoints, and those of them that are not empty and so have a topic.
PER_SESSION, TOPICS_PER_SESSION = 15, 8


async def fill(driver: rig.Driver, feed, size: int) -> float:
    [listener], began = await subscribers(driver, "k.d*", 1), time.perf_counter()
    feed.send({f"k.d{number * 7919 % size}.temperature": "21.5" for number in range(size)})
    await until_counted([listener], size)
    return time.perf_counter() - began


async def paced(rate: int, send) -> int:
    """Calls `send` with the numbers that are due, and returns how many there were."""
    began, sent = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - began) < SECONDS:
        send(range(sent, sent := int(elapsed * rate)))
        await asyncio.sleep(TICK)
    return sent


async def stream(driver: rig.Driver, feed, rate: int) -> str:
    listeners, cpu = await subscribers(driver, "k.c*", SUBSCRIBERS), rig.cpu_seconds(driver.pid)
    sent = await paced(rate, lambda due: feed.send({f"k.c{n % 2000}.time": str(time.perf_counter()) for n in due}))
    await until_counted(listeners, sent)
    cpu, cuts = rig.cpu_seconds(driver.pid) - cpu, statistics.quantiles(listeners[0].delays, n=100)
    return f"delay {cuts[49] * 1e3:5.1f} ms, p99 {cuts[98] * 1e3:5.1f} ms; {cpu / SECONDS:4.0%} of a core"


async def snapshot_out(reader, writer) -> float:
    began, data = time.perf_counter(), b""
    writer.write(b"GET k.*\n")
    while not (data := data[-3:] + await reader.read(2**20)).endswith(b"\nOK\n"):
        pass
    return time.perf_counter() - began


async def inward(url: str, scale: int) -> None:
    for kind in FEEDS:
        async with site(url, feed := kind()) as driver:
            seconds = await fill(driver, feed, DATAPOINTS // scale)
            print(f"  {feed.name:14} snapshot in {seconds * 1e3:6.0f} ms; {await stream(driver, feed, RATE // scale)}")


async def lines_out(url: str, scale: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        port = await (cable := Cable(Path(folder, "tty"))).plug()
        async with site(url, feed := LineFeed(), f"line.serial = {cable.path}") as driver:
            await hello(port)
            await fill(driver, feed, DATAPOINTS // scale)
            for name, link in ("TCP", await driver.connect()), ("Serial (pty)", port):
                seconds = statistics.median([await snapshot_out(link.reader, link.writer) for _ in range(5)])
                print(f"  {name:14} snapshot out {seconds * 1e3:5.0f} ms")
        await cable.unplug()


async def mosquitto_sub(port: int, topic: str, count: int):
    options = "-h", "127.0.0.1", "-p", str(port), "-t", topic, "-C", str(count), "-W", "60", "-T", "+/+/session/list"
    return await asyncio.create_subprocess_exec(program("mosquitto_sub"), *options, stdout=subprocess.DEVNULL)


async def mqtt_out(url: str, scale: int) -> None:
    """Only an I/O server's datapoints are published, so these are sessions'."""
    port, sessions = free_port(), DATAPOINTS // scale // PER_SESSION
    with tempfile.TemporaryDirectory() as folder:
        async with site(url, LineFeed(), f"mqtt.url = mqtt://127.0.0.1:{port}") as driver:
            link = await driver.connect()
            for number in range(sessions):
                await link.request(f"IO aigen.session.new = s{number}")
            await link.request("SUB driver.mqtt.connection")
            cpu = rig.cpu_seconds(driver.pid)
            with mosquitto(Path(folder), port):
                await link.until(b'"online"\n')
                cpu = rig.cpu_seconds(driver.pid) - cpu
                print(f"  {'MQTT':14} snapshot out {cpu * 1e3:5.0f} ms of CPU, after a broker's restart")

        async with AsyncExitStack() as stack:
            stack.enter_context(mosquitto(Path(folder), port))
            driver = await stack.enter_async_context(site(url, LineFeed(), f"mqtt.url = mqtt://127.0.0.1:{port}"))
            link, rate = await driver.connect(), RATE // scale // TOPICS_PER_SESSION
            expected = (rate * SECONDS - 10) * TOPICS_PER_SESSION
            readers = [await mosquitto_sub(port, "hsyco/aigen/session/#", expected) for _ in range(SUBSCRIBERS)]
            await asyncio.sleep(1)
            cpu = rig.cpu_seconds(driver.pid)
            await paced(rate, lambda due: link.writer.writelines(b"IO aigen.session.s%d.close\n" % n for n in due))
            ended, codes = time.perf_counter(), [await reader.wait() for reader in readers]
            late, cpu = time.perf_counter() - ended, rig.cpu_seconds(driver.pid) - cpu
            outcome = f"{codes.count(0)} subscribers had all {late * 1e3:.0f} ms after the end"
            print(f"  {'MQTT':14} changes out: {outcome}; {cpu / SECONDS:4.0%} of a core")


async def beside_unrelated(url: str) -> None:
    for size in 0, 5_000, 50_000:
        with tempfile.NamedTemporaryFile("w", suffix=".txt") as rules:
            rules.write("".join(f"IO k.r{number}.on = 1 : $hits = {number}\n" for number in range(size // 50)))
            rules.flush()
            async with site(url, feed := LineFeed(), f"rules = {rules.name}") as driver:
                await fill(driver, feed, size)
                bystander, shapes = await driver.connect(), ("k.u{}.on", "k.u{}.*", "*.u{}", "k.*.u{}")
                for number in range(size // 5):
                    await bystander.request(f"SUB {shapes[number % 4].format(number)}")
                [listener], costs = await subscribers(driver, "k.c*", 1), []
                for run in range(1, 8):
                    cpu = rig.cpu_seconds(driver.pid)
                    feed.send({f"k.c{number}.time": str(run) for number in range(10_000)})
                    await until_counted([listener], run * 10_000)
                    costs.append((rig.cpu_seconds(driver.pid) - cpu) / 10_000)
                beside = f"{size} datapoints, {size // 5} subscriptions and {size // 50} rules"
                print(f"  {statistics.median(costs) * 1e6:5.1f} µs beside {beside}")


async def main() -> None:
    with rig.stand_in() as url:
        for scale in 1, 10:
            print(f"{DATAPOINTS // scale} datapoints; {RATE // scale} changes a second to {SUBSCRIBERS} subscribers")
            for measure in inward, lines_out, mqtt_out:
                await measure(url, scale)
        print("CPU for one change, in and out over TCP")
        await beside_unrelated(url)


if __name__ == "__main__":
    asyncio.run(main())  # uvloop's writing end of a pty also reads from it
