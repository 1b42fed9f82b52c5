"""Owners of the datapoints that match a pattern. Most are clients, which come and go."""

from enum import IntEnum
from itertools import count
from typing import TYPE_CHECKING

from datapoints.index import PatternIndex
from datapoints.names import Pattern, root_of
from datapoints.refusal import Refused

if TYPE_CHECKING:
    from datapoints.table import Owner

MAX_PATTERNS = 10_000
LINK_STATUS = "driver.hsyco.link"


class Rank(IntEnum):
    """Of overlapping claims the highest wins, and among those the newest."""

    LINK = 0  # it claims everything, and again at each reconnection
    CLIENT = 1
    DRIVER = 2


class Hosts:
    def __init__(self) -> None:
        # A pattern stays after its hosts have left: that tells an offline datapoint from an unknown one.
        self._patterns: PatternIndex[Pattern] = PatternIndex()
        self._claims: dict[Pattern, dict[Owner, tuple[Rank, int]]] = {}
        self._order = count()
        self.expects_link = False
        self.links: dict[Owner, str] = {}  # each with the origin of its commands
        # HSYCO shows our own datapoints under these.
        self.link_ids: set[str] = set()

    def claim(self, pattern: Pattern, host: "Owner", rank: Rank) -> None:
        if pattern not in self._claims and len(self._claims) >= MAX_PATTERNS:
            raise Refused("limit", f"{MAX_PATTERNS} patterns are hosted already")
        self._patterns.add(pattern, pattern)
        self._claims.setdefault(pattern, {})[host] = rank, next(self._order)

    def release(self, pattern: Pattern, host: "Owner") -> None:
        del self._claims[pattern][host]

    def is_drivers(self, name: str) -> bool:
        return any(rank is Rank.DRIVER for rank, _ in self._claims_on(name))

    def host_of(self, name: str) -> "Owner":
        claims = self._claims_on(name)
        if root_of(name) in self.link_ids and not self.is_drivers(name):
            raise Refused("unknown", f"{name} is under the HSYCO link's ID; use the I/O server's own name")
        if claims:
            return claims[max(claims)]
        if self.expects_link and not self.links:
            raise Refused("offline", f"{name} is not the driver's, and HSYCO's link is not connected")
        if any(self._patterns.matching(name)):
            raise Refused("offline", f"the host of {name} is not connected")
        raise Refused("unknown", f"no I/O server or host has {name}")

    def _claims_on(self, name: str) -> "dict[tuple[Rank, int], Owner]":
        patterns = self._patterns.matching(name)
        return {standing: host for pattern in patterns for host, standing in self._claims[pattern].items()}
