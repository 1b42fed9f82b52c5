"""A task over MQTT, and in Home Assistant."""

import json

import jinja2

from driver.transports.mqtt.connection import Connection
from sim.provider import Answer
from tests.support import media
from tests.support.time import until
from tests.tasks.conftest import task_keys

TASK = "hsyco/aigen/task/t"
KEYS = """
    prompt = Look at file:a.png
    field.present = boolean
    field.kwh = number 0.. kWh
    field.who = choice None, courier
    field.note = text 400
"""


async def test_a_run_its_entities_and_what_is_left_after_a_stop(site, broker):
    (site.home / "a.png").write_bytes(media.picture())
    dashboard = await broker.dashboard()
    await dashboard.store("hsyco/aigen/task/removed/present", "1")
    alike = task_keys("prompt = x\nfield.b_c = text", "a") + task_keys("prompt = x\nfield.c = text", "a_b")
    await site.start(f"{task_keys(KEYS)}{alike}mqtt.url = {broker.url}\nmqtt.discovery = true", picture_mqtt=True)
    await dashboard.wait_for("hsyco/aigen/availability", "online")
    entities = {
        (config := json.loads(text))["name"]: config | {"platform": topic.split("/")[1]}
        for topic, text in dict(dashboard.heard).items()
        if topic.startswith("homeassistant/")
    }

    def states():
        shown, values = [entities[f"t {name}"] for name in ("present", "kwh", "who", "note")], dict(dashboard.heard)
        return [jinja2.Template(e["value_template"]).render(value=values[e["state_topic"]]) for e in shown]

    assert states() == ["None"] * 4
    assert {"a b_c", "a_b c"} <= entities.keys()
    assert (entities["t present"]["platform"], entities["t present"]["payload_off"]) == ("binary_sensor", "0")
    assert (entities["t kwh"]["unit_of_measurement"], entities["t who"]["options"]) == ("kWh", ["none", "courier"])
    assert entities["t picture"]["image_topic"] == f"{TASK}/picture/jpeg"

    site.stand_in.script.append(Answer(json.dumps({"present": False, "kwh": 7.5, "who": "None", "note": "x" * 300})))
    dashboard.publish(entities["t run"]["command_topic"], entities["t run"]["payload_press"])
    await dashboard.wait_for(f"{TASK}/status", "idle", 2)
    assert states() == ["0", "7.5", "none", "x" * 255]
    assert json.loads(dashboard.payloads(f"{TASK}/result")[0])["fields"]["present"] is False
    assert len(site.message.images) == 1  # the installer's prompt keeps its rights, with no attach.roots

    await site.stop()
    await until(lambda: not any(text for topic, text in dict(dashboard.heard).items() if "/aigen/task/" in topic))
    assert states() == ["None"] * 4


async def test_a_result_that_the_broker_missed_comes_after_its_fields(site, broker, monkeypatch):
    await broker.stop()
    client = await site.start(task_keys("prompt = Who?\nfield.visitor = text") + f"mqtt.url = {broker.url}")
    site.stand_in.script.append(Answer('{"visitor": "A courier."}'))
    await client.write("aigen.task.t.run")
    await client.wait_for("aigen.task.t.visitor", "A courier.")
    topics, publish = [], Connection.publish
    monkeypatch.setattr(Connection, "publish", lambda *a, **k: topics.append(a[1]) or publish(*a, **k))
    await broker.start()
    await client.wait_for("driver.mqtt.connection", "online")
    assert topics.index(f"{TASK}/visitor") < topics.index(f"{TASK}/result")
