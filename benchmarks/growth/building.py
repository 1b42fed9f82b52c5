"""A building of any size, with names as irregular as installers make them."""

from random import Random
from typing import NamedTuple

_SYLLABLES = ("al", "bo", "cré", "dun", "el", "fio", "gar", "hü", "is", "jo", "ka", "lem", "mon", "no", "ri", "sto")
_ROOMS = ("Kitchen", "Office", "Hall", "Café", "Bedroom", "Plant room", "Store", "Salotto", "Lab", "Stairs")
_STYLES = ("{place}_{thing}{n}.state", "{n}-{place}.{thing}", "{thing}.{n}", "{place}.{n}.{thing}", "{n:x}{place}.v")
_UNITS = {"light": "", "dimmer": "%", "temperature": "°C", "contact": "", "power": "W", "blind": "", "motion": ""}
_PER_ROOM = 12


class Point(NamedTuple):
    name: str
    label: str
    room: str
    kind: str
    unit: str


class Building:
    def __init__(self, random: Random, size: int) -> None:
        self._random = random
        rooms = [f"{self.word().title()} {random.choice(_ROOMS)} {n % 40 or ''}" for n in range(size // _PER_ROOM)]
        self.points = [self._point(number, random.choice(rooms).strip()) for number in range(size)]
        self.values = {point.name: self.value(point.kind) for point in self.points}

    def word(self) -> str:
        return "".join(self._random.choices(_SYLLABLES, k=self._random.randint(2, 4)))

    def sentence(self, words: int = 10) -> str:
        return " ".join(self.word() for _ in range(words))

    def any(self) -> Point:
        return self._random.choice(self.points)

    def value(self, kind: str) -> str:
        return f"{self._random.uniform(0, 100):.1f}" if _UNITS[kind] else self._random.choice("01")

    def _point(self, number: int, room: str) -> Point:
        kind = self._random.choice(list(_UNITS))
        name = self._random.choice(_STYLES).format(place=self.word(), thing=kind, n=number)
        return Point(f"k.{name}", f"{self.word().title()} {kind}", room, kind, _UNITS[kind])
