"""Finds the datapoints that a model means, by name, pattern, words, kind and room."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from datapoints import origins
from datapoints.names import Pattern, root_of
from datapoints.refusal import Refused, excerpt
from datapoints.table import Table
from driver.config.load import Config
from driver.site.devices import Device, spelled, words
from driver.site.directory import Devices, Directory
from driver.site.privacy import Privacy
from driver.tools.live.sized import on_thread_if_many
from driver.tools.tool import ToolError

_NOT_IO = ("$", "ui")
_OWN_STATUS = (origins.DRIVER, "camera")
_EVERYTHING = ("", "*", ".*", "all", "any", "all rooms", "house", "home", "building")
_LINKS = frozenset(("the", "an", "in", "at", "of", "my", "is", "are"))
_STATES = frozenset(("on", "off", "open", "closed", "current", "status", "state", "value"))
_FILLERS = _LINKS | _STATES | {"all", "any", "every"}
_MAX_SUGGESTIONS = 30
_CATALOG_RECHECK = 1


class Point(NamedTuple):
    device: Device
    value: str | None  # None if it is in the catalog, and nothing has reported it


class _Wish(NamedTuple):
    pattern: str
    kind: str
    room: str
    narrow: bool
    for_occupant: bool


class Finder:
    def __init__(self, config: Config, table: Table, directory: Directory) -> None:
        self.directory, self.privacy = directory, Privacy(config)
        self._table = table
        self._sources = [("hsyco", "HSYCO")] * bool(config.hsyco.url) + [("mqtt", "MQTT")] * bool(config.mirrors)
        self._own = {*_OWN_STATUS, *(ioserver.name for ioserver in config.ioservers)}
        self._elsewhere = ("$", *(f"{root}." for root in ("ui", *self._own, *self.privacy.roots)))
        self._recent: tuple[float, Devices] | None = None
        self._known: tuple[Devices, list[str], list[Device]] | None = None

    async def find(
        self,
        pattern: str | None = None,
        kind: str | None = None,
        room: str | None = None,
        *,
        narrow: bool = True,
        for_occupant: bool = False,
    ) -> list[Point]:
        """I/O datapoints, at least one. Otherwise the error tells what there is, since none is no count of 0.

        With `narrow`, words that are one device's whole label mean that device alone.
        """
        devices = await self._recent_devices()
        wish = _Wish(_unless_everything(pattern), (kind or "").strip(), (room or "").strip(), narrow, for_occupant)
        name = wish.pattern.lower()
        if (name in devices.listed or self._table.get(name) is not None) and self._is_io(name, wish):
            return [Point(devices.describe(name), self._table.get(name))]
        size = len(self._table) + len(devices.listed)
        return await on_thread_if_many(size, self._search, devices, self._table.copy(), wish)

    async def nearest(self, text: str, *, narrow: bool = False, for_occupant: bool = False) -> tuple[str, list[Point]]:
        """As `find`, or else those that have most of the words, with a sentence that says so."""
        try:
            return "", await self.find(text, narrow=narrow, for_occupant=for_occupant)
        except ToolError:
            if not (points := await asyncio.to_thread(_most_alike, await self.find(), text)):
                raise
        return f"Nothing matches all of {excerpt(text)}. The nearest:", points

    def outages(self) -> str:
        """A sentence, or nothing."""
        down = [label for key, label in self._sources if self._table.get(f"driver.{key}.connection") != "online"]
        return f"{' and '.join(down)} cannot be reached, so values may be missing or old." if down else ""

    def is_building(self, name: str) -> bool:
        return name in self.privacy.readings or not (name.startswith(self._elsewhere) or self.privacy.hides(name))

    async def _recent_devices(self) -> Devices:
        """Looking whether the catalog's files have changed takes longer than most searches."""
        now = asyncio.get_running_loop().time()
        if not self._recent or now - self._recent[0] > _CATALOG_RECHECK:
            self._recent = now, await self.directory.current()
        return self._recent[1]

    def _is_io(self, name: str, wish: _Wish) -> bool:
        hides = self.privacy.hides_from_occupants if wish.for_occupant else self.privacy.hides
        return root_of(name) not in _NOT_IO and not hides(name)

    def _building(self, devices: Devices, values: dict[str, str]) -> list[Device]:
        """Values change all the time, and names seldom."""
        known, reported = self._known, list(values)
        if not known or known[0] is not devices or known[1] != reported:
            names = filter(self.is_building, {**devices.listed, **values})
            known = self._known = devices, reported, list(map(devices.describe, names))
        return known[2]

    def _search(self, devices: Devices, values: dict[str, str], wish: _Wish) -> list[Point]:
        building = self._building(devices, values)
        # The driver's own status is shown only to one who asks for it by name.
        is_own = wish.pattern.lower().startswith(self._elsewhere) or wish.pattern.lower() in self._own
        among = [devices.describe(name) for name in values if self._is_io(name, wish)] if is_own else building
        named = _named(among, wish.pattern)
        if not building and not named:
            raise ToolError(f"the building's state is not known. {self.outages() or 'No building is connected.'}")
        found = named or (_with_words(building, wish.pattern, narrow=wish.narrow) if wish.pattern else building)
        if not found:
            raise self._no_match(excerpt(wish.pattern), "Kinds", (device.kind for device in building))
        kind = _unless_everything(wish.kind, (device.kind for device in building))
        room = _unless_everything(wish.room, (device.room for device in building))
        if kind and not (found := _of_kind(among := found, kind)):
            raise self._no_match(f"kind {excerpt(kind)}", "Kinds", (device.kind for device in among))
        if room and not (found := _in_room(among := found, room)):
            raise self._no_match(f"room {excerpt(room)}", "Rooms", (device.room for device in among))
        return [Point(device, values.get(device.name)) for device in found]

    def _no_match(self, what: str, title: str, choices: Iterable[str]) -> ToolError:
        counts = Counter(filter(None, choices))
        shown = [choice for choice, _ in counts.most_common(_MAX_SUGGESTIONS)] + ["…"] * (
            len(counts) > _MAX_SUGGESTIONS
        )
        hint = (
            f"{title} to choose from: {', '.join(shown)}." if shown else f"The catalog gives these no {title.lower()}."
        )
        return ToolError(f"nothing matches {what}. {hint} {self.outages()}".strip())


