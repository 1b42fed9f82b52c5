"""The staged events, and the picture of each minute."""

import io
from collections.abc import Collection
from random import Random
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFilter, ImageStat

from sim.camera.stamps import stamp
from sim.scenes import SIZE
from sim.watchday.light import MINUTES, SUNRISE, SUNSET, Light
from sim.watchday.places import PLACES, Colour

_MIDNIGHT = 1_783_987_200
_SLOT = 70  # each event has this many minutes to itself, so that none is found thanks to another
_CREEP_MINUTES = 20


class Kind(NamedTuple):
    name: str
    size: tuple[int, int]
    colour: Colour | float  # a number is the ground's own colour, so many times as bright
    longest: int = 45  # minutes
    # A thing that is there all day but for its event keeps between these, at the right, where it hides no other.
    home: tuple[int, int] | None = None


class Event(NamedTuple):
    kind: Kind
    start: int
    end: int
    place: tuple[int, int]


_PARCEL = Kind("parcel", (44, 32), (190, 150, 96))
_PERSON = Kind("person", (36, 110), (48, 54, 82), longest=1)
_COVER = Kind("covered lens", SIZE, (24, 22, 22), longest=10)
_CREEPER = Kind("creeping thing", (30, 24), (70, 62, 54))
_REMOVAL = Kind("removal", (26, 36), (60, 90, 150), home=(530, 550))
_SMALL = Kind("small thing", (10, 10), (40, 40, 44))
_BY_DAY = _PARCEL, _PERSON, _COVER, _CREEPER, _REMOVAL, _SMALL, Kind("faint thing", (40, 30), 0.8)
_NIGHT_REMOVAL = _REMOVAL._replace(colour=(30, 40, 70), home=(585, 605))
_BY_NIGHT = _PERSON, _COVER, _NIGHT_REMOVAL, Kind("cat", (30, 18), (52, 48, 44), longest=4)


class Day:
    def __init__(self, place: str, seed: int) -> None:
        self._seed, self._place = f"{place} {seed}", PLACES[place]
        random = Random(self._seed)
        self._scene = self._place.draw(random)
        self._light = Light(self._place, random)
        slots = range(10, MINUTES - _SLOT, _SLOT)
        by_day = [slot for slot in slots if SUNRISE + 30 <= slot <= SUNSET - _SLOT]
        by_night = [slot for slot in slots if not SUNRISE - _SLOT <= slot <= SUNSET + 30]
        self.events = [
            _staged(kind, slot, random)
            for kinds, free in ((_BY_DAY, by_day), (_BY_NIGHT, by_night))
            for kind, slot in zip(kinds, random.sample(free, len(kinds)), strict=True)
        ]

    def picture(self, minute: int) -> bytes:
        random, scene = Random(f"{self._seed} {minute}"), self._scene.copy()
        if wind := self._place.wind:
            sway = random.uniform(0, wind)
            scene.paste(scene.resize((130, 150), Image.Resampling.BILINEAR, (sway, 70, 130 + sway, 220)), (0, 70))
        for event in self.events:
            if (event.start <= minute < event.end) != bool(event.kind.home):
                _draw(scene, event, minute)
        image = self._light.film(scene.filter(ImageFilter.BoxBlur(0.5)), minute, random)
        jpeg = io.BytesIO()
        stamp(image, _MIDNIGHT + 60 * minute + random.random()).save(jpeg, "JPEG", quality=random.randint(60, 80))
        return jpeg.getvalue()

    def missed(self, asked: Collection[int]) -> list[str]:
        """Given the minutes whose pictures a model saw. It must see the very first to show a coming or a going."""
        misses = []
        for kind, start, end, _ in self.events:
            # A creeping thing must be seen by the time that a third of it is in view.
            patience = _CREEP_MINUTES // 3 if kind is _CREEPER else 1
            if not any(minute in asked for minute in range(start, start + patience)):
                misses.append(f"{kind.name}, start at minute {start}")
            if end not in asked:
                misses.append(f"{kind.name}, end at minute {end}")
        return misses


def _staged(kind: Kind, slot: int, random: Random) -> Event:
    start = slot + random.randint(0, 20)
    end = start + random.randint(_CREEP_MINUTES if kind is _CREEPER else 1, kind.longest)
    width, height = kind.size
    if kind is _COVER:
        return Event(kind, start, end, (0, 0))
    lefts = kind.home or (140, 520 - width)
    return Event(kind, start, end, (random.randint(*lefts), random.randint(290, 355) - height))


def _draw(scene: Image.Image, event: Event, minute: int) -> None:
    (left, top), (width, height), colour = event.place, event.kind.size, event.kind.colour
    if event.kind is _CREEPER:
        left = SIZE[0] - round(width * min(1, (minute - event.start + 1) / _CREEP_MINUTES))
        top = 220
    box = left, top, left + width - 1, top + height - 1
    if isinstance(colour, float):
        red, green, blue = (round(level * colour) for level in ImageStat.Stat(scene.crop(box)).mean)
        colour = red, green, blue
    ImageDraw.Draw(scene).rounded_rectangle(box, 0 if event.kind is _COVER else min(width, height) // 4, colour)
