"""The picture that an answer was based on."""

import json
from datetime import timedelta

import aiohttp
import pytest
from PIL import Image

from driver.site.cameras import pictures
from sim.provider import Answer, Call, Fault
from tests.support import media
from tests.support.mqtt import Broker
from tests.support.time import until

S = "aigen.session.s"
CAMERA = """
camera.gate.recordings = stills/%Y%m%d-%H%M%S.jpg
camera.gate.recordings.timezone = UTC
camera.gate.mask.left = 0%, 0%, 50%, 100%
"""


@pytest.fixture(autouse=True)
def stills(site, virtual_time):
    (site.home / "stills").mkdir()
    for seconds, colour in (5, "red"), (600, "blue"):
        taken = virtual_time.now() - timedelta(seconds=seconds)
        Image.new("RGB", (64, 64), colour).save(site.home / f"stills/{taken:%Y%m%d-%H%M%S}.jpg")


async def start(web, **options):
    web.configure(CAMERA, history=False, loopguard=0, **options)
    return await web.site.restart()


async def fetch(link, method="GET", **headers):
    async with aiohttp.request(method, link, headers=headers) as response:
        return response.status, response.headers, await response.read()


async def test_the_links_give_the_bytes_that_the_model_got_and_come_before_the_answer(site, web):
    client = await start(web)
    await client.request(f"SUB {S}.*")
    await client.write(f"{S}.send", "compare cam:gate with cam:gate:600")
    await until(lambda: site.table.get(f"{S}.turn") == "1")
    values = await client.session()
    announced = [name for name, value in client.heard if value]
    assert announced.index(f"{S}.picture") < announced.index(f"{S}.response")
    links = values["pictures"].split(", ")
    assert values["picture"] == links[0]
    assert [(await fetch(link))[2] for link in links] == site.message.images
    assert max(media.opened(site.message.images[0]).getpixel((9, 9))) < 30

    site.stand_in.script += Answer(calls=[Call("hsyco_camera_get_frame", {"name": "gate"})]), Answer("Red.")
    link = (await client.ask("have a look"))["picture"]
    assert [(await fetch(link))[2]] == [image for each in site.stand_in.requests[-1].messages for image in each.images]


async def test_another_site_may_show_a_picture_and_nothing_else(web):
    link = (await (await start(web)).ask("cam:gate"))["picture"]
    foreign = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image", "Origin": "https://phone.example"}
    status, headers, _ = await fetch(link, **foreign)
    assert (status, headers["content-type"], headers["cache-control"]) == (200, "image/jpeg", "no-store")
    assert headers["cross-origin-resource-policy"] == "cross-origin"
    assert "access-control-allow-origin" not in headers
    assert (await fetch(link, "POST", **foreign))[0] == (await fetch(f"{web.url}/healthz", **foreign))[0] == 403
    assert (await fetch(f"{web.url}/picture/..%2Fhealthz", **foreign))[0] == 404
    assert (await fetch(f"{web.url}/picture/{'0' * 32}.jpg"))[0] == 404


async def test_the_datapoint_never_outlasts_its_answer_and_the_link_lasts_its_time(site, web, virtual_time):
    client = await start(web, picture_minutes=2)
    links = []
    for name, value, script in ("send", "hi", []), ("send", "cam:gate", [Fault("invalid")]), ("reset", "", []):
        links.append((await client.ask("cam:gate"))["picture"])
        site.stand_in.script += script
        await client.write(f"{S}.{name}", value)
        assert (await client.finished())["picture"] == ""
    links.append((await client.ask("cam:gate"))["picture"])
    await client.write(f"{S}.close")
    assert await client.get(f"{S}.picture") == ""
    await virtual_time.advance(100)
    assert [(await fetch(link))[0] for link in links] == [200] * 4
    newest = (await client.ask("cam:gate"))["picture"]
    await virtual_time.advance(30)
    assert [(await fetch(link))[0] for link in links] == [404] * 4
    assert await client.get(f"{S}.picture") == newest
    await virtual_time.advance(100)
    assert (await client.get(f"{S}.picture"), (await fetch(newest))[0]) == ("", 404)


async def test_the_oldest_picture_makes_room(web, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_BYTES", 7_000)
    client = await start(web)
    links = [(await client.ask("cam:gate", session))["picture"] for session in "abc"]
    assert [(await fetch(link))[0] for link in links] == [404, 200, 200]
    assert await client.get("aigen.session.a.picture") == ""


async def test_mqtt_gets_the_jpeg_first_and_keeps_none(site, tmp_path):
    broker, topic = Broker("embedded", tmp_path), "hsyco/aigen/session/s"
    await broker.start()
    try:
        more = "ioserver.plain.profile = p\nmqtt.discovery = true\nmqtt.discovery.sessions = s"
        client = await site.start(f"{CAMERA}mqtt.url = {broker.url}\n{more}", picture_mqtt=True)
        await client.wait_for("driver.mqtt.connection", "online")
        dashboard = await broker.dashboard()
        await client.ask("cam:gate", ioserver="plain")
        assert (await client.ask("cam:gate cam:gate:600"))["picture"] == ""  # there is no HTTP listener
        jpegs = [image.decode(errors="replace") for image in site.message.images]
        await dashboard.wait_for(f"{topic}/turn", "1")
        heard = [pair for pair in dashboard.heard if "/picture/" in pair[0] or pair[0] == f"{topic}/response"]
        assert heard[:-1] == [(f"{topic}/picture/jpeg", jpegs[0]), (f"{topic}/picture/jpeg/2", jpegs[1])]
        assert not await broker.retained(f"{topic}/picture/#")
        [entity] = (await broker.retained("homeassistant/image/#")).values()
        assert json.loads(entity)["image_topic"] == f"{topic}/picture/jpeg"
        await client.ask("no camera")
        await dashboard.wait_for(f"{topic}/picture/jpeg", "")
    finally:
        await site.stop()
        await broker.stop()