def telling_words(text: str) -> set[str]:
    return set(words(text)) - _FILLERS


def _unless_everything(text: str | None, known: Iterable[str] = ()) -> str:
    """A site may well have a room named House, or the kind current."""
    text = (text or "").strip()
    is_idle = words(text) and not telling_words(text) and "*" not in text
    is_everything = is_idle or text.lower() in _EVERYTHING
    return "" if is_everything and text.lower() not in map(str.lower, known) else text


def _named(devices: list[Device], text: str) -> list[Device]:
    """Those that match as a pattern, or as the start of their names."""
    try:
        pattern = Pattern(text if "*" in text else text.rstrip(".") + ".*")
    except Refused:
        return []
    return [device for device in devices if pattern.matches(device.name)] if text else []


def _with_words(devices: list[Device], text: str, *, narrow: bool = False) -> list[Device]:
    # A numbered name that does not exist must not pass for another with the same parts.
    if not (wanted := telling_words(text)) or re.search(r"[a-z]\.\d|\d\.[a-z]", text.lower()):
        return []
    found = [device for device in devices if device.answers_to(wanted)]
    if any(device.family in wanted for device in found):
        found = _without_fields(found, devices, wanted)
    # Kitchen means the room of that very name, and not every flat's kitchen.
    rooms = {room: telling_words(room) for room in {device.room for device in found} if room}
    named = {room: own for room, own in rooms.items() if own and own <= wanted}
    namesakes = {room for room, own in rooms.items() if room not in named and any(n < own for n in named.values())}
    found = [device for device in found if device.room not in namesakes]
    # Letter for letter, since "kitchen lights" means more than the Kitchen light, and "gate" is not Gate open.
    said = spelled(text) - _LINKS
    labelled = {device.name for device in found if spelled(device.label) - _LINKS in (said, said - _STATES)}
    if narrow:
        return [device for device in found if device.name in labelled] or found
    # The Garage door may be Outside.
    return [device for device in found if not named or device.room in ("", *named) or device.name in labelled]


def _without_fields(found: list[Device], devices: list[Device], wanted: set[str]) -> list[Device]:
    """A lamp is its state, and not its link quality or colour temperature, unless those are asked for."""
    owners = {
        device.name.removesuffix(".state") for device in devices if device.kind and device.name.endswith(".state")
    }

    def is_field(device: Device) -> bool:
        owner, _, last = device.name.rpartition(".")
        return owner in owners and not (device.kind or device.label or set(words(last)) <= wanted)

    return [device for device in found if not is_field(device)]


def _most_alike(points: list[Point], text: str) -> list[Point]:
    wanted = {word for word in telling_words(text) if len(word) > 1}
    most = max(len(wanted & point.device.words) for point in points)
    return [point for point in points if len(wanted & point.device.words) == most] if most else []


def _of_kind(devices: list[Device], kind: str) -> list[Device]:
    wanted = " ".join(words(kind))
    return [device for device in devices if wanted in device.kinds] or _with_words(devices, kind)


def _in_room(devices: list[Device], room: str) -> list[Device]:
    wanted, rooms = telling_words(room), {name: telling_words(name) for name in {device.room for device in devices}}
    chosen = {name for name, own in rooms.items() if own == wanted}
    chosen = chosen or {name for name, own in rooms.items() if wanted <= own}
    # Where the catalog has no room, the label or name may tell.
    placed = [device for device in devices if device.room in chosen]
    return placed + _with_words([device for device in devices if not (placed and device.room)], room)
