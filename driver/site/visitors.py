"""Who is signed in to the driver."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Literal, NamedTuple

from driver.clock import Clock

Role = Literal["manager", "client"]


class Person(NamedTuple):
    """One who signs in with a browser. The Manager has a single account."""

    role: Role
    name: str = ""

    def __str__(self) -> str:
        return f"occupant {self.name}" if self.role == "client" else "Manager"


MANAGER = Person("manager")


class Visitors:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._connections: Counter[str] = Counter()
        self.since: dict[str, datetime] = {}

    @contextmanager
    def present(self, who: str) -> Iterator[None]:
        self.since.setdefault(who, self._clock())
        self._connections[who] += 1
        try:
            yield
        finally:
            self._connections[who] -= 1
            if not self._connections[who]:
                del self._connections[who], self.since[who]
