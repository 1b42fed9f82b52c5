"""The log of the real process."""

import re
import shutil
from itertools import count

import pytest

from tests.support.installation import write
from tests.support.running import PATIENCE, Running
from tests.support.time import until

pytestmark = pytest.mark.slow

CAP = 40_000
# A small cap, the day in a file, and standard error taken for the journal.
PATCH = f"""
import os, pathlib, sys
from datetime import UTC, datetime
import driver.clock, driver.logs
day, driver.logs.MAX_BYTES = pathlib.Path(sys.argv[-1]).with_name("day"), {CAP}
driver.clock.system_clock = lambda: datetime.now(UTC).replace(2026, 7, int(day.readlink().name), 12)
os.environ["JOURNAL_STREAM"] = "{{0.st_dev}}:{{0.st_ino}}".format(os.fstat(2))
"""


async def test_files_turn_over_and_the_journal_gets_priorities(site, tmp_path):
    folder, numbers = site.home / "state/logs", count()

    def set_day(day):
        (link := tmp_path / "next").symlink_to(str(day))
        link.replace(tmp_path / "day")

    def text():
        while True:
            try:
                return "".join(path.read_text() for path in sorted(folder.glob("*")))
            except FileNotFoundError:  # pruned meanwhile
                continue

    async def log(words=""):
        await client.write("$say", line := f"line {next(numbers)} {words}.")
        await until(lambda: line in text(), PATIENCE)

    set_day(1)
    write(site.home / "rules.txt", "$say : LOG = $say\nnonsense\n")
    site.configure("rules = rules.txt\nlog.days = 2")
    async with Running(site, patch=PATCH) as driver:
        client = await driver.start()
        for day in range(2, 6):
            set_day(day)
            await log()
        assert [path.name[:10] for path in sorted(folder.iterdir())] == ["2026-07-03", "2026-07-04", "2026-07-05"]

        moved = max(folder.iterdir()).rename(tmp_path / "moved.log")
        await log("after a move")
        assert "after a move" not in moved.read_text()
        shutil.rmtree(folder)
        await log("after the folder went")
        for _ in range(40):
            await log("x" * 1500)
        assert CAP / 2 < len(text()) < CAP + 2000
        await driver.stop()
        assert not driver.lines("cannot be written")
        assert f"<6>aigen is running on {site.home}\n" in driver.log
        assert re.match("<[34]>rules.txt", driver.lines("rules.txt:2")[0])

        site.configure("colour = red")
        await driver.launch()
        await driver.logged("<3>Error: ")
