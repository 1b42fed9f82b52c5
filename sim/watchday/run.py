"""Plays a day to the real driver, whose clocks jump from minute to minute."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from datapoints.names import Pattern
from driver.app import running
from driver.clock import system_clock
from driver.config import profiles, settings
from driver.config.load import load
from sim.provider import Answer, StandIn
from sim.watchday.light import MINUTES
from state import disk

# With these, a snapshot is fetched for each look and at no other time.
CAMERA_OPTIONS = "freshness = 0", "interval = 3600"
_TASK = "prompt = Is anything at cam:door?", "field.anything = boolean", "watch.every = 1m"


@asynccontextmanager
async def snapshot_camera(picture: Callable[[], bytes | None]) -> AsyncIterator[str]:
    """Gives its address. Unlike SimCamera it films only when asked, so it keeps up with a clock that jumps."""

    async def serve(_: web.BaseRequest) -> web.StreamResponse:
        jpeg = picture()
        return web.Response(body=jpeg, content_type="image/jpeg", status=200 if jpeg else 503)

    async with RawTestServer(serve, host="127.0.0.1") as server:
        yield str(server.make_url("/snapshot.jpg"))


async def minutes_asked(picture_at: Callable[[int], bytes]) -> list[int]:
    """The minute of the picture in each request that the provider got, from a watch with the default settings."""
    loop, looked = asyncio.get_running_loop(), asyncio.Event()
    real_time, jumped, picture = loop.time, 0.0, picture_at(0)
    minutes = {hash(picture): 0}
    async with StandIn(keep=MINUTES) as stand_in, snapshot_camera(lambda: picture) as url:
        stand_in.script += [Answer('{"anything": false}')] * MINUTES
        with tempfile.TemporaryDirectory() as home, patch.object(loop, "time", lambda: real_time() + jumped):
            _configure(Path(home), stand_in.base_url("openai_compatible"), url)
            async with running(load(Path(home)), lambda: system_clock() + timedelta(seconds=jumped)) as table:
                table.subscribe(Pattern("aigen.task.day.watch.looked"), lambda c: looked.set() if c.new else None)
                await looked.wait()
                first = loop.time()
                for minute in range(1, MINUTES):
                    picture = picture_at(minute)
                    minutes[hash(picture)] = minute
                    looked.clear()
                    jumped += first + 60 * minute - loop.time()
                    await looked.wait()
        return [minutes[hash(image)] for request in stand_in.requests for image in request.messages[-1].images]


def _configure(home: Path, provider_url: str, camera_url: str) -> None:
    site = ["timezone = UTC", "line.listen = off", "ioserver.aigen.profile = p"]
    site += (f"camera.door.{option}" for option in (f"url = {camera_url}", *CAMERA_OPTIONS))
    site += (f"ioserver.aigen.task.day.{option}" for option in _TASK)
    profile = ["p.provider = openai_compatible", f"p.base_url = {provider_url}", "p.ioserver = true"]
    for name, lines in (settings.FILE, site), (profiles.FILE, profile):
        disk.replace(home / name, "\n".join(lines).encode())
