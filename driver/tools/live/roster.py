"""Devices, filed so that a search reads only those that it might find."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain

from datapoints.names import Pattern
from driver.site.devices import Device, telling_words

_Places = dict[str, tuple[int, ...]]  # the garbage collector walks lists, but not tuples of numbers


class Roster:
    """Gives devices in the order in which it got them. Each index is made when it is first needed, by any thread."""

    def __init__(self, devices: Iterable[Device], *, is_kept: bool = False) -> None:
        """An index of words pays only if it `is_kept` for further searches."""
        self.devices, self._is_kept = list(devices), is_kept

    def get(self, name: str) -> Device | None:
        return self._by_name.get(name)

    def matching(self, pattern: Pattern) -> list[Device]:
        return [self._by_name[name] for name in pattern.among(self._by_name)]

    def answering_to(self, wanted: set[str]) -> list[Device]:
        candidates = self.devices
        if self._is_kept:
            rarest = min(wanted, key=lambda word: len(self._by_word.get(word, ())))
            candidates = self._at(self._by_word.get(rarest, ()))
        return [device for device in candidates if device.answers_to(wanted)]

    def of_kind(self, kind: str) -> list[Device]:
        return self._at(self._by_kind.get(kind, ()))

    def in_rooms(self, rooms: Iterable[str]) -> list[Device]:
        return self._at(sorted(chain.from_iterable(self._by_room.get(room, ()) for room in rooms)))

    @cached_property
    def rooms(self) -> dict[str, set[str]]:
        """Each with its telling words."""
        return {room: telling_words(room) for room in self._by_room}

    @cached_property
    def without_room(self) -> "Roster":
        return Roster(self.in_rooms([""]), is_kept=self._is_kept)

    @cached_property
    def _by_name(self) -> dict[str, Device]:
        return {device.name: device for device in self.devices}

    @cached_property
    def _by_word(self) -> _Places:
        return self._filed(lambda device: device.words)

    @cached_property
    def _by_kind(self) -> _Places:
        return self._filed(lambda device: set(device.kinds))

    @cached_property
    def _by_room(self) -> _Places:
        return self._filed(lambda device: (device.room,))

    def _filed(self, keys_of: Callable[[Device], Iterable[str]]) -> _Places:
        places = defaultdict(list)
        for place, device in enumerate(self.devices):
            for key in keys_of(device):
                places[key].append(place)
        return {key: tuple(each) for key, each in places.items()}

    def _at(self, places: Iterable[int]) -> list[Device]:
        return [self.devices[place] for place in places]
