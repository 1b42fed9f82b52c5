import json

import pytest

from datapoints.names import Pattern
from datapoints.refusal import Refused
from driver.config.mqtt import MirrorSettings
from driver.transports.mqtt.connection import connected
from driver.transports.mqtt.devices import Devices
from tests.support.collector import walked
from tests.support.time import until

ZIGBEE = "mqtt.mirror.z.topic = zigbee2mqtt/+\nmqtt.mirror.z.command = zigbee2mqtt/+/set"
LAMP = '{"state": "ON", "brightness": 200, "lock": false, "color": {"x": 0.25}, "Scenes": [1, 2], "update": null}'


async def start(site, broker, settings=ZIGBEE):
    client = await site.start(f"mqtt.url = {broker.url}\n{settings}")
    await client.wait_for("driver.mqtt.connection", "online")
    return client


async def test_json_fields_become_datapoints_and_take_commands(site, broker):
    client, dashboard = await start(site, broker), await broker.dashboard()
    dashboard.publish("zigbee2mqtt/Hall Lamp", LAMP)
    await client.wait_for("z.hall_lamp.state", "ON")
    await client.write("z.hall_lamp.brightness", "50")
    await dashboard.wait_for("zigbee2mqtt/Hall Lamp/set", '{"brightness": 50}')
    assert await client.get("z.hall_lamp.brightness") == "200"
    dashboard.publish("zigbee2mqtt/Hall Lamp", '{"brightness": 50}')
    await client.wait_for("z.hall_lamp.brightness", "50")
    assert await client.get("z.hall_lamp.state") == "ON"
    dashboard.publish("zigbee2mqtt/Hall Lamp", "")
    await client.wait_for("z.hall_lamp.state", None)
    assert await client.select("z.*") == {}


async def test_a_plain_topic_can_be_commanded_before_it_has_reported(site, broker):
    settings = "mqtt.mirror.k.light.1.topic = stat/hall/POWER\nmqtt.mirror.k.light.1.command = cmnd/hall/POWER"
    client, dashboard = await start(site, broker, settings), await broker.dashboard()
    await client.request("HOST *")
    await client.write("k.light.1", "ON")
    await dashboard.wait_for("cmnd/hall/POWER", "ON")
    dashboard.publish("stat/hall/POWER", "ON\n")
    await client.wait_for("k.light.1", "ON")
    assert (await client.request("STATE k.light.1 = OFF")).startswith("ERR readonly")


async def test_a_retained_value_is_found_and_a_repeated_action_is_an_event(site, broker):
    await broker.stop()
    client, changes = await site.start(f"mqtt.url = {broker.url}\n{ZIGBEE}"), []
    site.table.subscribe(Pattern("z.*"), changes.append)
    await broker.start()
    dashboard = await broker.dashboard()
    await dashboard.store("zigbee2mqtt/bell", '{"action": "single", "battery": 90}')
    await client.wait_for("driver.mqtt.connection", "online")
    for _ in range(2):
        dashboard.publish("zigbee2mqtt/bell", '{"action": "single", "battery": 90}')
    await until(lambda: len(changes) == 4)
    assert [(change.name[7:], change.found) for change in changes] == [
        ("action", True),
        ("battery", True),
        ("action", False),
        ("action", False),
    ]


async def test_without_the_broker_values_are_stale_until_reported_again(site, broker):
    client, dashboard = await start(site, broker), await broker.dashboard()
    dashboard.publish("zigbee2mqtt/lamp", LAMP)
    await client.wait_for("z.lamp.state", "ON")
    assert not site.table.stale_since("z.lamp.state")
    await broker.stop()
    await until(lambda: site.table.stale_since("z.lamp.state"))
    assert (await client.request("IO z.lamp.state = OFF")).startswith("ERR offline")
    await broker.start()
    await client.wait_for("driver.mqtt.connection", "online")
    (dashboard := await broker.dashboard()).publish("zigbee2mqtt/lamp", '{"state": "ON"}')
    await until(lambda: not site.table.stale_since("z.lamp.state"))
    assert site.table.stale_since("z.lamp.brightness")
    assert dashboard.payloads("zigbee2mqtt/lamp/set") == []


async def test_a_wide_filter_takes_no_conversation_command_or_picture(site, broker, caplog):
    client = await start(site, broker, "mqtt.mirror.all.topic = #\nmqtt.mirror.all.command = +/set")
    dashboard = await broker.dashboard()
    await client.ask("private")
    for topic, payload in ("a/b/set", "1"), ("a/picture", b"\xff\xd8"), ("a/picture", b"\xff\xd9"), ("a/b", "0"):
        dashboard.publish(topic, payload)
    await client.wait_for("all.a.b", "0")
    assert await client.select("all.*") == {"all.a.b": "0"}
    assert caplog.text.count("the topic a/picture is not mirrored") == 1


