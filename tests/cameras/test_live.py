"""Live sources, against simulated cameras. Times are read from the pictures."""

import asyncio
import itertools
import ssl
import threading
import time
from datetime import datetime
from unittest.mock import Mock
from zoneinfo import ZoneInfo

import pytest

from resolvers.cameras import capture_clock, live, rtsp
from sim.camera import Fault
from sim.certificate import self_signed
from tests.support import media
from tests.support.cameras import keys, shoot, show, start
from tests.support.taps import Tap, redirecting_to, refusing
from tests.support.time import until

pytestmark = pytest.mark.slow  # they run in real time
LOGIN = ("admin", "p@ss/w:rd%41")
# The allowance for freshness, and as much again for a busy machine.
FRESH = 0.5


def assert_fresh(shot, colour="red"):
    assert (shot.kind, shot.colour, shot.warning) == ("latest", colour, "")
    assert shot.time > shot.asked - FRESH


@pytest.mark.parametrize(
    ("address", "camera_options", "options"),
    [
        ("rtsp_url", {}, {}),
        ("rtsp_url", {"b_frames": 2}, {}),
        ("rtsp_url", {"parameter_sets": "sdp"}, {}),
        ("rtsp_url", {"parameter_sets": "inband"}, {"transport": "udp"}),
        ("rtsp_url", {"codec": "hevc"}, {"timestamps": "arrival"}),
        ("rtsp_url", {"codec": "mjpeg"}, {}),
        ("snapshot_url", {}, {}),
        ("mjpeg_url", {}, {}),
    ],
    ids=str,
)
async def test_the_frame_of_the_write_and_its_true_time(site, film, address, camera_options, options):
    camera = film(fps=20, **camera_options)
    client = await start(site, url=getattr(camera, address), **options)
    show(camera, "blue")
    await asyncio.sleep(0.7)
    shot = await shoot(site, client)
    assert (shot.kind, shot.colour) == ("latest", "blue")
    # An encoder with B-frames sits on its pictures for a while, which no receiver can know.
    assert shot.time > shot.asked - FRESH - 0.2 * ("b_frames" in camera_options)
    captioned = datetime.fromisoformat(shot.prompt[-20:-1]).replace(tzinfo=ZoneInfo("Europe/Rome"))
    assert -0.5 < shot.time - captioned.timestamp() < 1.3


@pytest.mark.slow
async def test_a_subject_between_two_keyframes_is_seen_without_waiting_for_the_next(site, film):
    camera = film(gop=40)
    client = await start(site, url=camera.rtsp_url, timeout=1)
    show(camera, "green")
    await asyncio.sleep(0.6)
    assert_fresh(await shoot(site, client), "green")


@pytest.mark.parametrize("codec", ["h264", "hevc"])
async def test_joining_in_mid_group_gives_no_grey_picture(site, film, codec):
    camera = film(codec=codec)
    assert_fresh(await shoot(site, await start(site, wait=None, url=camera.rtsp_url)))


@pytest.mark.slow
async def test_a_freshness_allowance_takes_the_keyframe(site, film):
    camera = film(gop=30)
    client = await start(site, url=camera.rtsp_url, freshness=5)
    show(camera, "green")
    await asyncio.sleep(0.6)
    assert (await shoot(site, client)).colour == "red"


@pytest.mark.parametrize("address", ["rtsp_url", "mjpeg_url", "snapshot_url"])
async def test_the_recent_past_needs_no_recorder(site, film, address):
    camera = film()
    client = await start(site, url=getattr(camera, address), interval=0.1)
    await asyncio.sleep(0.4)
    show(camera, "green")
    await asyncio.sleep(0.8)
    shot = await shoot(site, client, "cam:a:1")
    assert shot.kind == "recorded"
    assert shot.time == pytest.approx(shot.asked - 1, abs=0.3)


