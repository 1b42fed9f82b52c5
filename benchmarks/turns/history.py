"""Long conversations: the disk's time for one more turn, and the driver's CPU."""

import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from benchmarks.support.figures import heading, row
from benchmarks.support.rig import driver
from benchmarks.turns.load import SESSIONS, on_line, pace, prompt
from benchmarks.turns.provider import provider
from benchmarks.turns.report import Target
from providers.messages import AssistantMessage, Text, Turn, UserMessage
from state.conversation import Conversation, SessionState, encode
from state.home import sessions_folder
from state.sessions import SessionStore

PERSIST = "ioserver.aigen.session.persist = true"
SHORT, LONG = 10, 1_000
APPENDED = 10  # to each conversation
_ANSWER = "The hall light came on at 07:12 and went off at 07:40. Nothing else has changed since then. " * 3


def _turn(chance: random.Random) -> Turn:
    return [UserMessage([Text(prompt(chance))]), AssistantMessage(_ANSWER)]


def write_sessions(home: Path, names: Iterable[str], turns: int) -> None:
    chance, now = random.Random(0), datetime.now(UTC)
    data = encode(Conversation(SessionState(now, now, response=_ANSWER), tuple(_turn(chance) for _ in range(turns))))
    (folder := sessions_folder(home, "aigen")).mkdir(parents=True)
    for name in names:
        (folder / f"{name}.jsonl").write_bytes(data)


async def _one_more_turn(store: SessionStore, name: str, saved: dict[str, Conversation], turn: Turn) -> float:
    """Its two saves, as a session makes them: as it begins and as it ends."""
    state, turns = saved[name].state, saved[name].turns
    saved[name] = Conversation(state, (*turns, turn))
    began = time.perf_counter()
    for conversation in Conversation(replace(state, status="thinking"), turns), saved[name]:
        if error := await store.save(name, conversation):
            raise error
    return (time.perf_counter() - began) * 1e3


async def _disk_ms() -> dict[int, list[float]]:
    """From a restart on. The two lengths take turns, so that the disk's moods fall on both."""
    times, chance = {SHORT: [], LONG: []}, random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        stores = {}
        for length in times:
            write_sessions(home := Path(folder, str(length)), SESSIONS, length)
            store = SessionStore(sessions_folder(home, "aigen"))
            stores[length] = store, (await store.load()).conversations
        os.sync()
        for name in SESSIONS * APPENDED:
            for length, (store, saved) in stores.items():
                times[length].append(await _one_more_turn(store, name, saved, _turn(chance)))
        for store, _ in stores.values():
            await store.close()
    return times


async def _cpu_ms(length: int) -> float:
    names, settings = SESSIONS[:10], (PERSIST, "ioserver.aigen.history.maxsize = 0")
    prepare = partial(write_sessions, names=names, turns=length)
    with provider() as model, driver(model.url, "openai_compatible", *settings, prepare=prepare) as running:
        async with on_line(running, names) as talks:
            cpu_ms = (await pace(talks, APPENDED, running.pid)).cpu_ms
        assert len(model.seen()["body"]["messages"]) > 2 * length
    return cpu_ms


async def history() -> list[tuple[object, ...]]:
    heading("Turns saved", "Disk ms for one more, mean", "Worst", "CPU ms a turn")
    times = await _disk_ms()
    for length in SHORT, 100, LONG:
        disk = (statistics.mean(times[length]), max(times[length])) if length in times else ("", "")
        row(length, *disk, await _cpu_ms(length))
    work = f"Disk ms to append to {LONG:,} turns"
    return [Target(work, statistics.mean(times[LONG]), f"{SHORT} turns", statistics.mean(times[SHORT]), 2).cells]
