"""Reads the timeline, beside its writer. A file that cannot be read is noted, and the others still answer."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from state import database
from state.daily import DailyFiles, Part
from state.history.format import CHANGE, COMMAND, FOUND, VERSION, Record, Span, day_of

_MOST_OPEN = 16
_TEXTS = """SELECT names.text, time, kind, value, old, origins.text, refusal FROM ({rows}) AS chosen
    JOIN names ON names.id = name JOIN origins ON origins.id = origin ORDER BY time {order}"""
_LAST_VALUES = f"""
    SELECT names.text, records.value, time FROM names CROSS JOIN records ON name = id AND time = (
        SELECT time FROM records WHERE name = id AND kind != {COMMAND} ORDER BY time DESC LIMIT 1
    ) WHERE id IN (SELECT value FROM json_each(:ids))
    UNION ALL SELECT text, value, max(time) FROM inbox JOIN names ON id = name
    WHERE kind != {COMMAND} AND name IN (SELECT value FROM json_each(:ids)) GROUP BY name ORDER BY time"""
# The comparison holds only for text that is a number from end to end.
_NUMBER = "CASE WHEN CAST(value AS REAL) = value OR value GLOB '*[0-9]%' THEN CAST(value AS REAL) END"
_BURSTS = f"""SELECT min(time), max(time), count(*), min({_NUMBER}), max({_NUMBER}), min(value), max(value)
    FROM {{table}} WHERE {{condition}}"""

Names = Collection[str] | Callable[[str], bool]


@dataclass(frozen=True, slots=True)
class Selection:
    names: Names
    start: int
    stop: int
    kinds: tuple[int, ...] = (CHANGE, FOUND)
    value: Callable[[str, str | None], bool] | None = None  # takes the name too


class Burst(NamedTuple):
    """One datapoint's records that lie close together."""

    first: int
    last: int
    changes: int
    low: float | None  # of the values that are numbers
    high: float | None
    least: str | None  # in the order of text, so these two differ if any values do
    greatest: str | None
    value: str | None  # the last