@pytest.mark.parametrize("address", ["rtsp_url", "snapshot_url", "mjpeg_url"])
@pytest.mark.parametrize("auth", ["basic", "digest"])
async def test_logins(site, film, address, auth):
    camera = film(login=LOGIN, auth=auth, gop=3)
    client = await start(site, url=getattr(camera, address), user=LOGIN[0], password=LOGIN[1])
    assert_fresh(await shoot(site, client))
    assert camera.refused_logins == 0


async def test_sha256_digest_is_negotiated_over_http_and_named_over_rtsp(site, film):
    camera = film(login=LOGIN, auth="digest-sha256")
    login = {"user": LOGIN[0], "password": LOGIN[1]}
    assert_fresh(await shoot(site, await start(site, url=camera.snapshot_url, **login)))
    shot = await shoot(site, await start(site, wait=None, url=camera.rtsp_url, **login))
    assert "offers only SHA-256 digest" in shot.prompt


@pytest.mark.parametrize("address", ["rtsp_url", "snapshot_url"])
async def test_a_refused_login_is_not_soon_tried_again(site, film, virtual_time, address):
    camera = film(login=LOGIN, auth="digest", gop=3)
    client = await start(site, wait=None, url=getattr(camera, address), user="admin", password="marker-wrong")
    assert "refused the login" in (await shoot(site, client)).prompt
    attempts = camera.connections
    await virtual_time.advance(20)
    assert "marker" not in (await shoot(site, client)).prompt
    assert camera.connections == attempts
    camera.login = ("admin", "marker-wrong")
    await virtual_time.advance(11)
    await until(lambda: camera.connections > attempts)


async def test_the_target_of_an_rtsp_redirect_is_not_given_the_login(site):
    heard = []

    def note_and_refuse(head):
        heard.append(head)
        return refusing(head)

    async with Tap(Mock(), None) as camera, Tap(Mock(), None) as elsewhere:
        camera.answer, elsewhere.answer = redirecting_to(elsewhere), note_and_refuse
        await start(site, wait=None, url=f"rtsp://{camera.address}/live", user=LOGIN[0], password=LOGIN[1])
        await until(lambda: site.table.get("camera.a.error"))
    assert heard and not any("authorization" in head.lower() for head in heard)


@pytest.mark.parametrize("address", ["rtsp_url", "snapshot_url"])
@pytest.mark.parametrize(
    ("host", "options", "trusted"),
    [
        ("127.0.0.1", {}, False),
        ("127.0.0.1", {"certificate": "any"}, True),
        ("127.0.0.1", {"certificate": "{}"}, True),
        ("camera.example", {"certificate": "{}"}, False),
        ("camera.example", {"certificate": "{}", "certificate__name": "camera.example"}, True),
    ],
)
async def test_a_certificate_must_be_trusted(site, film, tmp_path, address, host, options, trusted):
    certificate, key = self_signed(tmp_path, host)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    options = {name: value.format(certificate) for name, value in options.items()}
    shot = await shoot(site, await start(site, wait=None, url=getattr(film(tls=tls, gop=3), address), **options))
    assert shot.kind == "latest" if trusted else "certificate is not trusted" in shot.prompt


