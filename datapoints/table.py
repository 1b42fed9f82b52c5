"""The datapoint table: current values, who hears of their changes, and who takes commands for them."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple, Protocol

from sortedcontainers import SortedList

from datapoints.hosts import Hosts
from datapoints.index import PatternIndex
from datapoints.names import Pattern, root_of
from datapoints.refusal import Refused

log = logging.getLogger(__name__)

# Values up to this length are limited by their number alone, so that huge ones cannot stop a building's reports.
_SHORT = 100


class Change(NamedTuple):
    name: str
    old: str | None
    new: str | None  # None when the datapoint is removed
    time: datetime
    origin: str
    found: bool = False  # it was so on connecting, and may be old news
    event: bool = False  # it has just happened, even if the value is the same as before


Listener = Callable[[Change], None]
# An owner's word that is still to come. If its result is a Refused, the command was not carried out in full.
Pending = asyncio.Future[Any]
Settle = Callable[[Refused | None], None]  # hears how a command ended


class Owner(Protocol):
    def command(self, name: str, value: str, origin: str) -> Pending | None:
        """Accept the command or raise Refused."""


class ReadOnly:
    def command(self, name: str, value: str, origin: str) -> None:
        raise Refused("readonly", f"{name} can only be read")


@dataclass(slots=True, eq=False)
class Source:
    """One connection over which the outside reports values. They are stale once it is lost."""

    origin: str
    lost: datetime | None = None
    is_host: bool = False  # it also took the commands for its values


class Table:
    """Belongs to the event loop. Names reach it already folded."""

    def __init__(self, now: Callable[[], datetime], capacity: int = 1_000_000, values_mb: float = 128) -> None:
        self.hosts = Hosts()
        self.on_command: Callable[[str, str, str], Settle | None] | None = None
        self.on_name: Callable[[str], None] = lambda name: None  # hears of each that comes or goes
        self._now, self._capacity = now, capacity
        self._values_mb, self._characters = values_mb, 0
        self._values: dict[str, str] = {}
        self._sorted_names: SortedList[str] = SortedList()
        self._sources: dict[str, Source] = {}
        self._owners: dict[str, tuple[Owner, Callable[[str], bool]]] = {}
        self._listeners: PatternIndex[Listener] = PatternIndex()
        self._unannounced: deque[Change] = deque()
        self._announcing = False
        self._afterwards: dict[Callable[[], None], None] = {}

    def __len__(self) -> int:
        return len(self._values)

    def get(self, name: str) -> str | None:
        return self._values.get(name)

    def select(self, pattern: Pattern) -> dict[str, str]:
        """The matching datapoints, in order of name."""
        return {name: self._values[name] for name in self._matching(pattern)}

    def snapshot(self, pattern: Pattern, *, only_stale: bool = False) -> Iterator[tuple[str, str]]:
        """What `select` gives now, however late it is read. Of a large table, most of the work is left until then."""
        names = list(self._matching(pattern))
        # Going through a whole dict costs a fraction of looking its names up.
        is_much = len(names) > len(self) // 8
        if only_stale and is_much:
            stale = {name for name, source in self._sources.items() if source.lost}
            names = list(filter(stale.__contains__, names)) if stale else []
        elif only_stale:
            names = list(filter(self.stale_since, names))
        values = self.copy() if is_much else {name: self._values[name] for name in names}
        return ((name, values[name]) for name in names)

    @property
    def names(self) -> Sequence[str]:
        """In order. It is a view, which changes with the table."""
        return self._sorted_names

    def copy(self) -> dict[str, str]:
        """Far quicker than `select`, for a thread to search."""
        return self._values.copy()

    def source_of(self, name: str) -> Source | None:
        return self._sources.get(name)

    def stale_since(self, name: str) -> datetime | None:
        return source.lost if (source := self._sources.get(name)) else None

    def subscribe(self, pattern: Pattern, listener: Listener) -> None:
        """A listener hears each change once, however many of its patterns match."""
        self._listeners.add(pattern, listener)

    def unsubscribe(self, pattern: Pattern, listener: Listener) -> None:
        self._listeners.discard(pattern, listener)

    def after_announcing(self, callback: Callable[[], None]) -> None:
        """For a listener: called once, when every waiting change has been announced."""
        self._afterwards[callback] = None

    def commit(
        self, values: Mapping[str, str], origin: str, *, events: Container[str] = (), snapshot: bool = False
    ) -> None:
        """Set all the values, then announce those that changed, in order. `events` are announced even if equal."""
        time = self._now()
        for name, new in values.items():
            old = self._values.get(name)
            if old is None:
                self._sorted_names.add(name)
                self.on_name(name)
            if old != new or name in events:
                self._values[name] = new
                self._characters += len(new) - len(old or "")
                self._unannounced.append(Change(name, old, new, time, origin, snapshot and old is None, name in events))
        self._announce()

    def report(
        self, values: Mapping[str, str], source: Source, *, events: Container[str] = (), snapshot: bool = False
    ) -> None:
        """Commit values from outside. Those for which there is no room are refused, after the rest are set."""
        excess = [name for name in values if name not in self._values][max(0, self._capacity - len(self)) :]
        overlong = self._overlong(values)
        if left_out := {*excess, *overlong}:
            values = {name: value for name, value in values.items() if name not in left_out}
        self._sources.update(dict.fromkeys(values, source))
        self.commit(values, source.origin, events=events, snapshot=snapshot)
        if excess:
            self.require_room(excess[0])
        if overlong:
            raise self._too_much()

    def lose(self, source: Source) -> None:
        source.lost = source.lost or self._now()

    def require_room(self, name: str, value: str = "") -> None:
        if len(self) >= self._capacity and name not in self._values:
            raise Refused("limit", f"the table holds {self._capacity} datapoints already (limits.datapoints)")
        if self._overlong({name: value}):
            raise self._too_much()

    def remove(self, names: Iterable[str], origin: str) -> None:
        time = self._now()
        for name in names:
            if (old := self._values.pop(name, None)) is not None:
                self._characters -= len(old)
                self._sorted_names.remove(name)
                self.on_name(name)
                self._sources.pop(name, None)
                self._unannounced.append(Change(name, old, None, time, origin))
        self._announce()

    def own(self, root: str, owner: Owner, covers: Callable[[str], bool] = lambda name: True) -> None:
        """Give the owner the names with this root that it covers. No host or mirror can take these."""
        self._owners[root] = owner, covers

    def is_drivers(self, name: str) -> bool:
        return self._root_owner(name) is not None or self.hosts.is_drivers(name)

    def owner_of(self, name: str) -> Owner:
        owner, source = self._root_owner(name) or self.hosts.host_of(name), self._sources.get(name)
        # A link claims everything, and HSYCO would take a command for a departed host's datapoint without a word.
        if source and source.is_host and source.lost and owner in self.hosts.links:
            raise Refused("offline", f"the host of {name} is not connected")
        return owner

    def exclude_link(self, link_id: str) -> None:
        """Drop what a mirror or host has reported under the ID of an HSYCO link, and take no more of it."""
        if link_id not in self.hosts.link_ids:
            self.hosts.link_ids.add(link_id)
            self.remove([name for name in self.select(Pattern(f"{link_id}.*")) if not self.is_drivers(name)], link_id)

    def command(self, name: str, value: str, origin: str) -> Pending | None:
        """Raises Refused. `on_command` hears of it first, so that it comes before the changes that it causes."""
        settle = self.on_command(name, value, origin) if self.on_command else None
        try:
            pending = self.owner_of(name).command(name, value, origin)
        except Refused as refusal:
            if settle:
                settle(refusal)
            raise
        if settle and pending:
            pending.add_done_callback(partial(_settle_with_result, settle))
        elif settle:
            settle(None)
        return pending

    def note_refused(self, name: str, value: str, origin: str, refusal: Refused) -> None:
        """Tells `on_command` of one that was stopped before it came here."""
        if self.on_command and (settle := self.on_command(name, value, origin)):
            settle(refusal)

    def _matching(self, pattern: Pattern) -> Iterable[str]:
        start, end = pattern.prefix, pattern.prefix + ("" if pattern.is_name else "\U0010ffff")
        names: Iterable[str] = self._sorted_names.irange(start, end) if start else self._sorted_names
        return names if pattern.text == start + "*" else pattern.among(names)

    def _overlong(self, values: Mapping[str, str]) -> list[str]:
        """The names whose values there is no room for."""
        room, names = self._values_mb * 2**20 - self._characters, []
        for name, value in values.items():
            if len(value) > _SHORT and (growth := len(value) - len(self._values.get(name, ""))) > 0:
                if growth > room:
                    names.append(name)
                else:
                    room -= growth
        return names

    def _too_much(self) -> Refused:
        return Refused("limit", f"the table's values take {self._values_mb:g} MB already (limits.values_mb)")

    def _root_owner(self, name: str) -> Owner | None:
        owner, covers = self._owners.get(root_of(name), (None, None))
        return owner if covers and covers(name) else None

    def _announce(self) -> None:
        # Changes that a listener causes wait their turn, so that all listeners hear one order.
        if self._announcing:
            return
        self._announcing = True
        try:
            while self._unannounced:
                change = self._unannounced.popleft()
                for listener in dict.fromkeys(self._listeners.matching(change.name)):
                    try:
                        listener(change)
                    except Exception:
                        log.exception("a listener failed on %s", change.name)
        finally:
            self._announcing = False
        while self._afterwards:
            self._afterwards.popitem()[0]()


def _settle_with_result(settle: Settle, pending: Pending) -> None:
    result = Refused("offline", "the driver stopped before the answer") if pending.cancelled() else pending.result()
    settle(result if isinstance(result, Refused) else None)
