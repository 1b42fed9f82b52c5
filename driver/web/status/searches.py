"""Keeps the names that match a search up to date, in steps so short that the event loop serves others meanwhile."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager

from sortedcontainers import SortedList

from datapoints.names import Pattern
from datapoints.table import Change, Table
from driver.site.devices import plain, words

_EVERYTHING = Pattern("*")
_STEP_SECONDS = 0.001
_AT_ONCE = 32
_MOST_UNCHECKED = 100_000
_SHORT = 2

Test = Callable[[str], bool]


class Terms:
    """A search as it is typed. A term with a * is a pattern for the name, and any other is part of a text."""

    def __init__(self, text: str) -> None:
        terms = dict.fromkeys(text.split())
        self.patterns = [Pattern(term) for term in terms if "*" in term and term.strip("*")]
        self.words = [_word(plain(term)) for term in terms if "*" not in term and term != "="]

    def __bool__(self) -> bool:
        return bool(self.patterns or self.words)

    def match(self, text_of: Callable[[str], str], name: str) -> bool:
        if self.patterns and not all(pattern.matches(name) for pattern in self.patterns):
            return False
        text = text_of(name) if self.words else ""
        for is_in in self.words:  # noqa: SIM110 (a generator for each name would double a search's time)
            if not is_in(text):
                return False
        return True


def _word(term: str) -> Callable[[str], object]:
    """`lamps` finds a light too. A short term must start a word, or `on` would find every motion and contact."""
    forms = {term, *(words(term) if term.isalpha() else ())}
    must_start = term.isalnum() and (len(term) <= _SHORT or term.isdigit())
    # Looking behind only once the letters are found is several times quicker.
    return re.compile("|".join(f + f"(?<![a-z0-9]{f})" * must_start for f in map(re.escape, forms))).search


class Search:
    def __init__(self, table: Table) -> None:
        self._table, self._lock = table, asyncio.Lock()
        self._names: SortedList[str] = SortedList()
        self._unchecked: set[str] = set()
        self._basis: object = None  # None until all names have been tested

    def hear(self, change: Change) -> None:
        self._unchecked.add(change.name)
        if len(self._unchecked) > _MOST_UNCHECKED:
            self._unchecked.clear()
            self._basis = None

    async def names(self, test: Test, basis: object = True) -> Sequence[str]:
        """`basis` is what the test depends on besides the table. With another, all names are tested again."""
        async with self._lock:
            earlier, self._basis = self._basis, basis
            unchecked, self._unchecked = self._unchecked, set()
            try:
                await (self._update(list(unchecked), test) if earlier is basis else self._scan(test))
            except BaseException:
                self._basis = None
                raise
            return self._names

    async def _scan(self, test: Test) -> None:
        found: list[str] = []
        async for some in _in_steps(list(self._table.names)):
            found += filter(test, some)
        self._names = SortedList(found)

    async def _update(self, names: list[str], test: Test) -> None:
        async for some in _in_steps(names):
            for name in some:
                if self._table.get(name) is None or not test(name):
                    self._names.discard(name)
                elif name not in self._names:
                    self._names.add(name)


async def _in_steps(names: list[str]) -> AsyncIterator[list[str]]:
    began = time.perf_counter()
    for first in range(0, len(names), _AT_ONCE):
        yield names[first : first + _AT_ONCE]
        if time.perf_counter() - began > _STEP_SECONDS:
            await asyncio.sleep(0)
            began = time.perf_counter()


class Searches:
    """A page that scrolls watches its new window before it leaves the old one, and so keeps its search."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._open: dict[Hashable, Search] = {}
        self._users: Counter[Hashable] = Counter()

    @contextmanager
    def shared(self, key: Hashable) -> Iterator[Search]:
        if key not in self._open:
            self._open[key] = Search(self._table)
            self._table.subscribe(_EVERYTHING, self._open[key].hear)
        self._users[key] += 1
        try:
            yield self._open[key]
        finally:
            self._users[key] -= 1
            if not self._users[key]:
                del self._users[key]
                self._table.unsubscribe(_EVERYTHING, self._open.pop(key).hear)
