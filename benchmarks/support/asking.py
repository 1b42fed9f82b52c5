"""Times a cam: prompt from the datapoint write to the request's arrival at the provider."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from benchmarks.support.rig import PASSWORD, Driver, driver
from driver.config.values import Address
from driver.transports.client import LineClient
from sim.background import in_background
from sim.provider import StandIn


@dataclass(frozen=True)
class Asker:
    driver: Driver
    client: LineClient
    provider: StandIn

    def ask(self, *tokens: str, apart: float = 0) -> list[tuple[float, bytes]]:
        """Each token in a session of its own. Gives the seconds that each took, and its last picture."""
        self.provider.requests.clear()
        written = []
        for number, token in enumerate(tokens):
            time.sleep(apart)
            written.append(time.monotonic())
            self.client.write(f"aigen.session.s{number}.send", f"{token} {number}")
        values = {}
        while sum(value == "idle" for value in values.values()) < len(tokens):
            name, value = self.client.next_change()
            values[name] = value
            if value == "error" or (name.endswith("warning") and value):
                raise RuntimeError(f"{name} = {value}")
        by_number = {int(seen.messages[-1].text.split()[-1]): seen for seen in self.provider.requests}
        return [(by_number[n].received - at, by_number[n].messages[-1].images[-1]) for n, at in enumerate(written)]


@contextmanager
def asker(*settings: str) -> Iterator[Asker]:
    with (
        in_background(StandIn()) as provider,
        driver(
            provider.url, "openai_compatible", "ioserver.aigen.history = false", "timezone = UTC", *settings
        ) as running,
        LineClient(Address("127.0.0.1", running.port), PASSWORD) as client,
    ):
        client.request("SUB aigen.session.*.status")
        client.request("SUB aigen.session.*.warning")
        yield Asker(running, client, provider)