@pytest.mark.slow
@pytest.mark.parametrize(
    ("address", "codec", "fault", "reason"),
    [
        ("rtsp_url", "h264", Fault.OFFLINE, "refused|ended"),
        ("rtsp_url", "h264", Fault.SILENT, "no new picture"),
        ("rtsp_url", "h264", Fault.LAGGING, "no new picture"),
        ("rtsp_url", "h264", Fault.DAMAGED_KEYFRAMES, "losing packets"),
        ("rtsp_url", "hevc", Fault.DAMAGED_KEYFRAMES, "losing packets"),
        ("rtsp_url", "mjpeg", Fault.DAMAGED_KEYFRAMES, "no new picture"),
        ("mjpeg_url", "h264", Fault.DAMAGED_KEYFRAMES, "damaged"),
        ("mjpeg_url", "h264", Fault.LAGGING, "no new picture|not answer"),
        ("mjpeg_url", "h264", Fault.SILENT, "no new picture|not answer"),
        ("snapshot_url", "h264", Fault.DAMAGED_KEYFRAMES, "not a whole JPEG"),
        ("snapshot_url", "h264", Fault.EMPTY, "sent 0 bytes"),
        ("snapshot_url", "h264", Fault.FRIGATE_OFFLINE, "Frigate says"),
    ],
    ids=str,
)
async def test_a_faulty_camera_gives_no_picture_and_recovers_unaided(site, film, address, codec, fault, reason):
    camera = film(codec=codec, fps=20, gop=4)
    client = await start(site, url=getattr(camera, address), timeout=0.8)
    await shoot(site, client)
    camera.faults = {fault}
    await asyncio.sleep(0.7)
    shot = await shoot(site, client)
    assert (shot.kind, shot.images) == ("unavailable", [])
    assert any(words in shot.prompt for words in reason.split("|"))
    show(camera, "green")
    camera.faults = set()
    await client.wait_for("camera.a.connection", "online")
    await asyncio.sleep(0.5)
    assert_fresh(await shoot(site, client), "green")


@pytest.mark.parametrize(("codec", "transport"), [("h264", "tcp"), ("h264", "udp"), ("hevc", "udp")])
@pytest.mark.slow
async def test_after_a_lost_frame_the_next_keyframe_is_awaited(site, film, codec, transport):
    camera = film(codec=codec, fps=20, gop=20)
    colours = itertools.cycle(["red", "green", "blue"])
    camera.scene = lambda: media.circle(next(colours), (640, 360))
    client = await start(site, url=camera.rtsp_url, transport=transport)
    await asyncio.sleep(0.3)
    camera.faults = {Fault.LOST_FRAMES}
    await asyncio.sleep(1.1)
    camera.faults = set()
    shot = await shoot(site, client)
    assert_fresh(shot, shot.colour)
    assert shot.time > shot.asked


@pytest.mark.parametrize("fault", [Fault.SILENT, Fault.NO_KEYFRAMES])
async def test_a_dead_camera_costs_its_own_deadline_and_delays_nothing_else(site, film, fault):
    dead, alive = film(), film(gop=3)
    dead.faults = {fault}
    client = await site.start(keys("dead", url=dead.rtsp_url, timeout=2) + keys(url=alive.rtsp_url))
    for number in range(50):
        await client.write(f"aigen.session.d{number}.send", "cam:dead")
    assert_fresh(await shoot(site, client))
    assert await client.get("aigen.session.d0.status") == "thinking"
    warning = (await client.finished("d49"))["warning"]
    assert ("no keyframe" if fault is Fault.NO_KEYFRAMES else "does not answer") in warning


@pytest.mark.slow
async def test_a_camera_that_talks_and_sends_no_frames_goes_offline_and_its_threads_do_not_pile_up(
    site, film, monkeypatch
):
    monkeypatch.setattr(rtsp, "_LEAST_PATIENCE", 0)
    monkeypatch.setattr(live, "MIN_ATTEMPT_INTERVAL", 0.05)
    camera = film(codec="mjpeg", fps=20)
    client = await start(site, url=camera.rtsp_url, timeout=0.3)
    camera.faults = {Fault.DAMAGED_KEYFRAMES}
    await client.wait_for("camera.a.connection", "offline")
    await until(lambda: camera.connections >= 5)
    assert sum(thread.name == "rtsp" for thread in threading.enumerate()) <= 3
    camera.faults = set()
    await client.wait_for("camera.a.connection", "online")
    await until(lambda: camera.clients == 1)


