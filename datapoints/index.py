"""Finds who is interested in a name, without looking at patterns for other names."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

from datapoints.names import Pattern

T = TypeVar("T", bound=Hashable)
V = TypeVar("V")


class _ByLength(dict[str, V]):
    """Knows how long its keys are, and so which slices of a name are worth looking up."""

    def __init__(self) -> None:
        self.lengths: Counter[int] = Counter()

    def file(self, key: str, empty: V) -> V:
        if key not in self:
            self.lengths[len(key)] += 1
        return self.setdefault(key, empty)

    def prune(self, key: str) -> None:
        if not self[key]:
            del self[key]
            self.lengths -= Counter([len(key)])


class PatternIndex(Generic[T]):
    """Pairs of a pattern and an item, filed under the pattern's literal start, and then its end."""

    def __init__(self) -> None:
        self._by_name: dict[str, dict[T, None]] = {}
        self._by_prefix: _ByLength[_ByLength[dict[Pattern, dict[T, None]]]] = _ByLength()

    def add(self, pattern: Pattern, item: T) -> None:
        if pattern.is_name:
            self._by_name.setdefault(pattern.text, {})[item] = None
        else:
            patterns = self._by_prefix.file(pattern.prefix, _ByLength()).file(pattern.suffix, {})
            patterns.setdefault(pattern, {})[item] = None

    def discard(self, pattern: Pattern, item: T) -> None:
        if pattern.is_name:
            _discard(self._by_name, pattern.text, item)
        elif (by_suffix := self._by_prefix.get(pattern.prefix)) and pattern.suffix in by_suffix:
            _discard(by_suffix[pattern.suffix], pattern, item)
            by_suffix.prune(pattern.suffix)
            self._by_prefix.prune(pattern.prefix)

    def matching(self, name: str) -> Iterator[T]:
        yield from self._by_name.get(name, ())
        size = len(name)
        for start in self._by_prefix.lengths:
            if start <= size and (by_suffix := self._by_prefix.get(name[:start])):
                for end in by_suffix.lengths:
                    if start + end <= size and (patterns := by_suffix.get(name[size - end :])):
                        for pattern, items in patterns.items():
                            if pattern.matches(name):
                                yield from items


K = TypeVar("K")


def _discard(groups: dict[K, dict[T, None]], key: K, item: T) -> None:
    if key in groups:
        groups[key].pop(item, None)
        if not groups[key]:
            del groups[key]
