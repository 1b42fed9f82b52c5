"""Turns a second, CPU, memory and start-up: beside the peers, and on each adapter."""

import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Run:
    pace: Pace
    memory: float
    start_up: float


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
            return Run(paces[0], memory_mb(server.pid), server.start_up)

    @property
    def _broker_url(self) -> str:
        return f"mqtt://127.0.0.1:{self.broker_port}"


@contextmanager
def _rig() -> Iterator[Rig]:
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        yield Rig(stack.enter_context(provider()), port, stack.enter_context(mosquitto(folder, port)).pid)


async def beside_peers() -> list[tuple[object, ...]]:
    peers.install()
    heading("Side", "Way", "Tools", "Turns a second", "CPU ms a turn", "The rig's ms", "Memory MB", "Start-up s")
    targets = []
    with _rig() as rig:

        async def shown(name: str, side: AbstractContextManager[Driver], *ways: str, turns: int = TURNS) -> Run:
            run, request = await rig.run(side, *ways, turns=turns), rig.model.seen()["body"]
            assert sum(message["role"] != "system" for message in request["messages"]) == 2 * HISTORY + 1, request
            figures = run.pace.rate, run.pace.cpu_ms, run.pace.rig_ms, run.memory, run.start_up
            row(name, ways[0], len(request.get("tools", ())), *figures)
            return run

        async def with_agent(way: str, ratio: float, *, tools: bool) -> Run:
            ours = await shown("aigen", rig.aigen(way, tools=tools), *dict.fromkeys([way, "line"]))
            agent = peers.agent(rig.model.url, rig.model.seen()["body"], rig.broker_port if way == "MQTT" else None)
            theirs = await shown("pydantic-ai", agent, way, turns=AGENT_TURNS)
            work = f"Turns a second, {way}{'' if tools else ', no tools on either side'}"
            targets.append(Target(work, ours.pace.rate, "pydantic-ai", theirs.pace.rate, ratio, at_least=True))
            return ours

        with rig.aigen("MQTT"):  # so that no timed start is the one that compiles
            pass
        await with_agent("line", 5, tools=True)
        await with_agent("line", 5, tools=False)
        ours = await with_agent("MQTT", 3, tools=True)
        await with_agent("MQTT", 3, tools=False)
        relay = await shown("Node-RED", peers.flow(rig.model.url, rig.broker_port), "MQTT", "MQTT")
    targets.append(Target("Memory after the load, MB", ours.memory, "Node-RED", relay.memory, 0.5))
    return [target.cells for target in targets]


async def adapters() -> list[tuple[object, ...]]:
    heading("Adapter", "Turns a second", "CPU ms a turn", "With no tools", "Memory MB", "Start-up s")
    targets = []
    with _rig() as rig:
        for adapter in BASE_PATHS:
            bare, full = [await rig.run(rig.aigen("line", adapter=adapter, tools=t), "line") for t in (False, True)]
            row(adapter, full.pace.rate, full.pace.cpu_ms, bare.pace.cpu_ms, full.memory, full.start_up)
            work = f"CPU ms a turn with all tools, {adapter}"
            targets.append(Target(work, full.pace.cpu_ms, "no tools", bare.pace.cpu_ms, 1.5))
        saved = await rig.run(rig.aigen("line", "ioserver.aigen.session.persist = true"), "line")
        row("openai_compatible, persisted", saved.pace.rate, saved.pace.cpu_ms, "", saved.memory, saved.start_up)
    return [target.cells for target in targets]
