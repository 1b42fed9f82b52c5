"""The real process under the operating system's memory cap, and input that is far too large."""

import re
from pathlib import Path

from tests.support.chat import NO_TITLES
from tests.support.running import Running

MB, GB = 2**20, 2**30
CAP_MB = 768  # for each process, with its threads' stacks


def passes(*settings):
    """Names the settings whose limits a test passes. test_coverage.py looks for each."""
    return lambda test: test


class Capped(Running):
    def __init__(self, web):
        super().__init__(web.site, ["sh", "-c", f'ulimit -d {CAP_MB * 1024} && exec "$@"', "sh"])
        self.web, self.home = web, web.site.home

    async def begin(self, settings="", profile="", **options):
        """Returns a line client. The session `kept` has a turn, which nothing that follows may lose."""
        self.web.configure(NO_TITLES + settings, profile, **options)
        self.line = await self.start()
        assert re.search(rf"data size +{CAP_MB * MB} ", self._about("limits"))
        await self.line.ask("before", "kept")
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


def cookie_of(caller):
    return "; ".join(f"{cookie.key}={cookie.value}" for cookie in caller.http.cookie_jar)


def sparse(path, size=100 * GB, start=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)
