"""The lights question on sites of several sizes: what is sent to the provider, and how long the live tools take."""

import asyncio
import json
import statistics

from benchmarks.support.figures import heading, p99, row
from benchmarks.support.rig import keep_pinging
from benchmarks.support.sites import hosting, partly_lit, temporary_web, write_catalog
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


async def measure(size: int, site: Site) -> list[object]:
    building, stand_in = partly_lit(size), site.stand_in
    site.configure()
    write_catalog(site, building)
    async with site.process():
        client, host, delays = await site.client(), await hosting(site, building.values), []
        pinging = asyncio.create_task(keep_pinging(host, delays))
        sent = await bytes_sent(site, client)
        first = (stand_in.requests[-1].received - stand_in.requests[-2].received) * 1e3
        times = [await milliseconds(site, client, tool) for tool in CALLS]
        pinging.cancel()
    return [size, sent, *(f"{ms:.0f}" for ms in (first, *times, p99(delays)))]


async def main() -> None:
    heading("Datapoints", "Bytes sent", "First call ms", *(f"`{tool}` ms" for tool in CALLS), "PING p99 ms")
    async with StandIn() as stand_in:
        for size in SIZES:
            async with temporary_web(stand_in) as web:
                row(*await measure(size, web.site))


if __name__ == "__main__":
    asyncio.run(main())
