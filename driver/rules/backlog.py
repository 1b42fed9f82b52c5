"""Runs that wait their turn. Each keeps the value that fired it, so both their number and those values are bounded."""

from collections import deque
from typing import Generic, TypeVar

MAX_RUNS = 100_000
MAX_VALUES_MB = 64

T = TypeVar("T")


class Backlog(Generic[T]):
    def __init__(self) -> None:
        self._items: deque[tuple[T, str | None]] = deque()
        self._size = 0

    def __len__(self) -> int:
        return len(self._items)

    def refusal(self, value: str | None) -> str:
        """Why a run with that value must be skipped. Empty if there is room."""
        if len(self._items) >= MAX_RUNS:
            return f"a run was skipped: {MAX_RUNS} others were waiting"
        if (cost := self._cost(value, -1)) and self._size and self._size + cost > MAX_VALUES_MB * 2**20:
            return f"a run was skipped: the values of those that wait take {MAX_VALUES_MB} MB"
        return ""

    def add(self, item: T, value: str | None = None) -> None:
        self._size += self._cost(value, -1)
        self._items.append((item, value))

    def take(self) -> T:
        item, value = self._items.popleft()
        self._size -= self._cost(value, 0)
        return item

    def clear(self) -> None:
        self._items.clear()
        self._size = 0

    def _cost(self, value: str | None, neighbour: int) -> int:
        """The runs of one event stand in a row, and share its value."""
        return 0 if not value or (self._items and self._items[neighbour][1] is value) else len(value)
