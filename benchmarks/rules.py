"""EVENTS rules in the real process: loading them, and a change that fires one rule or none."""

import statistics
import tempfile
import time
from pathlib import Path

import uvloop

from benchmarks.support.rig import Driver, Link, cpu_seconds, driver, stand_in
from driver.config.load import load
from driver.rules.files import rule_problems
from state import disk

CHANGES = 5_000
ROUND_TRIPS = 1_000
RULES = {
    "plain": "IO k.in.{0} AND NOT $away = 1 : $out = IO k.in.{0}",
    "JavaScript": 'IO k.in.{0} AND NOT $away = 1 : {{ varSet("$out", triggerValue) }}',
}


def all_cpu_seconds(pid: int) -> float:
    """With the JavaScript process's."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return sum(cpu_seconds(int(each)) for each in [pid, *children])


async def round_trip(link: Link, value: str) -> float:
    start = time.perf_counter()
    link.writer.write(f"STATE k.in.0 = {value}\n".encode())
    await link.until(f'$out = "{value}"\n'.encode())
    return time.perf_counter() - start


async def cost(running: Driver, link: Link, prefix: str, rules: int) -> float:
    """CPU seconds for each of a burst of changes."""
    cpu = all_cpu_seconds(running.pid)
    link.writer.write("".join(f"STATE {prefix}.{n % rules} = {n}\n" for n in range(CHANGES)).encode())
    await round_trip(link, f"after-{prefix}")
    return (all_cpu_seconds(running.pid) - cpu) / CHANGES


async def measure(url: str, kind: str, rules: int, file: Path) -> None:
    disk.replace(file, "\n".join(RULES[kind].format(number) for number in range(rules)).encode())
    with driver(url, "openai_compatible", f"rules = {file}") as running:
        config = load(running.home)
        await rule_problems(config)  # builds the grammar, which the driver does once
        start = time.perf_counter()
        assert await rule_problems(config) == (rules, [])
        loading = time.perf_counter() - start

        link = await running.connect()
        await link.request("HOST k.*")
        await link.request("SUB $out")
        delay = statistics.median([await round_trip(link, f"trip-{number}") for number in range(ROUND_TRIPS)])
        none, one = await cost(running, link, "k.other", rules), await cost(running, link, "k.in", rules)
        print(f"| {rules} {kind} | {loading * 1e3:.0f} | {none * 1e6:.0f} | {one * 1e6:.0f} | {delay * 1e3:.2f} |")


async def main() -> None:
    print("| Rules | Loading ms | CPU µs a change, no rule | CPU µs a change, one rule | Change to effect, median ms |")
    print("|---|---|---|---|---|")
    with stand_in() as url, tempfile.TemporaryDirectory() as folder:
        for kind in RULES:
            for rules in 100, 1_000:
                await measure(url, kind, rules, Path(folder, "events.txt"))


if __name__ == "__main__":
    uvloop.run(main())
