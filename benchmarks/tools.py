"""The lights question on sites of several sizes: what is sent to the provider, and how long the live tools take."""

import asyncio
import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.support.rig import keep_pinging
from sim.building import Building
from sim.building.catalog import catalog_csv
from sim.provider import Answer, Call, StandIn
from tests.support.site import Site
from tests.support.tools import use

SIZES = 50, 5_000, 50_000
CALLS = {
    "io_query": {"kind": "light", "value": "on"},
    "state_search": {"query": "kitchen temperature"},
    "status_summary": {},
    "catalog_get": {},
}


async def bytes_sent(site: Site, client) -> int:
    site.stand_in.script += Answer(calls=[Call("hsyco_io_query", CALLS["io_query"])]), Answer("That many.")
    await client.ask("How many lights are on right now?", "lights")
    return sum(len(json.dumps(seen.body)) for seen in site.stand_in.requests[-2:])


async def milliseconds(site: Site, client, tool: str) -> float:
    """From the request that gets the call to the one that brings its result."""
    times = []
    for _ in range(5):
        await use(site, client, tool, **CALLS[tool])
        asked, answered = site.stand_in.requests[-2:]
        times.append((answered.received - asked.received) * 1e3)
    return statistics.median(times)


async def measure(size: int, home: Path, stand_in: StandIn) -> list[object]:
    building, site = Building(size=size), Site(home, stand_in)
    for name in [name for name, device in building.devices.items() if device.kind == "light"][::3]:
        building.command(name, "1")
    site.configure()
    (home / "config/catalog.csv").write_bytes(catalog_csv(building))
    async with site.process():
        client, host, delays = await site.client(), await site.client(), []
        host.send("\n".join(["HOST k.*", *(f"STATE {name} = {value}" for name, value in building.values.items())]))
        for _ in range(size + 1):
            await host.reply()
        pinging = asyncio.create_task(keep_pinging(host, delays))
        sent = await bytes_sent(site, client)
        first = (stand_in.requests[-1].received - stand_in.requests[-2].received) * 1e3
        times = [await milliseconds(site, client, tool) for tool in CALLS]
        pinging.cancel()
        await site.stop()
    return [size, sent, *(f"{ms:.0f}" for ms in (first, *times, statistics.quantiles(delays, n=100)[98]))]


async def main() -> None:
    columns = ["Datapoints", "Bytes sent", "First call ms", *(f"`{tool}` ms" for tool in CALLS), "PING p99 ms"]
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    async with StandIn() as stand_in:
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                print(f"| {' | '.join(map(str, await measure(size, Path(folder, 'home'), stand_in)))} |")


if __name__ == "__main__":
    asyncio.run(main())
