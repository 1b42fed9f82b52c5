"""Turns a mirrored topic's messages into datapoints, and commands for those into messages."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from datapoints.names import parse_name
from datapoints.refusal import Refused, excerpt
from datapoints.values import from_json
from driver.config.mqtt import MirrorSettings
from providers.json_text import read_json

_WILDCARD = re.compile(r"[+#]")
_NOT_IN_NAMES = re.compile(r"[\s=*]+")
_FLAGS = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}

# Its path in the JSON object, as the device spells it (empty for a plain payload), and its type.
# The garbage collector would walk every named tuple of a large site, but leaves plain ones be.
_Field = tuple[tuple[str, ...], type]


@dataclass(slots=True)
class Device:
    """What publishes on one topic."""

    name: str
    levels: tuple[str, ...]  # what the wildcards stand for
    fields: dict[str, _Field] = field(default_factory=dict)


class Devices:
    """Those of one mqtt.mirror section."""

    def __init__(self, settings: MirrorSettings) -> None:
        self.settings = settings
        self._topics = _matcher(settings.topic, settings.wildcards)
        self._commands = settings.command and _matcher(settings.command, settings.wildcards)
        self._by_name = {} if settings.wildcards else {settings.name: Device(settings.name, ())}

    def publisher_of(self, topic: str) -> Device | None:
        if not (match := self._topics.fullmatch(topic)) or (self._commands and self._commands.fullmatch(topic)):
            return None
        name = _name(self.settings.name, *(part for level in match.groups() for part in level.split("/")))
        device = self._by_name.get(name) or Device(name, match.groups())
        if device.levels != match.groups():
            raise Refused("invalid", f"another topic is mirrored as {name} already")
        return device

    def read(self, device: Device, text: str) -> dict[str, str]:
        try:
            document = read_json(text) if text.lstrip().startswith("{") else None
            leaves = list(_leaves(document, ())) if document is not None else [((), text.strip())]
        except ValueError:
            leaves = [((), text.strip())]
        values = {}
        for path, value in leaves:
            if self._is_wanted(device, name := _name(device.name, *path)):
                device.fields[name] = path, type(value)
                values[name] = from_json(value)
        if values:
            self._by_name[device.name] = device
        return values

    def events(self, device: Device) -> list[str]:
        """A plain payload has no fields, so there the last part of the name counts."""
        own = [device.name] if device.name.rpartition(".")[2] in self.settings.events else []
        return own + [f"{device.name}.{event}" for event in self.settings.events]

    def forget(self, device: Device) -> list[str]:
        names, device.fields = list(device.fields), {}
        if self.settings.wildcards:
            self._by_name.pop(device.name, None)
        return names

    def message_for(self, name: str, value: str) -> tuple[str, str]:
        """The topic and payload of a command."""
        setting = f"mqtt.mirror.{self.settings.name}"
        if not self.settings.command:
            raise Refused("readonly", f"{name} can only be read, since {setting}.command is not set")
        device = self._device_of(name)
        if not self._is_wanted(device, name):
            raise Refused("unknown", f"{name} is not among {setting}.fields")
        if name not in device.fields and device.name in device.fields:
            raise Refused("unknown", f"{device.name} is a plain value, with no fields")
        # A field that is never reported, such as a lamp's effect, can be written all the same.
        unreported = tuple(name[len(device.name) :].split(".")[1:]), object
        path, kind = device.fields.get(name, unreported)
        levels = iter(device.levels)
        topic = _WILDCARD.sub(lambda _: next(levels), self.settings.command)
        document = _typed(value, kind)
        for key in reversed(path):
            document = {key: document}
        return topic, from_json(document) if path else value

    def _device_of(self, name: str) -> Device:
        candidate = name
        while candidate not in self._by_name:
            if not (candidate := candidate.rpartition(".")[0]):
                raise Refused("unknown", f"no device has reported {name} yet, so its topic is not known")
        return self._by_name[candidate]

    def _is_wanted(self, device: Device, name: str) -> bool:
        path = name[len(device.name) + 1 :] + "."
        return not self.settings.fields or any(path.startswith(f"{wanted}.") for wanted in self.settings.fields)


def _matcher(topic: str, wildcards: list[str]) -> re.Pattern[str]:
    literals = map(re.escape, _WILDCARD.split(topic))
    groups = ("([^/]*)" if wildcard == "+" else "(.*)" for wildcard in wildcards)
    return re.compile("".join(literal + next(groups, "") for literal in literals))


def _name(*parts: str) -> str:
    return parse_name(_NOT_IN_NAMES.sub("_", ".".join(filter(None, parts))))


def _leaves(document: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(document, dict):
        for key, value in document.items():
            yield from _leaves(value, (*path, key))
    else:
        yield path, document


def _typed(value: str, kind: type) -> object:
    """In the JSON type that the device uses for the field."""
    if kind is bool:
        if value.lower() not in _FLAGS:
            raise Refused("invalid", f"expected true or false, not {excerpt(value)}")
        return _FLAGS[value.lower()]
    try:
        return value if kind is str else read_json(json.dumps(read_json(value), allow_nan=False))
    except ValueError:
        return value
