"""The tests' site in a temporary folder, and a host's reports to it."""

import tempfile
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from sim.building import Building
from sim.building.catalog import catalog_csv
from sim.provider import StandIn
from tests.support.client import Client
from tests.support.site import Site
from tests.support.web import Web


@asynccontextmanager
async def temporary_web(stand_in: StandIn) -> AsyncIterator[Web]:
    with tempfile.TemporaryDirectory() as folder:
        web = Web(Site(Path(folder, "home"), stand_in))
        try:
            yield web
        finally:
            await web.close()
            await web.site.stop()


def partly_lit(size: int = 0) -> Building:
    building = Building(size=size)
    for name in [name for name, device in building.devices.items() if device.kind == "light"][::3]:
        building.command(name, "1")
    return building


def write_catalog(site: Site, building: Building) -> None:
    (site.home / "config/catalog.csv").write_bytes(catalog_csv(building))


async def hosting(site: Site, values: dict[str, str]) -> Client:
    await (host := await site.client()).request("HOST k.*")
    await report(host, values.items())
    return host


async def report(host: Client, values: Iterable[tuple[str, object]]) -> None:
    await request_all(host, (f"STATE {name} = {value}" for name, value in values))


async def request_all(client: Client, lines: Iterable[str]) -> None:
    lines = list(lines)
    client.send("\n".join(lines))
    for line in lines:
        assert (reply := await client.reply()) == "OK", f"{line}: {reply}"
