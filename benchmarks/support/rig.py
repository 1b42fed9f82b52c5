"""The driver and the stand-in provider as processes of their own, and a line client to time them with."""

import asyncio
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sim.process import driver_process, free_port
from state import disk

PASSWORD = "benchmark-password"
BASE_PATHS = {
    "anthropic": "/anthropic",
    "openai": "/openai/v1",
    "openai_compatible": "/compatible/v1",
    "gemini": "/gemini",
    "ollama": "/ollama",
}


@dataclass(frozen=True)
class Driver:
    home: Path
    port: int
    pid: int
    start_up: float  # seconds

    async def connect(self) -> "Link":
        link = Link(*await asyncio.open_connection("127.0.0.1", self.port, limit=2**24))
        await link.request(f"AUTH {PASSWORD}")
        return link


@dataclass(frozen=True)
class Link:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def request(self, line: str) -> None:
        self.writer.write(line.encode() + b"\n")
        await self.until(b"OK\n")

    async def until(self, ending: bytes) -> None:
        while not (line := await self.reader.readline()).endswith(ending):
            if not line or line.startswith(b"ERR") or line.endswith(b'.status = "error"\n'):
                raise RuntimeError(f"the driver said {line!r}")

    async def turn(self, session: str, text: str) -> None:
        """The link must be subscribed to the session's status."""
        await self.request(f"IO aigen.session.{session}.send = {text}")
        await self.until(b'.status = "idle"\n')


@contextmanager
def stand_in(delay: float = 0) -> Iterator[str]:
    command = [sys.executable, "-m", "sim.provider", "--delay", str(delay)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@contextmanager
def driver(
    url: str,
    provider: str = "openai_compatible",
    *settings: str,
    name: str = "aigen",
    prepare: Callable[[Path], object] = lambda home: None,
) -> Iterator[Driver]:
    with tempfile.TemporaryDirectory() as folder:
        home, port = Path(folder), free_port()
        lines = [f"line.listen = 127.0.0.1:{port}", f"line.password = {PASSWORD}", f"ioserver.{name}.profile = p"]
        disk.replace(
            home / "config/aigen.ini", "\n".join([*lines, f"ioserver.{name}.loopguard = 0", *settings]).encode()
        )
        profile = f"p.provider = {provider}\np.base_url = {url}{BASE_PATHS[provider]}\np.ioserver = true"
        disk.replace(home / "config/aigen_profiles.ini", profile.encode())
        prepare(home)
        launched = time.perf_counter()
        with driver_process(home) as process:
            yield Driver(home, port, process.pid, time.perf_counter() - launched)


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # Linux's clock for that process, far finer than /proc's ticks


async def keep_pinging(client, delays: list[float]) -> None:
    while True:
        began = time.perf_counter()
        await client.request("PING")
        delays.append((time.perf_counter() - began) * 1e3)
        await asyncio.sleep(0.002)
