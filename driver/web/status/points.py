"""Searching, watching and setting datapoints."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, nullcontext
from functools import partial
from weakref import WeakValueDictionary

from pydantic import Field

from datapoints.refusal import Refused
from datapoints.table import Table
from driver.config.load import Config
from driver.config.secrets import Secrets
from driver.site.devices import Device, as_number, plain
from driver.site.directory import Devices, Directory
from driver.site.visitors import Person
from driver.tools.live.dialect import as_device_takes
from driver.tools.live.finder import Point
from driver.web.api import Call, feed, route
from driver.web.commanding import send_command
from driver.web.status.following import CUT, Name, Named, Window, cut, following
from driver.web.status.searches import Searches, Terms

log = logging.getLogger(__name__)

ORIGIN = "Manager"
MAX_PINNED = 200


class Listed(Window):
    among: list[Name] | None = Field(None, max_length=MAX_PINNED)  # listed even while they have no value


class Setting(Named):
    value: str


class _Texts:
    """What words are looked for in. Making these takes most of a search's time, so they are kept for the next key."""

    def __init__(self, table: Table, secrets: Secrets) -> None:
        self._table, self._secrets = table, secrets
        self._devices: Devices | None = None
        self._made: dict[str, tuple[str, str]] = {}

    def of(self, devices: Devices | None, name: str) -> str:
        if devices is not self._devices:
            self._devices, self._made = devices, {}
        value, made = self._table.get(name) or "", self._made.get(name)
        if made and made[0] == value:
            return made[1]
        if len(self._made) > 2 * len(self._table):  # names that have come and gone
            self._made.clear()
        device, shown = _described(devices, name), cut(value, self._secrets)
        text = plain(f"{name} {device.label} {device.room} {device.kind} {device.meaning(shown) or ''} {shown}")
        self._made[name] = value, text
        return text


class PointsApi:
    def __init__(self, config: Config, table: Table, directory: Directory, searches: Searches) -> None:
        self._table, self._directory, self._searches = table, directory, searches
        self._secrets, self._longest = config.secrets, config.limits.line_bytes
        self._texts: WeakValueDictionary[None, _Texts] = WeakValueDictionary()  # while any page has a list

    @feed
    async def datapoints(self, who: Person, given: Listed) -> AsyncIterator[object]:
        terms, texts = Terms(given.search), self._texts.setdefault(None, _Texts(self._table, self._secrets))
        is_searched = terms and given.among is None

        async def read() -> object:
            devices = await (self._directory.current() if terms.words else self._directory.without_delay())
            test = partial(terms.match, partial(texts.of, devices))
            names: Sequence[str] = self._table.names
            if search:
                names = await search.names(test, devices if terms.words else True)
            elif given.among is not None:
                names = sorted(filter(test, set(given.among)))
            return given.onto(names, lambda name: self._row(_described(devices, name)))

        with self._searches.shared(given.search) if is_searched else nullcontext() as search:
            async with aclosing(following(self._table, given.among or ["*"], read)) as items:
                async for item in items:
                    yield item

    @feed
    def datapoint(self, who: Person, given: Named) -> AsyncIterator[object]:
        async def read() -> object:
            device = (await self._directory.current()).describe(given.name)
            value, source = self._table.get(given.name), self._table.source_of(given.name)
            return self._row(device) | {
                "value": value and self._secrets.mask_content(value),
                "kind": device.kind,
                "is_guess": device.is_guess,
                "source": source and source.origin,
                "choices": _choices(Point(device, value)),
            }

        return following(self._table, [given.name], read)

    @route("POST", "/status/command")
    async def command(self, call: Call, given: Setting) -> object:
        """Returns once the datapoint's owner has accepted it."""
        if len(given.value.encode()) > self._longest:
            raise Refused("limit", f"a value has up to {self._longest} bytes (limits.line_bytes)")
        log.info("the Manager writes %s", given.name)
        try:
            await send_command(self._table, given.name, given.value, ORIGIN)
        except Refused as refusal:
            raise Refused(refusal.code, self._secrets.mask_content(str(refusal))) from None
        return {}

    def _row(self, device: Device) -> dict[str, object]:
        value = self._table.get(device.name)
        is_short = value is not None and len(value) <= CUT
        return {
            "name": device.name,
            "label": device.label,
            "room": device.room,
            "value": value and cut(value, self._secrets),
            "unit": device.unit if value and is_short and as_number(value) is not None and "%" not in value else "",
            "meaning": device.meaning(value) if value and is_short else None,
            "stale": self._table.stale_since(device.name),
        }


def _described(devices: Devices | None, name: str) -> Device:
    return devices.describe(name) if devices else Device(name)


def _choices(point: Point) -> list[tuple[str, str]]:
    """Values to offer, each with its meaning."""
    device = point.device
    if "blind" in device.kinds:
        return [(value, word) for word in ("open", "close") if (value := as_device_takes(point, word)) != word]
    if device.states:
        return [(value.upper() if (point.value or "").isupper() else value, w) for value, w in device.states.items()]
    return [(as_device_takes(point, word), word) for word in ("on", "off") if device.is_switched]
