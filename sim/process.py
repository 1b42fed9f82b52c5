"""Runs `aigen run` as a child process, as a service manager would."""

import atexit
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import cycle, islice
from pathlib import Path

from driver.transports.client import LinkError

_READY = "aigen is running"
_START_DEADLINE = 120
# Below the ports that the kernel hands out, so that none is taken before it is used.
_BLOCK = 100
_BLOCKS = range(11_000, 31_000, _BLOCK)


def end_on_signals() -> None:
    """As on Ctrl-C, so that what was started is stopped and removed."""
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)


def free_port() -> int:
    for port in islice(_own_ports(), _BLOCK):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no loopback port is free")


@cache
def _own_ports() -> Iterator[int]:
    """A block that no other process draws from: this one holds its first port until it ends."""
    atexit.register((holder := socket.socket()).close)
    for first in islice(cycle(_BLOCKS), start := os.getpid() % len(_BLOCKS), start + len(_BLOCKS)):
        with suppress(OSError):
            holder.bind(("127.0.0.1", first))
            return cycle(range(first + 1, first + _BLOCK))
    raise OSError("no block of loopback ports is free")


@contextmanager
def driver_process(home: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """Entered once the driver is ready. Its log is driver.log in the home."""
    log = home / "driver.log"
    command = [sys.executable, "-P", "-m", "driver", "run", "--home", str(home)]
    with log.open("wb") as output, subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=output) as process:
        try:
            deadline = time.monotonic() + _START_DEADLINE
            while _READY not in (text := log.read_text(errors="replace")):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise LinkError(f"the driver did not start:\n{log.read_text(errors='replace') or text}")
                time.sleep(0.02)
            yield process
        finally:
            process.terminate()