@pytest.mark.parametrize("address", ["rtsp_url", "mjpeg_url"])
@pytest.mark.slow
async def test_a_stream_that_falls_behind_is_never_latest_and_is_opened_anew(site, film, monkeypatch, address):
    monkeypatch.setattr(capture_clock, "_LAG_PATIENCE", 0.5)
    monkeypatch.setattr("sim.camera.feed.DELAY", 1.5)
    camera = film(gop=3)
    client = await start(site, url=getattr(camera, address), timeout=2)
    camera.faults = {Fault.DELAYED}
    await asyncio.sleep(1.7)
    shot = await shoot(site, client)
    assert shot.kind == "unavailable" or shot.time > shot.asked - FRESH
    await until(lambda: "behind" in site.table.get("camera.a.error.last"))
    await client.wait_for("camera.a.connection", "online")
    assert_fresh(await shoot(site, client))


@pytest.mark.parametrize("silent", [False, True])
async def test_a_failed_handshake_is_put_in_words(site, film, silent):
    camera = film()
    camera.faults = {Fault.SILENT} if silent else set()
    url = camera.rtsp_url if silent else camera.snapshot_url.replace("http", "rtsp")
    await start(site, wait=None, url=url, timeout=0.3 if silent else 5)
    assert ("does not answer" if silent else "check the port") in await until(lambda: site.table.get("camera.a.error"))


async def test_an_outage_shows_in_datapoints_is_logged_once_and_backs_off(site, film, caplog):
    caplog.set_level("INFO", "driver")
    camera = film(gop=3)
    client = await start(site, url=camera.rtsp_url)
    camera.faults = {Fault.OFFLINE}
    await client.wait_for("camera.a.error", "Connection refused")
    assert await client.get("camera.a.connection") == "offline"
    camera.faults = set()
    await client.wait_for("camera.a.connection", "online")
    assert await client.get("camera.a.error") == ""
    assert (await client.get("camera.a.error.last")).endswith("Z Connection refused")
    assert (caplog.text.count("camera a is offline"), caplog.text.count("camera a is online again")) == (1, 1)
    assert (await client.request("IO camera.a.connection = online")).startswith("ERR readonly")


@pytest.mark.parametrize(("address", "cached_gop"), [("rtsp_url", False), ("rtsp_url", True), ("mjpeg_url", False)])
@pytest.mark.slow
async def test_on_demand_connects_when_asked_and_is_never_stale(site, film, monkeypatch, address, cached_gop):
    monkeypatch.setattr(live, "LINGER", 0.2)
    camera = film(gop=15, cached_gop=cached_gop)
    client = await start(site, wait="standby", url=getattr(camera, address), on_demand=True)
    await asyncio.sleep(0.9)
    assert camera.connections == 0
    for colour in "red", "green":
        assert_fresh(await shoot(site, client), colour)
        await client.wait_for("camera.a.connection", "standby")
        await until(lambda: camera.clients == 0)
        show(camera, "green")
        await asyncio.sleep(0.4)


async def test_many_sessions_share_one_snapshot(site, film):
    camera = film()
    client = await start(site, wait="standby", url=camera.snapshot_url, on_demand=True)
    client.send("\n".join(f"IO aigen.session.s{number}.send = cam:a" for number in range(30)))
    await until(lambda: len(site.stand_in.requests) == 30)
    assert all(seen.messages[0].images for seen in site.stand_in.requests)
    assert camera.snapshots <= 3


async def test_stopping_leaves_no_thread_or_connection(site, film):
    camera, before = film(gop=3), set(threading.enumerate())
    await shoot(site, await start(site, url=camera.rtsp_url, record=True))
    await site.stop()
    await until(lambda: not [t for t in set(threading.enumerate()) - before if not t.name.startswith("asyncio")])
    await until(lambda: camera.clients == 0)


async def test_a_step_of_the_clock_keeps_the_live_frame_live(site, film, virtual_time):
    client = await start(site, url=film(gop=3).rtsp_url)
    await shoot(site, client)
    virtual_time.set(datetime.fromtimestamp(time.time() + 86_400, ZoneInfo("UTC")))
    assert_fresh(await shoot(site, client))
