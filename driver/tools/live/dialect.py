"""A value as a model writes it, and as a device takes and reports it."""

import json
import re

from driver.site.devices import PLAIN_ON_OFF, Device, as_number, on_or_off
from driver.tools.live.finder import Point

_BLIND_STATES = ("up", "down", "offup", "offdown", "stop")
_BLIND_COMMANDS = {"open": "up", "raise": "up", "close": "down", "closed": "down", "lower": "down"}


def agrees(device: Device, reported: str | None, sent: str) -> bool:
    if reported is None:
        return False
    if device.is_switched and sent == "1":
        return on_or_off(reported) == "on"
    return reported.lower() == sent.lower() or as_number(reported) == as_number(sent) is not None


def as_device_takes(point: Point, asked: str) -> str:
    """Models write on, true, unlock or 21 °C, and devices want 1, ON or 21."""
    device, current, word = point.device, (point.value or "").strip(), asked.strip().lower()
    state = {"true": "on", "false": "off"}.get(word, word)
    for value, meaning in device.states.items():
        # A blind reports states that are no commands, such as offdown.
        is_command = on_or_off(value) or (value != meaning and "blind" not in device.kinds)
        if meaning in (state, state + "d", state + "ed") and is_command:
            return value.upper() if current.isupper() else value
    if "blind" in device.kinds and current.lower() in _BLIND_STATES:
        return _BLIND_COMMANDS.get(word, asked)
    if word in PLAIN_ON_OFF and (device.is_switched or on_or_off(current)):
        is_on = on_or_off(word) == "on"
        if current.lower() in ("on", "off"):
            return ("ON" if is_on else "OFF") if current.isupper() else ("on" if is_on else "off")
        if current.lower() in ("true", "false"):
            return json.dumps(is_on)
        if device.is_switched or current in ("0", "1"):
            return str(int(is_on))
    return _as_amount(word, device.unit, current) or asked


def _as_amount(word: str, unit: str, current: str) -> str | None:
    if unit not in ("", "%"):
        degrees = "|°|degrees?" * unit.startswith("°")
        word = re.sub(rf"(?:{re.escape(unit.lower())}{degrees})$", "", word).rstrip()
    if as_number(current) is not None:
        word = re.sub(r"^(-?\d+),(\d\d?)$", r"\1.\2", word)
    if (number := as_number(word)) is None:
        return None
    return f"{word}%" if current.endswith("%") and number > 1 and not word.endswith("%") else word
