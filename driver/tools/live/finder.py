"""Finds the datapoints that a model means, by name, pattern, words, kind and room."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

from datapoints import origins
from datapoints.names import Pattern, root_of
from datapoints.refusal import Refused, excerpt
from datapoints.table import Table
from driver.config.load import Config
from driver.site.devices import LINKS, STATES, Device, spelled, telling_words, words
from driver.site.directory import Devices, Directory
from driver.site.privacy import Privacy
from driver.tools.live.roster import Roster
from driver.tools.threads import on_thread_if_many
from driver.tools.tool import ToolError
from driver.tools.wording import first_of

_NOT_IO = ("$", "ui")
_OWN_STATUS = (origins.DRIVER, "camera")
_EVERYTHING = ("", "*", ".*", "all", "any", "all rooms", "house", "home", "building")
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
        self._known: tuple[Devices, Callable[[], Roster]] | None = None
        table.on_name = self._hear_of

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
        # The driver's own status is shown only to one who asks for it by name.
        own = self._table.copy() if name.startswith(self._elsewhere) or name in self._own else None
        size = len(self._table) + len(devices.listed)
        return await on_thread_if_many(size, self._search, devices, self._building(devices), own, wish)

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

    def _hear_of(self, name: str) -> None:
        if self._known and self.is_building(name):
            self._known = None

    def _building(self, devices: Devices) -> Callable[[], Roster]:
        """For the search to call. Values and conversations change all the time, and the building's names seldom."""
        if not self._known or self._known[0] is not devices:
            self._known = devices, cache(partial(self._roster, devices, self._table.copy()))
        return self._known[1]

    def _roster(self, devices: Devices, values: dict[str, str]) -> Roster:
        return Roster(map(devices.describe, filter(self.is_building, {**devices.listed, **values})), is_kept=True)

    def _search(
        self, devices: Devices, known: Callable[[], Roster], own: Iterable[str] | None, wish: _Wish
    ) -> list[Point]:
        building = (roster := known()).devices
        among = roster if own is None else Roster(devices.describe(name) for name in own if self._is_io(name, wish))
        named = _named(among, wish.pattern)
        if not building and not named:
            raise ToolError(f"the building's state is not known. {self.outages() or 'No building is connected.'}")
        found = named or (_with_words(roster, wish.pattern, narrow=wish.narrow) if wish.pattern else building)
        if not found:
            raise self._no_match(devices, excerpt(wish.pattern), "Kinds", (device.kind for device in building))
        kind = _unless_everything(wish.kind, (device.kind for device in building))
        room = _unless_everything(wish.room, (device.room for device in building))
        if kind and not (found := _of_kind(among := roster if found is building else Roster(found), kind)):
            raise self._no_match(devices, f"kind {excerpt(kind)}", "Kinds", (device.kind for device in among.devices))
        if room and not (found := _in_room(among := roster if found is building else Roster(found), room)):
            raise self._no_match(devices, f"room {excerpt(room)}", "Rooms", (device.room for device in among.devices))
        return [Point(device, self._table.get(device.name)) for device in found]

    def _no_match(self, devices: Devices, what: str, title: str, choices: Iterable[str]) -> ToolError:
        commonest = (choice for choice, _ in Counter(filter(None, choices)).most_common())
        shown = first_of(commonest, _MAX_SUGGESTIONS)
        hint = f"{title} to choose from: {shown}." if shown else f"The catalog gives these no {title.lower()}."
        return not_found(f"nothing matches {what}. {hint} {self.outages()}".strip(), devices)


def not_found(message: str, devices: Devices) -> ToolError:
    """The device may well be on a line of the catalog that cannot be read."""
    problem = f" The catalog has a problem: {devices.problems[0]}" if devices.problems else ""
    return ToolError(message + problem, message)


def _unless_everything(text: str | None, known: Iterable[str] = ()) -> str:
    """A site may well have a room named House, or the kind current."""
    text = (text or "").strip()
    is_idle = words(text) and not telling_words(text) and "*" not in text
    is_everything = is_idle or text.lower() in _EVERYTHING
    return "" if not text or (is_everything and text.lower() not in map(str.lower, known)) else text


def _named(roster: Roster, text: str) -> list[Device]:
    """Those that match as a pattern, or as the start of their names."""
    try:
        pattern = Pattern(text if "*" in text else text.rstrip(".") + ".*")
    except Refused:
        return []
    return roster.matching(pattern) if text else []


def _with_words(roster: Roster, text: str, *, narrow: bool = False) -> list[Device]:
    # A numbered name that does not exist must not pass for another with the same parts.
    if not (wanted := telling_words(text)) or re.search(r"[a-z]\.\d|\d\.[a-z]", text.lower()):
        return []
    found = roster.answering_to(wanted)
    if any(device.family in wanted for device in found):
        found = _without_fields(found, roster, wanted)
    # Kitchen means the room of that very name, and not every flat's kitchen.
    rooms = {room: telling_words(room) for room in {device.room for device in found} if room}
    named = {room: own for room, own in rooms.items() if own and own <= wanted}
    namesakes = {room for room, own in rooms.items() if room not in named and any(n < own for n in named.values())}
    found = [device for device in found if device.room not in namesakes]
    # Letter for letter, since "kitchen lights" means more than the Kitchen light, and "gate" is not Gate open.
    said = spelled(text) - LINKS
    labelled = {device.name for device in found if spelled(device.label) - LINKS in (said, said - STATES)}
    if narrow:
        return [device for device in found if device.name in labelled] or found
    # The Garage door may be Outside.
    return [device for device in found if not named or device.room in ("", *named) or device.name in labelled]


def _without_fields(found: list[Device], roster: Roster, wanted: set[str]) -> list[Device]:
    """A lamp is its state, and not its link quality or colour temperature, unless those are asked for."""

    def is_field(device: Device) -> bool:
        owner, _, last = device.name.rpartition(".")
        state = roster.get(f"{owner}.state")
        return bool(state and state.kind) and not (device.kind or device.label or set(words(last)) <= wanted)

    return [device for device in found if not is_field(device)]


def _most_alike(points: list[Point], text: str) -> list[Point]:
    wanted = {word for word in telling_words(text) if len(word) > 1}
    most = max(shared := [len(wanted.intersection(point.device.words)) for point in points])
    return [point for point, count in zip(points, shared, strict=True) if count == most] if most else []


def _of_kind(roster: Roster, kind: str) -> list[Device]:
    return roster.of_kind(" ".join(words(kind))) or _with_words(roster, kind)


def _in_room(roster: Roster, room: str) -> list[Device]:
    wanted = telling_words(room)
    alike = {name: own for name, own in roster.rooms.items() if wanted <= own}
    placed = roster.in_rooms([name for name, own in alike.items() if own == wanted] or alike)
    # Where the catalog has no room, the label or name may tell.
    return placed + _with_words(roster.without_room if placed else roster, room)
