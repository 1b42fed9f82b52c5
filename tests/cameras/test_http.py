"""What HTTP cameras do that the simulated ones do not, from a mock."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from aiohttp import web

from tests.support import media
from tests.support.cameras import shoot, start
from tests.support.http_servers import serving

JPEG = media.encoded(media.circle("green"), "JPEG")


@pytest.fixture
async def serve():
    async with AsyncExitStack() as stack:
        yield lambda handler: stack.enter_async_context(serving(handler, handler_cancellation=True))


@pytest.mark.parametrize(
    ("parameters", "separator"),
    [
        ("; boundary=myb; charset=UTF-8", b"\r\n--myb\r\n"),
        (';Boundary="--myb"', b"\n--myb\n"),
        ("; boundary=myb", b"myb\r\n"),
        ("", b"\r\n--myb\r\n"),
    ],
)
async def test_mjpeg_boundaries_as_cameras_write_them(site, serve, parameters, separator):
    async def stream(request):
        response = web.StreamResponse(headers={"Content-Type": "multipart/x-mixed-replace" + parameters})
        await response.prepare(request)
        while True:
            await response.write(b"Content-Type: image/jpeg\r\n\r\n" + JPEG + separator)
            await asyncio.sleep(0.05)

    assert (await shoot(site, await start(site, wait=None, url=await serve(stream)))).colour == "green"


@pytest.mark.parametrize("comment", [b"frame 12", b"key-frame=1\r\n", b"the last frame\r\n", b"\r\nframerate=5\r\n"])
async def test_the_boundarys_word_inside_a_picture_does_not_end_it(site, serve, comment):
    picture = JPEG[:2] + b"\xff\xfe" + (len(comment) + 2).to_bytes(2) + comment + JPEG[2:]

    async def stream(request):
        response = web.StreamResponse(headers={"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        await response.prepare(request)
        while True:
            await response.write(b"--frame\r\n\r\n" + picture + b"\r\n")
            await asyncio.sleep(0.05)

    assert (await shoot(site, await start(site, wait=None, url=await serve(stream)))).colour == "green"


async def test_a_picture_that_stops_short_is_not_sent_grey_nor_fetched_without_pause(site, serve):
    requests = []

    async def snapshot(request):
        requests.append(request)
        return web.Response(body=JPEG[: len(JPEG) // 2] + b"\xff\xd9", content_type="image/jpeg")

    shot = await shoot(site, await start(site, url=await serve(snapshot), timeout=0.6))
    assert (shot.images, "pictures are damaged" in shot.prompt) == ([], True)
    assert len(requests) < 15


async def test_a_scene_that_really_is_grey_is_sent(site, serve):
    grey = media.encoded(media.circle("green").point(lambda _: 128), "JPEG")

    async def snapshot(request):
        return web.Response(body=grey, content_type="image/jpeg")

    assert (await shoot(site, await start(site, url=await serve(snapshot)))).images == [grey]