def lamp(**options):
    devices = Devices(MirrorSettings(name="z", topic="z/+", **{"command": "z/+/set"} | options))
    return devices, devices.read(devices.publisher_of("z/lamp"), LAMP)


def test_a_device_is_one_object_to_the_garbage_collector_whatever_its_fields():
    devices, before = lamp()[0], walked()
    for number in range(1_000):
        devices.read(devices.publisher_of(f"z/lamp{number}"), LAMP)
    walked()  # a tuple in a tuple may take two collections to be left out
    assert walked() - before < 2_500


def test_values_read_as_they_were_published():
    assert lamp()[1] == {
        "z.lamp.state": "ON",
        "z.lamp.brightness": "200",
        "z.lamp.lock": "false",
        "z.lamp.color.x": "0.25",
        "z.lamp.scenes": "[1, 2]",
        "z.lamp.update": "",
    }
    assert list(lamp(fields="state, Color")[1]) == ["z.lamp.state", "z.lamp.color.x"]


@pytest.mark.parametrize(
    ("text", "value"), [("{cut", "{cut"), ('{"a":' * 5000, '{"a":' * 5000), ('{"": "\\ud83d"}', "?")], ids=range(3)
)
def test_broken_json_is_text(text, value):
    devices, _ = lamp()
    assert devices.read(devices.publisher_of("z/x"), text) == {"z.x": value}


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("state", "1", {"state": "1"}),
        ("state", 'x", "lock": true', {"state": 'x", "lock": true'}),
        ("brightness", "NaN", {"brightness": "NaN"}),
        ("brightness", "1e999", {"brightness": "1e999"}),
        ("lock", "1", {"lock": True}),
        ("color.x", "0.5", {"color": {"x": 0.5}}),
        ("scenes", "[3]", {"Scenes": [3]}),
        ("effect", "blink", {"effect": "blink"}),
        ("transition", "2", {"transition": 2}),
    ],
)
def test_a_command_keeps_the_fields_spelling_and_type(field, value, message):
    topic, payload = lamp()[0].message_for(f"z.lamp.{field}", value)
    assert (topic, json.loads(payload)) == ("z/lamp/set", message)


@pytest.mark.parametrize(
    ("options", "name", "code"),
    [
        ({}, "z.lamp.lock", "invalid"),
        ({}, "z.other.state", "unknown"),
        ({"fields": "state"}, "z.lamp.brightness", "unknown"),
        ({"fields": "state"}, "z.lamp", "unknown"),
        ({"command": None}, "z.lamp.state", "readonly"),
    ],
)
def test_other_commands_are_refused(options, name, code):
    with pytest.raises(Refused) as refusal:
        lamp(**options)[0].message_for(name, "maybe")
    assert refusal.value.code == code


def test_two_topics_cannot_share_a_name():
    with pytest.raises(Refused, match="another topic"):
        lamp()[0].publisher_of("z/Lamp")


async def test_a_plain_topic_can_be_an_event(site, broker):
    settings = "mqtt.mirror.z.topic = z/#\nmqtt.mirror.k.bell.topic = bell\nmqtt.mirror.k.bell.events = Bell"
    client, dashboard, changes = await start(site, broker, settings), await broker.dashboard(), []
    site.table.subscribe(Pattern("*"), changes.append)
    for topic in ["bell", "z/button/action", "z/button/battery"] * 2 + ["z/last"]:
        dashboard.publish(topic, "1")
    await client.wait_for("z.last", "1")
    names = [change.name for change in changes]
    assert [names.count(name) for name in ("k.bell", "z.button.action", "z.button.battery")] == [2, 2, 1]


def test_a_plain_topic_is_sent_no_json():
    devices, _ = lamp()
    devices.read(devices.publisher_of("z/relay"), "ON")
    assert devices.message_for("z.relay", "OFF") == ("z/relay/set", "OFF")
    with pytest.raises(Refused, match="no fields"):
        devices.message_for("z.relay.state", "OFF")


async def test_drivers_on_cloned_machines_do_not_share_a_client_id(site, broker, monkeypatch):
    ids = []
    monkeypatch.setattr(
        "driver.transports.mqtt.mirror.connected", lambda to, id, hear: ids.append(id) or connected(to, id, hear)
    )
    for prefix in "one", "two":
        await start(site, broker, f"{ZIGBEE}\nmqtt.prefix = {prefix}")
    assert len(set(ids)) == 2
