"""A long mix of all the work that a driver does leaves it no larger. AIGEN_SOAK_TURNS sets its length."""

import asyncio
import json
import os
import random
import signal
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import pytest

from driver.mcp.sessions import MOST_SESSIONS
from sim.camera import SimCamera
from tests.support import media, stores
from tests.support.installation import write
from tests.support.mcp import APPROVAL, CLIENTS, NEW, OLD, Raw
from tests.support.mix import METRICS_TOKEN, WORKERS, Worker
from tests.support.mqtt import Broker
from tests.support.running import PATIENCE, Running
from tests.support.time import until

pytestmark = pytest.mark.slow

TURNS = int(os.environ.get("AIGEN_SOAK_TURNS", 100_000))
SAMPLES = 20
# Every limit is small, so that the warm-up reaches it.
SETTINGS = f"""{CLIENTS}
limits.sessions = 32
assistant.runs = 10
audit.max_mb = 2
timeline.max_mb = 1
metrics.token = {METRICS_TOKEN}
mqtt.discovery = true
ioserver.aigen.picture.minutes = 0.2
ioserver.saved.profile = p
ioserver.saved.session.persist = true
ioserver.saved.busy = queue
ioserver.aigen.task.t.prompt = look
ioserver.aigen.task.t.field.seen = boolean
camera.a.record = true
camera.a.record.gb = 0.0005
"""


class Sample(NamedTuple):
    blocks: int  # that Python has allocated, which depends neither on the load nor on fragmentation
    references: int  # between its objects, for a list that grows by the same one
    memory_mb: float
    threads: int
    descriptors: int
    disk_mb: float
    datapoints: int
    series: int  # of Prometheus


# From the second quarter to the last, which is half of the turns. So one object that is kept for each turn is twice
# what is allowed. Resident memory wanders by itself, and is here for what the libraries' C code may lose.
# Pools add a thread whenever the machine is busier than it has been.
MAY_GROW = Sample(
    blocks=TURNS / 4, references=TURNS / 4, memory_mb=15, threads=8, descriptors=8, disk_mb=1, datapoints=600, series=10
)


def megabytes_in(folder):
    """Without SQLite's write-ahead logs, which come and go with their files."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += 0 if name.endswith("-wal") else Path(parent, name).stat().st_size
    return total / 1e6


async def census(driver):
    (file := driver.site.home.with_name("census.json")).unlink(missing_ok=True)
    driver.process.send_signal(signal.SIGUSR1)
    await until(file.exists, PATIENCE)
    return json.loads(file.read_text())


async def measure(driver, web, counted):
    headers = {"Authorization": f"Bearer {METRICS_TOKEN}"}
    async with web.stranger().http.get(f"{web.url}/metrics", headers=headers) as response:
        series = dict(line.rsplit(" ", 1) for line in (await response.text()).splitlines() if line[0] != "#")
    return Sample(
        counted["blocks"],
        counted["references"],
        round(float(series["process_resident_memory_bytes"]) / 1e6, 1),
        len([*Path(f"/proc/{driver.process.pid}/task").iterdir()]),
        int(float(series["process_open_fds"])),
        round(megabytes_in(web.site.home / "state"), 1),
        int(float(series["aigen_datapoints"])),
        len(series),
    )


@pytest.fixture
async def driver(site):
    async with Running(site, patch=(Path(__file__).parents[2] / "support/census.py").read_text()) as driver:
        yield driver


@pytest.fixture
async def broker(tmp_path):
    async with Broker("mosquitto", tmp_path) as broker:
        yield broker


@pytest.mark.timeout(300 + TURNS / 10)
async def test_nothing_grows(web, site, broker, driver):
    with SimCamera(size=(160, 96), fps=2, gop=2) as camera:
        settings = f"{SETTINGS}mqtt.url = {broker.url}\ncamera.a.url = {camera.rtsp_url}\n"
        stores.configure(web, settings, "p.tools = runtime_state, runtime_control", session_persist=False)
        write(site.home / "note.txt", "The boiler was serviced.\n")
        write(site.home / "plan.png", media.picture())
        rules = [f"$ring{n} : IO aigen.session.ring{n}.send = $ring{n}\n" for n in range(WORKERS)]
        write(site.home / "rules/rings.txt", "".join(rules) + f"IO {APPROVAL} = pending : IO {APPROVAL} = approve\n")
        client = await driver.start()
        await client.wait_for("camera.a.connection", "online")
        await client.wait_for("driver.mqtt.connection", "online")
        manager, mcp = await web.manager(), [Raw(web, revision) for revision in (OLD, NEW)]
        workers = [Worker(n, random.Random(n), driver, broker, manager, mcp) for n in range(WORKERS)]
        for _ in range(2 * MOST_SESSIONS):  # fills a cache that no setting makes smaller
            await workers[0].over_mcp(None, mcp[0])
        samples, kinds = [], []
        print("\n" + "".join(f"{name:>13}" for name in ("turns", *Sample._fields)))
        for number in range(1, SAMPLES + 1):
            await asyncio.gather(*(worker.work_until(TURNS * number / SAMPLES / WORKERS) for worker in workers))
            samples.append(await measure(driver, web, counted := await census(driver)))
            kinds.append(Counter(counted["kinds"]))
            print("".join(f"{figure:13}" for figure in (sum(worker.turns for worker in workers), *samples[-1])))
        assert not [name for name, value in (await client.select("*.status")).items() if value == "thinking"]
        await driver.stop()

    quarter = SAMPLES // 4
    early, late = (
        Sample(*map(median, zip(*part, strict=True))) for part in (samples[quarter : 2 * quarter], samples[-quarter:])
    )
    grown = {
        name: (a, b) for name, a, b, most in zip(Sample._fields, early, late, MAY_GROW, strict=True) if b - a > most
    }
    assert not grown, f"the kinds that grew most: {(kinds[-1] - kinds[quarter]).most_common(10)}"
    assert megabytes_in(site.home / "state/audit") <= 2 and megabytes_in(site.home / "state/timeline") <= 1
    stores.assert_sound(site.home)
