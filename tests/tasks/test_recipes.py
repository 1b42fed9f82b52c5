"""The manual's recipes, as they are printed."""

import json
import re
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import aiohttp
import jinja2
import pytest
import yaml

from sim.camera import SimCamera
from sim.process import free_port
from sim.provider import Answer, Call
from tests.support.house import house_on
from tests.support.mqtt import Broker
from tests.support.time import until

pytestmark = pytest.mark.slow

MANUAL = (Path(__file__).parents[2] / "docs/recipes.md").read_text()


def blocks(heading):
    section = MANUAL.split(f"## {heading}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^```(\w*)\n(.*?)^```", section, re.DOTALL | re.MULTILINE))


def says(**fields):
    return Answer(json.dumps(fields))


@asynccontextmanager
async def following(site, heading, settings=""):
    recipe = blocks(heading)
    (site.home / "rules").mkdir()
    (site.home / "rules/recipe.txt").write_text(recipe.get("events", ""))
    with SimCamera() as camera:
        cameras = "".join(f"camera.{name}.url = {camera.rtsp_url}\n" for name in ("entrance", "boiler"))
        async with house_on(site, f"rules = rules/*.txt\n{cameras}{settings}\n{recipe['ini']}") as house:
            await house.client.wait_for("camera.entrance.connection", "online")
            assert site.table.get("driver.rules.errors") == "0"
            yield house


def notification(automation, payload):
    """What Home Assistant would send, if anything."""
    trigger = SimpleNamespace(payload=payload, payload_json=payload and json.loads(payload))
    names = {"now": lambda: datetime.now().astimezone().isoformat(), "trigger": trigger}
    render = partial(
        jinja2.Template.render, **names, as_timestamp=lambda text: datetime.fromisoformat(text).timestamp()
    )
    if render(jinja2.Template(automation["conditions"][0])) != "True":
        return None
    data = automation["actions"][0]["data"]
    return render(jinja2.Template(data["message"])), render(jinja2.Template(data["data"]["image"]))


async def test_the_doorbell_on_a_phone(site, tmp_path):
    heading, broker = "The doorbell on a phone", Broker("mosquitto", tmp_path)
    automation = yaml.safe_load(blocks(heading)["yaml"])
    topic = automation["triggers"][0]["topic"]
    await broker.start()
    try:
        dashboard = await broker.dashboard(topic)
        async with following(site, heading, f"mqtt.url = {broker.url}\nhttp.listen = 127.0.0.1:{free_port()}") as house:
            site.stand_in.script += says(visitor="A courier with a box."), says(visitor=None)
            for rings in 1, 2:
                house.building.sense("k.doorbell", "1")
                await until(lambda rings=rings: len(dashboard.payloads(topic)) == rings)
                house.building.sense("k.doorbell", "0")
                await house.client.wait_for("k.doorbell", "0")
            first, second = (notification(automation, payload) for payload in dashboard.payloads(topic))
            assert (first[0], second[0]) == ("A courier with a box.", "Somebody rang.")
            async with aiohttp.ClientSession() as phone, phone.get(first[1]) as picture:
                assert await picture.read() == site.stand_in.requests[0].messages[-1].images[0]
    finally:
        await broker.stop()
    old = json.dumps(json.loads(dashboard.payloads(topic)[0]) | {"finished": "2026-01-01T00:00:00.000Z"})
    assert (notification(automation, old), notification(automation, "")) == (None, None)


async def test_a_parcel(site):
    site.stand_in.script.append(says(present=True))
    async with following(site, "Is there a parcel?") as house:
        await house.client.wait_for("aigen.task.parcel.present", "1")
        await until(lambda: house.hsyco.ui.get(("parcel", "visible")) == "true")


async def test_a_meter(site):
    site.stand_in.script += says(degrees=68.5), says(degrees=685), says(degrees=685)
    async with following(site, "Reading a meter") as house:
        await house.client.wait_for("aigen.task.boiler.degrees", "68.5")
        await house.client.write("aigen.task.boiler.run", "")
        await house.client.wait_for("aigen.task.boiler.degrees", "unknown")
        assert "68.5" in await house.use("datalogger_query", name="boiler_display")


async def test_an_alarm(site):
    async with following(site, "What caused the alarm?") as house:
        house.building.sense("k.contact.1", "1")
        await house.client.wait_for("k.contact.1", "1")
        looks_up = Answer(calls=[Call("hsyco_timeline_io", {"pattern": "k.contact.*"})])
        site.stand_in.script += looks_up, says(cause="person", account="The front door was opened.")
        await house.client.request("HOST panel.*")
        for state in "0", "1":
            await house.client.request(f"STATE panel.alarm = {state}")
        await house.client.wait_for("aigen.task.alarm.cause", "person")
        await until(lambda: "The front door was opened." in house.hsyco.ui.values())
        first, last = site.stand_in.requests
        assert (list(first.tools), bool(first.messages[-1].images)) == (["hsyco_timeline_io"], True)
        assert "Front door" in last.messages[-1].text


async def test_a_morning_report(site, virtual_time):
    tomorrow = datetime.now(ZoneInfo("Europe/Rome")) + timedelta(days=1)
    virtual_time.set(tomorrow.replace(hour=6, minute=59, second=50))
    site.stand_in.script += Answer(calls=[Call("hsyco_status_summary")]), says(report="A quiet night.", attention=False)
    async with following(site, "A morning report") as house:
        await house.client.wait_for("aigen.task.morning.attention", "0")
        await until(lambda: "A quiet night." in house.hsyco.ui.values())
        assert not [tool for tool in site.stand_in.requests[0].tools if tool.endswith("_set")]
