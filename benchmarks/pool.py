"""A pooled task's runs a second with one driver and with three. Needs `.ci/services` for Mosquitto."""

import asyncio
import json
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import uvloop

from benchmarks.support import rig
from sim.provider import Answer, StandIn
from tests.support.mqtt import Broker
from tests.support.time import until

MODEL_SECONDS = 0.25
RUNS = 60
RUN, RESULT = "hsyco/pool/parcel/run", "hsyco/pool/parcel/result"


def member(name: str, broker: Broker, stand_in: StandIn):
    task = "prompt = Is there a parcel?", "field.present = boolean", "pool = true"
    options = [f"ioserver.{name}.{option}" for option in (f"busy.size = {RUNS}", *(f"task.parcel.{o}" for o in task))]
    return rig.driver(stand_in.url, "openai_compatible", f"mqtt.url = {broker.url}", *options, name=name)


async def measure(drivers: int, broker: Broker, stand_in: StandIn) -> None:
    with ExitStack() as stack:
        for name in (f"d{number}" for number in range(drivers)):
            running = await asyncio.to_thread(stack.enter_context, member(name, broker, stand_in))
            await until(lambda log=running.home / "driver.log": "MQTT pool is online" in log.read_text())
        sender = await broker.dashboard(RESULT)
        stand_in.script += [Answer('{"present": true}', delay=MODEL_SECONDS)] * RUNS
        start = time.perf_counter()
        for number in range(RUNS):
            sender.publish(RUN, str(number))
        await until(lambda: len(sender.heard) >= RUNS, 120)
        rate = RUNS / (time.perf_counter() - start)
    results = [json.loads(text) for text in sender.payloads(RESULT)]
    shares = Counter(result["by"] for result in results if result["status"] == "ok")
    assert shares.total() == RUNS, results
    print(f"| {drivers} | {rate:.1f} | {drivers / MODEL_SECONDS:.1f} | {', '.join(map(str, shares.values()))} |")


async def main() -> None:
    print(f"{RUNS} requests at once, on a stand-in that takes {MODEL_SECONDS} s\n")
    print("| Drivers | Runs a second | The stand-in's limit | Runs of each |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        async with Broker("mosquitto", Path(folder)) as broker, StandIn() as stand_in:
            for drivers in 1, 3:
                await measure(drivers, broker, stand_in)


if __name__ == "__main__":
    uvloop.run(main())
