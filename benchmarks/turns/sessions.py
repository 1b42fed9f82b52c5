"""Many sessions: waiting on a slow provider, and being opened, restored and closed."""

import asyncio
import statistics
import time
from contextlib import closing
from functools import partial

from benchmarks.support.figures import heading, row
from benchmarks.support.rig import Link, cpu_seconds, driver, keep_pinging
from benchmarks.turns.history import PERSIST, write_sessions
from benchmarks.turns.load import HISTORY
from benchmarks.turns.provider import provider
from benchmarks.turns.report import verdict
from tests.support.processes import memory_mb

DELAY = 5
CROWD = 1_000
P99_MS = 20


async def _sent_at_once(sessions: int) -> tuple[int, float]:
    with provider(DELAY) as model, driver(model.url) as running:
        link, pings = await running.connect(), []
        await link.request("SUB aigen.session.*.status")
        pinging = asyncio.create_task(keep_pinging(await running.connect(), pings))
        began = time.perf_counter()
        link.writer.write("".join(f"IO aigen.session.s{number}.send = hello\n" for number in range(sessions)).encode())
        for _ in range(sessions):
            await link.until(b'.status = "idle"\n')
        seconds = time.perf_counter() - began
        pinging.cancel()
        at_once, p99 = model.seen()["at_once"], statistics.quantiles(pings, n=100)[-1]
        row(sessions, at_once, seconds, p99, max(pings), memory_mb(running.pid))
    return at_once, p99


async def waiting() -> list[tuple[object, ...]]:
    heading("Sessions sent at once", "In flight", "All answered after, s", "PING p99 ms", "Worst ms", "Memory MB")
    (_, alone), (at_once, p99) = await _sent_at_once(1), await _sent_at_once(CROWD)
    work, ratio = f"{CROWD:,} sessions on a slow provider", f"{p99 / alone:.2f}x"
    return [
        (f"{work}: in flight", at_once, "one session", 1, "", "all", verdict(at_once == CROWD)),
        (f"{work}: PING p99, ms", p99, "one session", alone, ratio, f"under {P99_MS} ms", verdict(p99 < P99_MS)),
    ]


async def _cpu_ms_each(link: Link, pid: int, lines: list[str]) -> float:
    """One at a time, so that no change shares its work with another."""
    began = cpu_seconds(pid)
    for line in lines:
        await link.request(line)
    return (cpu_seconds(pid) - began) * 1e3 / len(lines)


async def crowds() -> list[tuple[object, ...]]:
    heading("Sessions", "Open, CPU ms each", "Close, CPU ms each", "Start-up with them saved, s", "Memory then, MB")
    for count in CROWD, 10 * CROWD:
        names = [f"s{number}" for number in range(count)]
        with provider() as model:
            with driver(model.url) as running, closing((link := await running.connect()).writer):
                await link.request("SUB aigen.session.list")
                opening = await _cpu_ms_each(link, running.pid, [f"IO aigen.session.new = {name}" for name in names])
                ending = await _cpu_ms_each(link, running.pid, [f"IO aigen.session.{name}.close = 1" for name in names])
            prepare = partial(write_sessions, names=names, turns=HISTORY)
            with driver(model.url, "openai_compatible", PERSIST, prepare=prepare) as running:
                row(count, opening, ending, running.start_up, memory_mb(running.pid))
    return []
