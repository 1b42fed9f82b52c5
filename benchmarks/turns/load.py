"""Conversations that each send their next prompt on hearing the last answer. Every side gets the same ones."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.support.rig import Driver, cpu_seconds
from driver.config.mqtt import MqttSettings
from driver.transports.mqtt.broker import Broker
from driver.transports.mqtt.connection import Message, connected

SESSIONS = [f"s{number}" for number in range(50)]
HISTORY = 4  # turns, as by default
TOPIC = "hsyco/aigen/session"
_TURN_DEADLINE = 120
_THINGS = "the hall light", "the gate", "the boiler", "the blinds upstairs", "the garage door", "the pool's pump"

Talk = Callable[[str], Awaitable[None]]  # sends a prompt, and waits for its answer


@dataclass(frozen=True)
class Pace:
    rate: float
    cpu_ms: float  # a turn
    rig_ms: float  # the load's, the provider's and the broker's


def prompt(chance: random.Random) -> str:
    """Of varying length, so that the token counts change, and are published."""
    things = ", ".join(chance.choices(_THINGS, k=chance.randint(1, 8)))
    return f"What happened in the last {chance.randint(2, 99)} minutes to {things}?"


@asynccontextmanager
async def on_line(server: Driver, sessions: Sequence[str] = SESSIONS) -> AsyncIterator[list[Talk]]:
    """A connection each, subscribed to all of its session's datapoints."""
    async with AsyncExitStack() as stack:
        talks = []
        for session in sessions:
            link = await server.connect()
            stack.enter_context(closing(link.writer))
            await link.request(f"SUB aigen.session.{session}.*")
            talks.append(partial(link.turn, session))
        yield talks


@asynccontextmanager
async def on_mqtt(url: str) -> AsyncIterator[list[Talk]]:
    """One client, subscribed to all that is published."""
    waiting: dict[str, asyncio.Future[None]] = {}

    def receive(message: Message) -> None:
        session, _, name = message.topic.removeprefix(f"{TOPIC}/").partition("/")
        if message.payload and not message.retained and name == "response":
            waiting.pop(session).set_result(None)
        elif message.payload and name == "error":
            waiting.pop(session).set_exception(RuntimeError(message.payload.decode()))

    async def talk(session: str, text: str) -> None:
        waiting[session] = answered = asyncio.get_running_loop().create_future()
        connection.publish(f"{TOPIC}/{session}/send/set", text.encode())
        await answered

    async with connected(Broker(MqttSettings(url=url), Path()), "load", receive) as connection:
        await connection.subscribe(["hsyco/#"])
        yield [partial(talk, session) for session in SESSIONS]


async def converse(talks: Sequence[Talk], turns: int) -> None:
    async def one(talk: Talk, chance: random.Random) -> None:
        for _ in range(turns):
            async with asyncio.timeout(_TURN_DEADLINE):
                await talk(prompt(chance))

    await asyncio.gather(*(one(talk, random.Random(seed)) for seed, talk in enumerate(talks)))


async def pace(talks: Sequence[Talk], turns: int, pid: int, rig: Sequence[int] = ()) -> Pace:
    """`turns` each, after as many as fill the history and warm the process up."""

    def clocks() -> tuple[float, float, float]:
        return time.perf_counter(), cpu_seconds(pid), time.process_time() + sum(map(cpu_seconds, rig))

    await converse(talks, max(HISTORY, turns // 4))
    before = clocks()
    await converse(talks, turns)
    seconds, cpu, others = ((end - start) / (turns * len(talks)) for start, end in zip(before, clocks(), strict=True))
    return Pace(1 / seconds, cpu * 1e3, others * 1e3)
