"""What one person's slow or eager browser cannot take from the others."""

import asyncio

import pytest

from driver.web import api
from driver.web.chat import uploads
from resolvers.captions import CameraResolver
from sim.camera import SimCamera
from tests.support import media
from tests.support.chat import Chat
from tests.support.project_files import addresses, one_page, write_project
from tests.support.time import until
from tests.support.web import Refusal


async def test_stalled_uploads_hold_up_nobody_else_and_end_after_a_minute(web, virtual_time, monkeypatch):
    async def stalling():
        yield b"x"
        await asyncio.Event().wait()

    def noted(*arguments):
        reading.append(arguments)
        return api.read_body(*arguments)

    monkeypatch.setattr(uploads, "read_body", noted)
    names, reading, stalled = [f"user{number}" for number in range(8)], [], []
    manager = await web.start("".join(f"client.user.{name}.password = marker-{name}\n" for name in names))
    for name in names:
        await (occupant := web.stranger("client")).post("/session", name=name, password=f"marker-{name}")
        chat = Chat(occupant, (await occupant.post("/assistant/conversations"))["id"])
        stalled += (asyncio.create_task(chat.upload("slow", stalling())) for _ in range(2))
    await until(lambda: len(reading) == 16)
    for caller in manager, await web.occupant():
        await (await Chat.new(caller)).upload("quick")
    assert not any(upload.done() for upload in stalled)
    await virtual_time.advance(61)
    for upload in stalled:
        with pytest.raises(Refusal, match="nothing more arrived for 60 s"):
            await upload
    await chat.upload("again")


async def test_pages_share_a_cameras_picture(web, site, virtual_time, monkeypatch):
    taken, pictures = [], CameraResolver.pictures
    monkeypatch.setattr(CameraResolver, "pictures", lambda *given: taken.append(given) or pictures(*given))
    monkeypatch.setattr("driver.web.project.pictures.SHARED_SECONDS", 300)
    write_project(site.home, one_page('<camera id="camera" camera="door"/>'))
    with SimCamera(lambda: media.circle("red")) as camera:
        await web.start(f"camera.door.url = {camera.snapshot_url}\ncamera.door.timeout = 60")
        at = (await addresses(occupant := await web.occupant()))["camera"]
        shown = await asyncio.gather(*(occupant.get("/project/camera", **at) for _ in range(30)))
        assert len(taken) == 1 and all(picture["url"].startswith("data:image/jpeg") for picture in shown)
        await virtual_time.advance(301)
        await occupant.get("/project/camera", **at)
        assert len(taken) == 2
        await site.stop()
