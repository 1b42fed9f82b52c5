"""The real process under the operating system's memory cap, and input that is far too large."""

import re
from collections import Counter
from pathlib import Path

from tests.support.chat import NO_TITLES
from tests.support.running import Running
from tests.support.warped import Warped

MB, GB = 2**20, 2**30
CAP_MB = 768  # for each process, with its threads' stacks


def passes(*limits):
    """Names the limits that a test passes, which test_coverage.py compares with the manual.

    Each is a setting, a row of the fixed limits as "Area: What", or words of another page as "page.md: words".
    """
    return lambda test: test


class Capped(Running):
    def __init__(self, web, patch=""):
        super().__init__(web.site, ["sh", "-c", f'ulimit -d {CAP_MB * 1024} && exec "$@"', "sh"], patch=patch)
        self.web, self.home = web, web.site.home

    async def begin(self, settings="", profile="", **options):
        """Returns a line client. The session `kept` has a turn, which nothing that follows may lose."""
        self.web.configure(NO_TITLES + settings, profile, **options)
        await self.start()
        await self.line.ask("before", "kept")
        self._peak_at_start = self._peak_mb()
        return self.line

    async def start(self):
        self.line = await super().start()
        assert re.search(rf"data size +{CAP_MB * MB} ", self._about("limits"))
        self._peak_at_start = self._peak_mb()
        return self.line

    async def is_well(self, *, grown_mb):
        """It answers, has lost nothing, and its memory has at no moment grown by more than that."""
        assert await self.line.request("PING") == "OK"
        assert (await self.line.ask("after", "kept"))["status"] == "idle"
        assert self.site.conversation[0] == "before" and self.site.prompt == "after"
        grown = self._peak_mb() - self._peak_at_start
        assert grown < grown_mb, f"it grew by {grown:.0f} MB"
        assert not self.lines("MemoryError")

    def _peak_mb(self):
        return int(re.search(r"VmHWM:\s*(\d+)", self._about("status"))[1]) / 1024

    def _about(self, name):
        return Path(f"/proc/{self.process.pid}/{name}").read_text()


class CappedAndWarped(Capped, Warped):
    """For deadlines."""


async def replies(client, lines):
    """How often each reply came, to requests that do not wait for one another."""
    lines = list(lines)
    client.send("\n".join(lines))
    return Counter([await client.reply() for _ in lines])


def cookie_of(caller):
    return "; ".join(f"{cookie.key}={cookie.value}" for cookie in caller.http.cookie_jar)


def sparse(path, size=100 * GB, start=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)
