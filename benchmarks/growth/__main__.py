"""Every tool, command and transport on a usual site and on one ten times as large. SEED repeats an earlier site."""

import asyncio
import os
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.growth.commands import commands
from benchmarks.growth.home import USUAL
from benchmarks.growth.site import running
from benchmarks.growth.stopwatch import Stopwatch, Timing
from benchmarks.growth.tools import tools
from benchmarks.growth.transports import transports
from benchmarks.support.parts import chosen

# A case is flagged if it grows this many times as fast as its job, and by more milliseconds than noise explains.
SLACK, NOISE = 2, 5
LONG_STALL = 50


async def measure(parts: list[Callable], seed: int, scale: int) -> dict[str, Timing]:
    watch = Stopwatch()
    with tempfile.TemporaryDirectory() as folder:
        async with running(Path(folder), seed, scale, watch) as site:
            for part in parts:
                await part(site)
    return watch.timings


def flags(usual: Timing, large: Timing) -> str:
    grows = large.best > usual.best * usual.job * SLACK and large.best > usual.best * usual.job + NOISE
    return ", ".join(["**grows**"] * grows + ["**stalls**"] * ((large.ping or 0) > LONG_STALL))


def main() -> None:
    parts, seed = chosen(tools, commands, transports), int(os.environ.get("SEED") or random.randrange(10**6))
    print(f"SEED={seed}. The usual site: {', '.join(f'{size:,} {what}' for what, size in USUAL.items())}.\n")
    # Not on uvloop, whose writing end of a pty also reads from it.
    usual, large = (asyncio.run(measure(parts, seed, scale)) for scale in (1, 10))
    print("| Work | Usual ms | Tenfold ms | Ratio | The job's | First time, tenfold, ms | Worst PING ms | |")
    print("|---" * 8 + "|")
    for label, small in usual.items():
        job, first, best, ping = large[label]
        times = f"{small.best:.1f} | {best:.1f} | {best / small.best:.1f} | {job} | {first:.0f}"
        print(f"| {label} | {times} | {'' if ping is None else f'{ping:.0f}'} | {flags(small, large[label])} |")
    print(f"\n{sum(bool(flags(small, large[label])) for label, small in usual.items())} of {len(usual)} are flagged.")


if __name__ == "__main__":
    main()
