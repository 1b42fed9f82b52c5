import asyncio
import shutil
import time

import pytest

from resolvers.cameras import recorder
from sim.camera import Fault
from sim.process import free_port
from tests.support import media
from tests.support.cameras import at, own_file, shoot, show, start
from tests.support.time import until


@pytest.mark.parametrize(
    ("address", "options"),
    [
        ("rtsp_url", {"parameter_sets": "sdp"}),
        ("rtsp_url", {"b_frames": 2}),
        ("rtsp_url", {"codec": "hevc"}),
        ("mjpeg_url", {}),
    ],
    ids=str,
)
@pytest.mark.slow
async def test_recordings_outlast_a_restart_and_the_camera(site, film, monkeypatch, address, options):
    monkeypatch.setattr(recorder, "SEGMENT_SECONDS", 0.9)
    monkeypatch.setattr(recorder, "STILL_INTERVAL", 0.15)
    camera = film(fps=20, **options)
    await start(site, url=getattr(camera, address), record=True)
    began = time.time()
    await asyncio.sleep(1)
    show(camera, "blue")
    await asyncio.sleep(1)
    camera.faults = {Fault.OFFLINE}
    client = await site.restart()
    assert len(list((site.home / "state/recordings/a").glob("*/*/*"))) > 1
    for offset, colour in (0.5, "red"), (1.65, "blue"):
        shot = await shoot(site, client, at(began + offset))
        assert (shot.kind, shot.colour, shot.time) == ("recorded", colour, pytest.approx(began + offset, abs=0.4))
    shot = await shoot(site, client)
    assert (shot.kind, shot.colour) == ("recorded", "blue")
    assert "a recording stands in for the live frame" in shot.warning


async def test_the_segment_being_written_serves_what_memory_no_longer_has(site, film):
    client = await start(site, url=film(gop=3).rtsp_url, record=True, memory__seconds=0)
    await asyncio.sleep(2.3)
    shot = await shoot(site, client, "cam:a:2")
    assert (shot.colour, shot.time) == ("red", pytest.approx(shot.asked - 2, abs=0.3))


async def test_it_keeps_to_its_age_and_size_and_deletes_only_what_it_wrote(site, film, tmp_path):
    folder = tmp_path / "100% video"
    expired, oldest, kept = own_file(folder, 9), own_file(folder, 3, 600_000), own_file(folder, 2, 600_000)
    marks = "a.2@aigen.ts", "a.ts", "a@aigen.ts.copy.ts", "a@aigen.mp4"
    foreign = [own_file(folder, 30, 2**21, mark) for mark in marks]
    await start(site, url=film(gop=3).rtsp_url, record=True, record__folder=folder, record__gb=0.001)
    await until(lambda: not oldest.exists())
    await site.stop()
    assert [path.exists() for path in (expired, expired.parent.parent, kept)] == [False, False, True]
    assert all(path.exists() for path in foreign)


async def test_a_nearly_full_disk_stops_it_with_a_reason_and_live_frames_go_on(site, film, monkeypatch, virtual_time):
    free = [0]
    monkeypatch.setattr(recorder.shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(2**40, 0, free[0]))
    client = await start(site, url=film(gop=3).rtsp_url, record=True)
    await asyncio.sleep(0.8)
    assert (await shoot(site, client)).kind == "latest"
    await virtual_time.advance(15)
    await until(lambda: "nearly full" in site.table.get("camera.a.error"))
    free[0] = 2**39
    await until(lambda: list((site.home / "state/recordings").rglob("*.ts")))


async def test_cameras_that_share_a_folder_do_not_share_frames(site, tmp_path):
    own_file(tmp_path, 1, mark="a.2@aigen.jpg").write_bytes(media.picture(format="JPEG"))
    url = f"rtsp://127.0.0.1:{free_port()}/1"
    client = await start(site, wait=None, url=url, record=True, record__folder=tmp_path)
    assert (await shoot(site, client)).kind == "unavailable"
