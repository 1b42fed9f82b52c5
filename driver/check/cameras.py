"""Takes a frame from each camera, and looks at its recordings. It imports the video libraries."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from datetime import datetime, tzinfo

from driver.check.finding import Trial, trial
from driver.clock import system_clock
from driver.config.load import Config
from driver.site.cameras.opening import open_cameras
from resolvers.cameras.archive import Archive
from resolvers.cameras.camera import Camera
from resolvers.cameras.gop import JPEG, Gop
from resolvers.cameras.live import Live
from resolvers.cameras.render import picture_size
from resolvers.errors import Unavailable

# Long enough for two keyframes of all but the laziest cameras.
PATIENCE = 25
_CODECS = {"h264": "H.264", "hevc": "H.265", JPEG: "JPEG"}
# Names and file times differ by a little, and by half an hour or more if the zone is wrong.
_ZONE_ERROR = 1_500


async def camera_trials(config: Config, stack: AsyncExitStack) -> list[Trial]:
    trials: list[Trial] = []
    for site_camera in await stack.enter_async_context(open_cameras(config, system_clock, recording=False)):
        camera, settings = site_camera.whole, site_camera.settings
        if camera.live:
            description = _describe_live(camera, camera.live, on_demand=settings.on_demand)
            trials.append(trial(f"camera {camera.name}", description))
        if camera.archive:
            # The driver's own recorder has written nothing before its first run.
            verdict = "warning" if settings.record else "failed"
            description = _describe_archive(camera, camera.archive, config.zone)
            trials.append(trial(f"camera {camera.name}, recordings", description, verdict))
    return trials


async def _describe_live(camera: Camera, live: Live, *, on_demand: bool) -> str:
    gops: list[Gop] = []
    try:
        async with asyncio.timeout(max(PATIENCE, camera.timeout)):
            async for gop in _new_gops(live):
                gops.append(gop)
                if len(gops) == 2:
                    break
    except TimeoutError:
        if not gops:
            raise Unavailable(live.why_no_frame) from None
    age = time.monotonic() - max(gops[-1].origin + packet.pts for packet in gops[-1].packets)
    if (size := await asyncio.to_thread(picture_size, gops[-1])) is None:
        raise Unavailable("its pictures are damaged")
    facts = [f"{_CODECS.get(gops[0].codec, gops[0].codec)} {size[0]}x{size[1]}"]
    if gops[0].codec != JPEG:
        interval = gops[1].packets[0].pts - gops[0].packets[0].pts if len(gops) == 2 else 0
        if on_demand and not 0 < interval < camera.timeout:
            raise Unavailable("on demand it would often time out: shorten its keyframe interval, or raise its timeout")
        facts += (
            [f"{len(gops[0].packets) / interval:.0f} fps", f"a keyframe every {interval:.1f} s"]
            if interval > 0
            else [f"no second keyframe in {PATIENCE} s"]
        )
    return ", ".join([*facts, f"newest frame {age:.2f} s old"])


async def _describe_archive(camera: Camera, archive: Archive, zone: tzinfo) -> str:
    try:
        async with asyncio.timeout(PATIENCE):
            span = await archive.span()
            newest = await archive.nearest(max(span.newest.time, camera.now()))
            size = await asyncio.to_thread(picture_size, newest.gop)
    except TimeoutError:
        raise Unavailable("the recordings' disk does not answer") from None
    if size is None:
        raise Unavailable("the newest recording is damaged")
    first, last = (f"{datetime.fromtimestamp(t, zone):%Y-%m-%d %H:%M:%S}" for t in (span.oldest.time, newest.time))
    found = f"{_CODECS.get(newest.gop.codec, newest.gop.codec)} {size[0]}x{size[1]}, from {first} to {last}"
    # A recorder that is at work shows a wrong zone; for files that were copied here, their times prove nothing.
    is_current = camera.now() - span.newest_written < 300
    error = span.newest.time - span.newest_began_by_file_time
    is_whole_half_hours = abs(error) > _ZONE_ERROR and abs(error - round(error / 1800) * 1800) < 120
    if archive.pattern.names_give_time and is_current and is_whole_half_hours and abs(error) < 86_400:
        raise Unavailable(
            f"{found}; the newest name is {error / 3600:+.1f} h from the file's time: set recordings.timezone"
        )
    return found


async def _new_gops(live: Live) -> AsyncIterator[Gop]:
    seen = None
    while True:
        moment = await live.moment(time.monotonic(), freshness=0, shift=0)
        if moment.gop is not seen:
            yield (seen := moment.gop)
