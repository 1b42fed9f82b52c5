"""The driver's own process, with a time of day that a test can step, and with waits that it can skip."""

import struct
import time
from pathlib import Path

from tests.support.running import PATIENCE, Running
from tests.support.services import installed
from tests.support.time import until


class Warped(Running):
    def __init__(self, site, through=(), patch=""):
        self._file = site.home.with_name("clocks")
        self._file.write_bytes(bytes(16))
        self._wall = self._steady = 0.0
        super().__init__(site, through, patch=Path(__file__).with_name("warp.py").read_text() + patch)

    async def start(self):
        self.line = await super().start()
        return self.line

    @property
    def now(self):
        return time.time() + self._wall

    def set(self, timestamp):
        """Steps the time of day alone, as NTP does."""
        self._wall = timestamp - time.time()
        self._write()

    async def skip(self, seconds):
        """Time passes at once. A check of the provider that this makes due is let finish, or the next would fail it."""
        stand_in, listings = self.site.stand_in, self.site.stand_in.listings
        self._wall, self._steady = self._wall + seconds, self._steady + seconds
        self._write()
        await self.line.request("PING")
        if seconds >= 15:
            await until(lambda: stand_in.listings > listings or not stand_in.is_listening, PATIENCE)
        for _ in range(20):
            await self.line.request("PING")

    async def news(self, since):
        """The messages from that line of the log on, with their levels and without their times."""
        await self.line.request("PING")
        return [line.split(" ", 2)[-1].strip() for line in self.log[since:]]

    def _write(self):
        with self._file.open("r+b") as file:
            file.write(struct.pack("dd", self._wall, self._steady))


class Untouched(Warped):
    """The process as it is installed. libfaketime steps its time of day, and no wait is skipped."""

    def __init__(self, site):
        self._file, self._wall = site.home.with_name("offset"), 0.0
        self._write()
        environment = {
            "LD_PRELOAD": installed("programs", "lib/faketime/libfaketimeMT.so.1"),
            "FAKETIME_TIMESTAMP_FILE": self._file,
            "FAKETIME_NO_CACHE": 1,
            "FAKETIME_DONT_FAKE_MONOTONIC": 1,
            "NO_FAKE_STAT": 1,
        }
        Running.__init__(self, site, through=["env", *(f"{name}={value}" for name, value in environment.items())])

    async def skip(self, seconds):
        pass

    def _write(self):
        (draft := self._file.with_suffix(".new")).write_text(f"{self._wall:+.0f}")
        draft.replace(self._file)
