"""The patch of `Warped`: moves the clocks by the two numbers in a file beside the home."""

import asyncio
import mmap
import struct
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import paho.mqtt.client
import uvloop

from driver import clock

with Path(sys.argv[-1]).with_name("clocks").open("rb") as file:
    shifts = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
real_time = time.time


def steady(*_):
    return time.monotonic() + struct.unpack("dd", shifts)[1]


time.time = lambda: real_time() + struct.unpack("dd", shifts)[0]
time.time_ns = lambda: round(time.time() * 1e9)
clock.system_clock = lambda: datetime.fromtimestamp(time.time(), UTC)  # ruff lets nothing else call datetime.now
asyncio.BaseEventLoop.time = paho.mqtt.client.time_func = steady
uvloop.run = asyncio.run  # uvloop's clock cannot be moved
