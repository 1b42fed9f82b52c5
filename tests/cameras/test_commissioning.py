"""`aigen check` and `aigen frame`, as real processes."""

import asyncio
import re
import time
from datetime import UTC

import pytest

from sim.camera import read_time
from sim.process import free_port
from tests.support import media
from tests.support.cameras import NOON, at, keys, record, show, start
from tests.support.command import aigen, assert_mistake

pytestmark = pytest.mark.slow  # they run in real time
SEGMENTS = "rec/%Y%m%d-%H%M%S.mp4"


async def test_check_describes_what_works(site, film):
    camera = film(codec="hevc", gop=5)
    for began in NOON, NOON + 3600:
        record(site.home, SEGMENTS, began, seconds=2)
    site.configure(keys(url=camera.rtsp_url, recordings=SEGMENTS) + keys("b", url=camera.snapshot_url))
    result = await aigen("check", "--home", site.home)
    assert (result.returncode, result.stderr, site.stand_in.requests) == (0, "", [])
    assert re.fullmatch(
        r"ok +configuration: .*, time zone Europe/Rome\n"
        r"ok +I/O server aigen: openai_compatible answers; model stand-in takes text, image, tools\n"
        r"ok +camera a: H\.265 640x360, \d+ fps, a keyframe every 0\.\d s, newest frame 0\.\d\d s old\n"
        r"ok +camera a, recordings: H\.264 320x240, from 2026-07-14 14:00:00 to 2026-07-14 15:00:01\n"
        r"ok +camera b: JPEG 640x360, newest frame 0\.\d\d s old\n"
        r"ok +picture links: there are none without an HTTP listener; .*\n",
        result.stdout,
    )


async def test_check_names_the_cause_of_each_failure(site, film):
    record(site.home, SEGMENTS, time.time() // 1 - 5, zone=UTC)
    cameras = [
        keys("off", url=f"rtsp://127.0.0.1:{free_port()}/1"),
        keys("login", url=film(login=("admin", "right")).rtsp_url, user="admin", password="marker-wrong"),
        keys("slow", url=film(gop=10).rtsp_url, on_demand=True, timeout=0.8),
        keys("folder", recordings="absent"),
        keys("zone", recordings=SEGMENTS),
    ]
    site.configure("".join(cameras), "p.api_key = marker-wrong-key")
    result = await aigen("check", "--home", site.home)
    causes = ["check p.api_key", "Connection refused", "refused the login", "raise its timeout", "does not exist"]
    causes.append("set recordings.timezone")
    for line, cause in zip(result.stdout.splitlines()[2:-1], causes, strict=True):
        assert (line.split()[0], cause in line) == ("failed", True), line
    assert (result.returncode, "marker" in result.stdout + result.stderr) == (1, False)


async def test_frame_needs_no_driver(site, film, tmp_path):
    record(site.home, SEGMENTS, NOON)
    site.configure(
        keys(url=film(gop=3).rtsp_url, recordings=SEGMENTS, region__left="0% 0% 50% 100%", mask__m="0% 50% 9% 9%")
    )

    async def frame(*arguments):
        return await aigen("frame", "--home", site.home, *arguments, "-o", tmp_path / "out.jpg")

    assert re.fullmatch(r".*out\.jpg: \[camera a\.left, latest .*]\n", (await frame("cam:a.left")).stdout)
    picture = (tmp_path / "out.jpg").read_bytes()
    assert (media.opened(picture).size, media.colour_at(picture, 0.05, 0.55)) == ((320, 360), (0, 0, 0))
    await frame(at(NOON), "--grid")
    assert media.colour_at((tmp_path / "out.jpg").read_bytes(), 0.9, 0.95) != "white"
    assert_mistake(await frame("cam:hall"), "has no camera or region hall; it has: a")
    result = await frame("cam:a:soon")
    assert (result.returncode, "invalid time" in result.stderr) == (1, True)


async def test_frame_takes_the_recent_past_from_a_running_driver(site, film, tmp_path):
    camera = film(gop=3)
    client = await start(site, url=camera.rtsp_url)
    began = time.time()
    await asyncio.sleep(0.5)
    show(camera, "blue")
    await asyncio.sleep(0.5)
    await aigen("frame", "--home", site.home, at(began), "-o", tmp_path / "then.jpg")
    assert read_time((tmp_path / "then.jpg").read_bytes()) == pytest.approx(began, abs=0.3)
    await aigen("frame", "--home", site.home, "a:20..0/2", "-o", tmp_path / "period.jpg")
    assert [media.colour_at((tmp_path / f"period-{n}.jpg").read_bytes()) for n in (1, 2)] == ["red", "blue"]
    for request, code in ("FRAME notes.txt", "invalid"), ("FRAME cam:a:9..0/99", "invalid"), ("FRAME cam:b", "offline"):
        assert (await client.request(request)).startswith(f"ERR {code} ")
