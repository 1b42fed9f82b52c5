"""Home Assistant's MQTT discovery: an I/O server as a device, with entities for its tasks and some of its sessions."""

import json
from collections.abc import Iterator
from importlib.metadata import version

from driver.config.mqtt import MqttSettings
from driver.config.settings import IOServerSettings
from driver.config.task_fields import UNKNOWN, Boolean, Choice, Kind, Number, Words

Entity = tuple[str, str, dict[str, object]]  # platform, the topic's end, options

# A state holds 255 characters, and a longer one reads `unknown`.
_LONG_TEXT: dict[str, object] = {
    "value_template": "{{ value[:255] }}",
    "json_attributes_template": "{{ {'text': value} | tojson }}",
    "force_update": True,
}
_DIAGNOSTIC: dict[str, object] = {"entity_category": "diagnostic"}
_TOPICS = {"notify": "command_topic", "button": "command_topic", "image": "image_topic"}
# `None` is its word for unknown, and an empty payload would leave the last state standing.
_OR_UNKNOWN = f"{{{{ 'None' if value in ('{UNKNOWN}', '') else 'none' if value == 'None' else value[:255] }}}}"


class Discovery:
    """The entities do not come and go with the sessions, so automations and dashboards can rely on them."""

    def __init__(self, settings: MqttSettings, ioserver: IOServerSettings, node: str) -> None:
        base = f"{settings.prefix}/{ioserver.name}"
        shared = {
            "availability_topic": f"{base}/availability",
            "device": {"identifiers": [node], "name": ioserver.name, "model": "aigen", "sw_version": version("aigen")},
            "origin": {"name": "aigen"},
        }
        self.filter = f"{settings.discovery_prefix}/+/{node}/+/config"
        self.configs: dict[str, str] = {}
        for platform, path, options in *_entities(settings.discovery_sessions, ioserver), *_task_entities(ioserver):
            key, topic, role = _key(path), f"{base}/{path}", _TOPICS.get(platform, "state_topic")
            topics = {role: f"{topic}/set" if role == "command_topic" else topic}
            if "json_attributes_template" in options:
                topics["json_attributes_topic"] = topic
            config = {"unique_id": f"{node}_{key}", **topics, **options, **shared}
            self.configs[f"{settings.discovery_prefix}/{platform}/{node}/{key}/config"] = json.dumps(config)


def _entities(sessions: list[str], ioserver: IOServerSettings) -> Iterator[Entity]:
    connectivity = {"device_class": "connectivity", "payload_on": "online", "payload_off": "offline"}
    yield "binary_sensor", "connection", {"name": "Provider", **connectivity, **_DIAGNOSTIC}
    yield "sensor", "model", {"name": "Model", **_DIAGNOSTIC}
    yield "sensor", "rejected", {"name": "Last refusal", **_LONG_TEXT, **_DIAGNOSTIC}
    for session in sessions:
        path = f"session/{session}"
        yield "notify", f"{path}/send", {"name": f"{session} prompt"}
        yield "sensor", f"{path}/response", {"name": f"{session} response", **_LONG_TEXT}
        yield "sensor", f"{path}/status", {"name": f"{session} status"}
        yield "sensor", f"{path}/error", {"name": f"{session} error", **_LONG_TEXT, **_DIAGNOSTIC}
        yield "button", f"{path}/history/clear", {"name": f"{session} forget"}
        if ioserver.picture_mqtt:
            yield _picture(path, session)


def _task_entities(ioserver: IOServerSettings) -> Iterator[Entity]:
    for task in ioserver.tasks:
        path = f"task/{task.name}"
        for field in task.fields:
            platform = "binary_sensor" if isinstance(field.kind, Boolean) else "sensor"
            options = {"name": f"{task.name} {field.name}", "value_template": _OR_UNKNOWN}
            yield platform, f"{path}/{field.name}", _field_options(field.kind) | options
        yield "button", f"{path}/run", {"name": f"{task.name} run", "payload_press": ""}
        yield "sensor", f"{path}/status", {"name": f"{task.name} status", **_DIAGNOSTIC}
        yield "sensor", f"{path}/reason", {"name": f"{task.name} reason", **_LONG_TEXT, **_DIAGNOSTIC}
        if ioserver.picture_mqtt:
            yield _picture(path, task.name)


def _picture(path: str, name: str) -> Entity:
    return "image", f"{path}/picture/jpeg", {"name": f"{name} picture", "content_type": "image/jpeg"}


def _field_options(kind: Kind) -> dict[str, object]:
    match kind:
        case Boolean():
            return {"payload_on": "1", "payload_off": "0"}
        case Number(unit=unit):
            return {"state_class": "measurement"} | ({"unit_of_measurement": unit} if unit else {})
        case Choice(options):
            return {"device_class": "enum", "options": ["none" if each == "None" else each for each in options]}
        case Words():
            return _LONG_TEXT


def _key(path: str) -> str:
    """The task a_b's field c and the task a's field b_c must not get the same one."""
    if path.startswith("task/"):
        path = path.replace("-", "--").replace("_", "-u")
    return path.replace("/", "_")
