"""Turns a second, CPU, memory and start-up: beside the peers, and on each adapter."""

import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.support.figures import heading, row
from benchmarks.support.rig import BASE_PATHS, Driver, driver
from benchmarks.turns import peers
from benchmarks.turns.load import HISTORY, Pace, on_line, on_mqtt, pace
from benchmarks.turns.provider import Provider, provider
from benchmarks.turns.report import Target
from sim.process import free_port
from state import disk
from tests.support.processes import memory_mb
from tests.support.services import mosquitto

TURNS = 80  # of each conversation
AGENT_TURNS = 12
ROUNDS = 3


@dataclass(frozen=True)
class Run:
    pace: Pace
    memory: float
    start_up: float
    request: dict  # the last


@dataclass(frozen=True)
class Rig:
    model: Provider
    broker_port: int
    broker_pid: int

    def aigen(self, way: str, *settings: str, adapter: str = "openai_compatible", tools: bool = True):
        def without_tools(home: Path) -> None:
            disk.append(home / "config/aigen_profiles.ini", b"\np.tools = none")

        if way == "MQTT":
            settings += (f"mqtt.url = {self._broker_url}",)
        return driver(self.model.url, adapter, *settings, **({} if tools else {"prepare": without_tools}))

    async def run(self, side: AbstractContextManager[Driver], *ways: str, turns: int = TURNS) -> Run:
        """A load on each way in turn. The pace is the first one's, and the memory is read after the last."""
        paces = []
        with side as server:
            for way in ways:
                async with on_line(server) if way == "line" else on_mqtt(self._broker_url) as talks:
                    paces.append(await pace(talks, turns, server.pid, [self.model.pid, self.broker_pid]))
            return Run(paces[0], memory_mb(server.pid), server.start_up, self.model.seen()["body"])

    @property
    def _broker_url(self) -> str:
        return f"mqtt://127.0.0.1:{self.broker_port}"


@contextmanager
def _rig() -> Iterator[Rig]:
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        yield Rig(stack.enter_context(provider()), port, stack.enter_context(mosquitto(folder, port)).pid)


async def _medians(*sides: Callable[[], Awaitable[Run]]) -> list[Run]:
    """The sides take turns, so that the machine's changes of speed fall on all of them."""
    rounds = [[await side() for side in sides] for _ in range(ROUNDS)]
    return [sorted(runs, key=lambda run: run.pace.rate)[ROUNDS // 2] for runs in zip(*rounds, strict=True)]


def _show(name: str, way: str, run: Run) -> None:
    assert sum(message["role"] != "system" for message in run.request["messages"]) == 2 * HISTORY + 1, run.request
    figures = run.pace.rate, run.pace.cpu_ms, run.pace.rig_ms, run.memory, run.start_up
    row(name, way, len(run.request.get("tools", ())), *figures)


async def beside_peers() -> list[tuple[object, ...]]:
    peers.install()
    heading("Side", "Way", "Tools", "Turns a second", "CPU ms a turn", "The rig's ms", "Memory MB", "Start-up s")
    targets = []
    with _rig() as rig:

        async def agent(way: str) -> Run:
            side = peers.agent(rig.model.url, rig.model.seen()["body"], rig.broker_port if way == "MQTT" else None)
            return await rig.run(side, way, turns=AGENT_TURNS)

        async def with_agent(way: str, ratio: float, *, tools: bool) -> Run:
            ways = dict.fromkeys([way, "line"])
            ours, theirs = await _medians(lambda: rig.run(rig.aigen(way, tools=tools), *ways), partial(agent, way))
            _show("aigen", way, ours)
            _show("pydantic-ai", way, theirs)
            work = f"Turns a second, {way}{'' if tools else ', no tools on either side'}"
            targets.append(Target(work, ours.pace.rate, "pydantic-ai", theirs.pace.rate, ratio, at_least=True))
            return ours

        with rig.aigen("MQTT"):  # so that no timed start is the one that compiles
            pass
        await with_agent("line", 5, tools=True)
        await with_agent("line", 5, tools=False)
        ours = await with_agent("MQTT", 3, tools=True)
        await with_agent("MQTT", 3, tools=False)
        relay = await rig.run(peers.flow(rig.model.url, rig.broker_port), "MQTT", "MQTT")
        _show("Node-RED", "MQTT", relay)
    targets.append(Target("Memory after the load, MB", ours.memory, "Node-RED", relay.memory, 0.5))
    return [target.cells for target in targets]


async def adapters() -> list[tuple[object, ...]]:
    heading("Adapter", "Turns a second", "CPU ms a turn", "With no tools", "Memory MB", "Start-up s")
    targets = []
    with _rig() as rig:

        async def on_adapter(adapter: str, *settings: str, tools: bool = True) -> Run:
            return await rig.run(rig.aigen("line", *settings, adapter=adapter, tools=tools), "line", turns=TURNS // 2)

        for adapter in BASE_PATHS:
            bare, full = await _medians(partial(on_adapter, adapter, tools=False), partial(on_adapter, adapter))
            row(adapter, full.pace.rate, full.pace.cpu_ms, bare.pace.cpu_ms, full.memory, full.start_up)
            work = f"CPU ms a turn with all tools, {adapter}"
            targets.append(Target(work, full.pace.cpu_ms, "no tools", bare.pace.cpu_ms, 1.5))
        [saved] = await _medians(partial(on_adapter, "openai_compatible", "ioserver.aigen.session.persist = true"))
        row("openai_compatible, persisted", saved.pace.rate, saved.pace.cpu_ms, "", saved.memory, saved.start_up)
    return [target.cells for target in targets]
