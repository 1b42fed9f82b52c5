"""More than the timeline, the audit and the log may keep, or may hold back for a disk that hangs."""

from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from sim.provider import Answer
from tests.support import audit
from tests.support.capped import Capped, passes, replies, sparse
from tests.support.installation import write
from tests.support.time import until
from tests.support.tools import use

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

# A stand-in for a disk that hangs: SQLite's rows wait while a file is there.
MAY_HANG = """
import sys, time
from pathlib import Path
from state import database

def insert(*given, insert=database.insert):
    while Path(sys.argv[-1], "hung").exists():
        time.sleep(0.05)
    insert(*given)

database.insert = insert
"""


@pytest.fixture
async def capped(web):
    async with Capped(web, MAY_HANG) as driver:
        yield driver
        await driver.stop()


@contextmanager
def hung(home):
    flag = write(home / "hung", "")
    try:
        yield
    finally:
        flag.unlink()


def size_of(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


@passes("history.md: more than 200,000 records or 32 MB of values waiting", "history.md: `timeline.max_mb`")
@pytest.mark.parametrize(("changes", "filler"), [(450_000, ""), (150_000, "\U0001f525" * 490)], ids=["many", "long"])
async def test_the_timeline(capped, site, changes, filler):
    client = await capped.begin("timeline.max_mb = 4")
    await client.request("HOST k.*")
    with hung(site.home):
        for start in range(0, changes, 5_000):
            states = (f"STATE k.a = {number}{filler}" for number in range(start, start + 5_000))
            assert await replies(client, states) == {"OK": 5_000}
        await capped.logged("the timeline is losing records")
    assert "records lost" in await use(site, client, "timeline_stats")
    await capped.is_well(grown_mb=350)
    await capped.stop()
    assert 2e6 < size_of(site.home / "state/timeline") <= 4e6
    await capped.start()


@passes("audit.md: up to 64 MB of records wait in memory", "audit.md: `audit.max_mb`")
async def test_the_audit(capped, site, stand_in):
    client, text = await capped.begin("audit.text = session\naudit.max_mb = 16"), "word " * 3_200
    stand_in.respond = lambda _: Answer(text)
    with hung(site.home):
        for number in range(2_500):
            assert (await client.ask(f"{number} {text}"))["status"] == "idle"
            stand_in.requests.clear()
            client.heard.clear()
        await capped.logged("the audit is losing")
    await capped.is_well(grown_mb=200)
    await capped.stop()
    assert "lost" in {record["status"] for record in audit.on_disk(site.home)}
    assert 8e6 < size_of(site.home / "state/audit") <= 16e6
    await capped.start()


@passes("history.md: up to 100 MB")
async def test_the_log(capped, site):
    folder, today = site.home / "state/logs", datetime.now(UTC).date()
    for number in range(1, 17):
        sparse(folder / f"{today}.{number:05}.log", 6_000_000)
    write(site.home / "rules.txt", "$a : LOG = $a")
    client = await capped.begin("rules = rules.txt")
    for number in range(15_000):
        await client.write("$a", f"line {number} ".ljust(1_900, "x"))
    await until(lambda: b"line 14999 " in max(folder.iterdir()).read_bytes())
    assert 80e6 < size_of(folder) <= 100e6
    await capped.is_well(grown_mb=80)
