"""The timeline: recording a stream of changes in the real process, and reading one datapoint among many rows."""

import asyncio
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from benchmarks.support import rig
from benchmarks.support.feeds import LineFeed
from datapoints.table import Table
from driver.clock import system_clock
from driver.config.load import load
from driver.logs import LogFiles
from driver.site.directory import Directory
from driver.site.history.timeline import Timeline
from driver.tools.history.logs import LogQuery, LogTools
from driver.tools.history.timeline import TimelineQuery, TimelineTools
from driver.tools.live.finder import Finder
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from state import database, disk
from state.history.format import CHANGE, DAY, SCHEMA, VERSION, day_of, files_of, micros
from state.history.reader import Reader, Selection

RATE, SECONDS = 5_000, 30
OWN_ROWS, OTHER_NAMES = 1_440, 50_000
FEEDS: list[LineFeed] = []  # keeps their tasks alive
CALLER = Caller("ioserver", frozenset(), "benchmark")
# Row n belongs to name n / per_name, so that the rows come in the order in which the file keeps them.
FILL = """WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :rows)
    INSERT INTO records SELECT :first + n / :per_name, :start + n % :per_name * (:length / :per_name), 0,
    (n % 300) / 10.0, ((n + 299) % 300) / 10.0, 1, NULL FROM numbers"""


def recorded(home: Path) -> int:
    with closing(Reader(files_of(home, 30, 1024))) as reader:
        return reader.counts(Selection(lambda name: name[:2] == "k.", 0, micros(time.time()) + DAY, (CHANGE,))).total()


async def record(url: str, names: int, *settings: str) -> None:
    with rig.driver(url, "openai_compatible", *settings) as driver:
        await (feed := LineFeed()).attach(driver)
        link, delays = await driver.connect(), []
        await link.request("SUB k.ready")
        FEEDS.append(feed)
        feed.send({f"k.d{number}.power": "start" for number in range(names)} | {"k.ready": "1"})
        await link.until(b'"1"\n')
        await asyncio.sleep(2)
        pinging = asyncio.create_task(rig.keep_pinging(link, delays))
        cpu, began, sent = rig.cpu_seconds(driver.pid), time.perf_counter(), 0
        while (elapsed := time.perf_counter() - began) < SECONDS:
            for number in range(sent, sent := int(elapsed * RATE)):
                feed.send({f"k.d{number * 7919 % names}.power": str(number)})
            await asyncio.sleep(0.002)
        cpu = rig.cpu_seconds(driver.pid) - cpu
        pinging.cancel()
        await asyncio.sleep(7)
        cuts = statistics.quantiles(delays, n=100)
        print(
            f"  {names:6} names{', off' if settings else '':5}: {recorded(driver.home)} of {sent} recorded; "
            f"PING {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms; {cpu / SECONDS:.0%} of a core"
        )


def fill(home: Path, rows: int, days: int) -> None:
    """Files as the driver leaves them, of the size at which it starts the next."""
    files, now = files_of(home, 30, 1024), micros(time.time())
    count = max(days, -(-rows * 32 // files.part_bytes))
    edges = {now - days * DAY + number * days * DAY // count for number in range(count + 1)}
    edges = sorted(edges | set(range(now // DAY * DAY, now - days * DAY, -DAY)))
    for start, stop in pairwise(edges):
        path, length = files.part_for(day_of(start), fresh=True).path, stop - start
        own, others = round(OWN_ROWS * length / DAY), rows * length // (days * DAY)
        with closing(database.open_to_write(path, SCHEMA, VERSION)) as file:
            file.executescript("PRAGMA journal_mode=DELETE; PRAGMA synchronous=OFF")
            database.insert(file, "names", [(n, f"k.d{n}.power") for n in range(min(others, OTHER_NAMES) + 2)])
            database.insert(file, "origins", [(1, "HSYCO")])
            database.insert(file, "spans", [(start, stop, "", "")])
            for first, number, per_name in (0, own, own), (1, others - own, -(-others // OTHER_NAMES)):
                if number > 0:
                    file.execute(
                        FILL, {"first": first, "rows": number, "per_name": per_name, "start": start, "length": length}
                    )
            file.commit()


def configured(folder: str):
    home = Path(folder)
    disk.replace(home / "config/aigen.ini", b"timezone = UTC\nline.listen = off")
    disk.replace(home / "config/aigen_profiles.ini", b"")
    return load(home)


async def timed(call, runs: int) -> tuple[float, str]:
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        text = await call()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), text


async def read(rows: int, days: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        config, table, began = configured(folder), Table(system_clock), time.perf_counter()
        fill(config.home, rows, days)
        built, show, timeline = (
            time.perf_counter() - began,
            Presenter(config, system_clock),
            Timeline(config, table, system_clock),
        )
        table.commit({"k.d0.power": "0"}, "HSYCO")
        tools = TimelineTools(config, table, timeline, show, Finder(config, table, Directory(config)))
        async with timeline.recording():
            seconds, text = await timed(lambda: tools.timeline_io(TimelineQuery(pattern="k.d0.power"), CALLER), 41)
            everything, _ = await timed(lambda: tools.timeline_all(TimelineQuery(since="1h"), CALLER), 1)
        size = sum(part.size for part in timeline.files.parts()) / 1e6
        changes = next(line for line in text.splitlines() if line.endswith("in all."))
        print(
            f"  {rows:8} rows in {days:2} days ({size:3.0f} MB, built in {built:2.0f} s): {seconds * 1e3:4.1f} ms for "
            f"{changes[:-8]}; every datapoint's last hour in {everything:.1f} s"
        )
        return seconds


async def search_log() -> None:
    with tempfile.TemporaryDirectory() as folder:
        config, now = configured(folder), system_clock()
        lines = "".join(f"{now:%Y.%m.%d %H:%M:%S}.000 - IO MONITOR: k.d{n}.power = {n % 997}\n" for n in range(16_000))
        error = f"{now:%Y.%m.%d %H:%M:%S}.000 + the bus timed out\n"
        disk.replace(
            config.root / f"logs/{now:%Y/%m%d}-message.log", (error + lines * (200_000_000 // len(lines))).encode()
        )
        ours = LogFiles(config.home, 30, "info", config.secrets.mask, system_clock)
        tools = LogTools(config, ours, Presenter(config, system_clock))
        for filters in {}, {"level": "error"}, {"query": "timed out"}, {"query": "k.d77."}, {"query": "power"}:
            seconds, text = await timed(lambda given=filters: tools.log_read(LogQuery(**given), CALLER), 1)
            print(f"  {filters or 'no filter'!s:24} {seconds:4.1f} s for {text.split()[0]} lines")


async def main() -> None:
    print(f"{RATE} changes a second for {SECONDS} s, on SQLite {sqlite3.sqlite_version}")
    with rig.stand_in() as url:
        await record(url, 50_000, "timeline.days = 0")
        await record(url, 50_000)
        await record(url, 50)
    print("One datapoint's last day, through hsyco_timeline_io")
    for days in 1, 30:
        small, large = await read(100_000, days), await read(10_000_000, days)
        print(f"  {large / small:.2f} times as long")
    print("An HSYCO log of 200 MB, through hsyco_log_read")
    await search_log()


if __name__ == "__main__":
    asyncio.run(main())
