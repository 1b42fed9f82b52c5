"""All that a site has besides the driver: the building, HSYCO and its link, cameras, a broker and a provider."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from datapoints.hosts import LINK_STATUS
from driver.config import settings
from driver.config.load import machine_zone
from driver.config.values import Address
from driver.transports.client import LineClient, LinkError
from sim.background import in_background
from sim.broker import embedded_broker
from sim.building import CAMERAS, Building
from sim.camera import SimCamera
from sim.hsyco import SimHsyco, StandInLink
from sim.process import free_port
from sim.provider import StandIn

MQTT_USER = "demo"
_PATIENCE = 120

T = TypeVar("T")


@dataclass
class Surroundings:
    """They run on threads of their own. One fresh password opens all but the occupant's page."""

    password: str
    line: Address
    http: Address
    broker_port: int
    hsyco: SimHsyco
    stand_in: StandIn
    cameras: dict[str, SimCamera]
    occupant_password: str = field(default_factory=partial(secrets.token_hex, 6))
    loop: asyncio.AbstractEventLoop = field(init=False)

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        """On the building's own thread."""

        async def there() -> T:
            return function(*arguments)

        return asyncio.run_coroutine_threadsafe(there(), self.loop).result()

    def wait_for_link(self, client: LineClient) -> None:
        wait_for_values(client, {LINK_STATUS: "online"})


def wait_for_values(client: LineClient, values: Mapping[str, str]) -> None:
    deadline = time.monotonic() + _PATIENCE
    while behind := [name for name, value in values.items() if client.read(name) != value]:
        if time.monotonic() > deadline:
            raise LinkError(f"{behind[0]} did not become {values[behind[0]]} within {_PATIENCE} s")
        time.sleep(0.01)


@contextmanager
def surroundings(home: Path, size: int = 0) -> Iterator[Surroundings]:
    building, password = Building(size=size, zone=machine_zone(home / settings.FILE)), secrets.token_hex(12)
    around = Surroundings(
        password,
        Address("127.0.0.1", free_port()),
        Address("127.0.0.1", free_port()),
        free_port(),
        SimHsyco(building, home / "hsyco", password),
        StandIn(),
        {name: SimCamera(partial(building.scene, name), fps=5, gop=5) for name in CAMERAS},
    )
    with ExitStack() as stack:
        stack.enter_context(in_background(_servers(around)))
        for camera in around.cameras.values():
            stack.enter_context(camera)
        yield around


@asynccontextmanager
async def _servers(around: Surroundings) -> AsyncIterator[None]:
    around.loop = asyncio.get_running_loop()
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(around.hsyco.building)
        await stack.enter_async_context(around.hsyco)
        await stack.enter_async_context(StandInLink(around.hsyco, around.line, around.password))
        await stack.enter_async_context(embedded_broker(around.broker_port, (MQTT_USER, around.password)))
        await stack.enter_async_context(around.stand_in)
        yield
