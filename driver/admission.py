"""Keeps one machine from shutting the others out of a listener, and from guessing passwords and tokens quickly."""

import asyncio
import ipaddress
import math
from typing import NamedTuple

MAX_CONNECTIONS = 2_000
FREE_TRIES = 5
LONGEST_WAIT = 60
_FORGOTTEN_AFTER = 15 * 60
_MOST_ADDRESSES = 10_000


def crowding(address: str, connected: list[str], most_each: int) -> str:
    """Why there is no room for one more from this address, or empty."""
    if len(connected) >= MAX_CONNECTIONS:
        return f"{MAX_CONNECTIONS} clients are connected already"
    if connected.count(address) >= most_each:
        return f"{address} has {most_each} connections already (limits.connections)"
    return ""


class _Failures(NamedTuple):
    number: int = 0
    last: float = 0


class Throttle:
    """A success clears nothing, or one occupant could guess at another's password between sign-ins of their own."""

    def __init__(self) -> None:
        self._failures: dict[str, _Failures] = {}

    def seconds_to_wait(self, address: str) -> int:
        number, last = self._recent(_network(address))
        wait = min(2 ** min(number - FREE_TRIES, 10), LONGEST_WAIT) if number >= FREE_TRIES else 0
        return max(0, math.ceil(last + wait - _now()))

    def fail(self, address: str) -> None:
        network = _network(address)
        number = self._recent(network).number + 1
        self._failures.pop(network, None)
        self._failures[network] = _Failures(number, _now())
        if len(self._failures) > _MOST_ADDRESSES:
            del self._failures[next(iter(self._failures))]

    def _recent(self, network: str) -> _Failures:
        failures = self._failures.get(network, _Failures())
        return failures if _now() - failures.last < _FORGOTTEN_AFTER else _Failures()


def _network(address: str) -> str:
    """An IPv6 machine can take any address in its /64."""
    return str(ipaddress.ip_network((address.partition("%")[0], 64), strict=False)) if ":" in address else address


def _now() -> float:
    return asyncio.get_running_loop().time()