class Reader:
    """For one thread. Raises TimeoutError once `is_late`."""

    def __init__(self, files: DailyFiles, is_late: Callable[[], bool] = lambda: False) -> None:
        self.parts = sorted(files.parts(), key=lambda part: (part.day, part.number))
        self.unreadable: dict[Part, Exception] = {}
        self._is_late = is_late
        self._open: dict[Part, sqlite3.Connection] = {}

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def within(self, start: int, stop: int) -> list[Part]:
        first, last = day_of(start), day_of(stop)
        return [part for part in self.parts if first <= part.day <= last]

    def spans(self, start: int, stop: int) -> list[Span]:
        query = "SELECT * FROM spans WHERE stop >= :start AND start <= :stop"
        parts = self.within(start, stop)
        return [Span(*row) for part in parts for row in self._rows(part, query, start=start, stop=stop)]

    def beginning(self) -> int | None:
        return next(
            (row[0] for part in self.parts for row in self._rows(part, "SELECT start FROM spans ORDER BY 1")), None
        )

    def names(self, start: int, stop: int) -> set[str]:
        return {name for part in self.within(start, stop) for name in self._ids(part, lambda name: True)}

    def counts(self, selection: Selection) -> Counter[tuple[str, int, bool]]:
        """By name, kind, and whether it was refused."""
        query = f"""SELECT text, total, found, commands, refused FROM names JOIN (
            SELECT name, count(*) AS total, sum(kind = {FOUND}) AS found, sum(kind = {COMMAND}) AS commands,
            count(refusal) AS refused FROM {{table}} WHERE {{condition}} GROUP BY name) ON id = name"""
        counts: Counter[tuple[str, int, bool]] = Counter()
        for part in self.within(selection.start, selection.stop):
            for name, total, found, commands, refused in self._select(part, selection, query, "{rows}"):
                counts[name, CHANGE, False] += total - found - commands
                counts[name, FOUND, False] += found
                counts[name, COMMAND, False] += commands - refused
                counts[name, COMMAND, True] += refused
        return +counts

    def records(self, selection: Selection, *, newest_first: bool = False, most: int = -1) -> Iterator[Record]:
        order, parts = "DESC" if newest_first else "ASC", self.within(selection.start, selection.stop)
        for part in reversed(parts) if newest_first else parts:
            if most == 0:
                return
            query = _TEXTS.format(rows=f"{{rows}} ORDER BY time {order} LIMIT {most:d}", order=order)
            for row in self._select(part, selection, "SELECT * FROM {table} WHERE {condition}", query):
                most -= 1
                yield Record(*row)

    def bursts(self, name: str, start: int, stop: int, width: int) -> Iterator[Burst]:
        """Oldest first, and about one for each `width` of time, however many records there are."""
        selection = Selection([name], start, stop)
        for part in self.within(start, stop):
            query = f"{_BURSTS} GROUP BY (time - :start) / {width:d}"
            rows = sorted(self._select(part, selection, query, "{rows}"), key=lambda row: row[1])
            lasts = ",".join(str(row[1]) for row in rows)
            query = f"SELECT time, value FROM {{table}} WHERE {{condition}} AND time IN ({lasts})"
            values = dict(self._select(part, selection, query, "{rows}")) if rows else {}
            yield from (Burst._make((*row, values.get(row[1]))) for row in rows)

    def last_values(self, names: set[str]) -> dict[str, str | None]:
        """Those written last, of the names that the timeline has."""
        values: dict[str, str | None] = {}
        for part in sorted(self.parts, reverse=True):
            if ids := self._ids(part, names - values.keys()):
                rows = self._rows(part, _LAST_VALUES, ids=json.dumps(list(ids.values())))
                values.update((name, value) for name, value, _ in rows)
        return values

    def _select(self, part: Part, selection: Selection, each_table: str, around: str) -> Iterator[Any]:
        if not (ids := self._ids(part, selection.names)):
            return
        condition = "name IN (SELECT value FROM json_each(:ids)) AND time >= :start AND time < :stop"
        condition += f" AND kind IN ({','.join(map(str, selection.kinds))})"
        if is_wanted := selection.value:
            names = {number: name for name, number in ids.items()}
            self._open[part].create_function("wanted", 2, lambda id, value: id in names and is_wanted(names[id], value))
            condition += " AND wanted(name, value)"
        rows = " UNION ALL ".join(each_table.format(table=table, condition=condition) for table in ("records", "inbox"))
        bounds = {"start": selection.start, "stop": selection.stop}
        yield from self._rows(part, around.format(rows=rows), ids=json.dumps(list(ids.values())), **bounds)

    def _ids(self, part: Part, names: Names) -> dict[str, int]:
        if callable(names):
            return {name: number for name, number in self._rows(part, "SELECT text, id FROM names") if names(name)}
        query = "SELECT text, id FROM names WHERE text IN (SELECT value FROM json_each(:names))"
        return dict(self._rows(part, query, names=json.dumps(list(names), ensure_ascii=False))) if names else {}

    def _rows(self, part: Part, query: str, **values: object) -> Iterator[Any]:
        if self._is_late():
            raise TimeoutError
        if part.is_set_aside or part in self.unreadable:
            return
        try:
            if part not in self._open:
                if len(self._open) >= _MOST_OPEN:
                    self._open.pop(next(iter(self._open))).close()
                self._open[part] = database.open_to_read(part.path, self._is_late)
            if database.has_tables(self._open[part], VERSION):
                cursor = self._open[part].execute(query, values)
                while rows := cursor.fetchmany(500):
                    yield from rows
        except sqlite3.Error as error:
            if database.code_of(error) == sqlite3.SQLITE_INTERRUPT:
                raise TimeoutError from None
            if part.path.exists():
                self.unreadable[part] = error
