"""What the audit adds to a turn, and how quickly a million records are searched."""

import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC
from pathlib import Path

import uvloop

from benchmarks.support.figures import heading, row
from benchmarks.support.records import record
from benchmarks.support.rig import driver, stand_in
from benchmarks.turns.load import on_line, pace
from state.audit.filters import Filter
from state.audit.format import files_of
from state.audit.reader import Reader, Totals
from state.audit.writer import Writer
from state.history.format import DAY, micros
from tests.support.processes import memory_mb

DAYS = 90
BATCH = 2_000
TURNS = 60  # of each conversation


async def turns() -> None:
    heading("Audit", "Turns a second", "CPU ms a turn", "Memory MB", "Start-up s")
    with stand_in() as url:
        for label, *settings in ("off", "audit.days = 0"), ("default",), ("with text", "audit.text = session"):
            with driver(url, "ollama", *settings) as running:
                async with on_line(running) as talks:
                    found = await pace(talks, TURNS, running.pid)
                row(label, found.rate, found.cpu_ms, memory_mb(running.pid), running.start_up)


def timed(label: str, work: Callable[[], object]) -> None:
    start = time.perf_counter()
    work()
    print(f"| {label} | {(time.perf_counter() - start) * 1e3:.0f} |")


def searches(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files, first = files_of(Path(folder), DAYS, 1024), micros(time.time()) - DAYS * DAY
        writer, step, start = Writer(files), DAYS * DAY // count, time.perf_counter()
        for at in range(0, count, BATCH):
            writer.write([record(n, first + n * step) for n in range(at, min(at + BATCH, count))], set(), None)
        writer.close()
        rate, size = count / (time.perf_counter() - start), sum(part.size for part in files.parts())
        print(f"\n{count:,} records with text: {rate:,.0f} a second, {size / count:.0f} bytes each\n")
        print("| Read | ms |\n|---|---|")
        memory: dict[object, Totals] = {}
        timed("The newest page", lambda: Reader(files, UTC).page(Filter(), 50))
        timed("The oldest page", lambda: Reader(files, UTC).page(Filter(until=first + 60 * step), 50))
        timed("A datapoint's writes", lambda: Reader(files, UTC).page(Filter(datapoint="k.light.5"), 50))
        timed("Failures, of which there are none", lambda: Reader(files, UTC).page(Filter(failures=True), 50))
        timed("Text that is nowhere", lambda: Reader(files, UTC).page(Filter(text="zebra"), 50))
        timed("Totals", lambda: Reader(files, UTC).totals(Filter(), memory))
        timed("Totals again", lambda: Reader(files, UTC).totals(Filter(), memory))


if __name__ == "__main__":
    uvloop.run(turns())
    searches(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
