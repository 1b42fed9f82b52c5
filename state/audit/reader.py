"""Reads the audit, whether or not a driver is writing it."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from state import database
from state.audit.filters import Filter
from state.audit.format import VERSION, Summary
from state.daily import DailyFiles, Part
from state.disk import StateError, Version, version_of
from state.history.format import DAY, day_of

T = TypeVar("T")
Json = dict[str, Any]

LISTS = "frames", "attachments", "tools", "writes", "requests"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXCERPT = 200
_PAGE = 200
_REMEMBERED = 2_000
_SUMS = """
    count(*), total(status != 'ok'), total(write_count), total(input_tokens), total(output_tokens), total(cost),
    total(cost IS NULL AND input_tokens + output_tokens > 0)
"""


class Totals(NamedTuple):
    records: float = 0
    failures: float = 0
    writes: float = 0
    input_tokens: float = 0
    output_tokens: float = 0
    cost: float = 0
    unpriced: float = 0  # records that spent tokens at no known price


class Reader:
    """For one thread. A file that cannot be read is left out, and noted in `unreadable`."""

    def __init__(self, files: DailyFiles, zone: tzinfo, is_late: Callable[[], bool] = lambda: False) -> None:
        for folder in files.folder.parent, files.folder:  # or it would pass for empty
            if os.access(folder, os.F_OK) and not os.access(folder, os.R_OK):
                raise StateError(f"cannot read {folder}: run this as the driver's user")
        self._parts, self._zone, self._is_late = files.parts(), zone, is_late
        self.unreadable: dict[Part, Exception] = {}

    def page(self, wanted: Filter, size: int, *, whole: bool = False) -> list[Json]:
        """Newest first. Unless `whole`, their only text is the start of the prompt."""
        found: list[Json] = []
        for _, parts in groupby(self._within(wanted), lambda part: part.day):
            for part in parts:
                # Once there are enough, another file of the same day matters only for what is newer than the last.
                rest = wanted._replace(since=found[-1]["id"]) if len(found) == size else wanted
                found += self._read(part, self._records, rest, size, whole) or []
                found = sorted(found, key=lambda record: -record["id"])[:size]
            if len(found) == size:
                break
        return found

    def all(self, wanted: Filter) -> Iterator[Json]:
        """No file is held open between pages, so a slow consumer does not hold up the driver."""
        while page := self.page(wanted, _PAGE, whole=True):
            yield from page
            wanted = wanted._replace(until=page[-1]["id"])

    def one(self, record_id: int) -> Json | None:
        return next(iter(self.page(Filter(record_id, record_id + 1), 1, whole=True)), None)

    def picture(self, record_id: int, path: str) -> bytes | None:
        query = "SELECT data FROM pictures WHERE id = ? AND path = ?"
        for part in self._within(Filter(record_id, record_id + 1)):
            if row := self._read(part, lambda file: file.execute(query, (record_id, path)).fetchone()):
                return bytes(row[0])
        return None

    def totals(self, wanted: Filter, memory: dict[object, Totals]) -> Totals:
        """`memory` spares reading again the files that have not changed."""
        sums = [Totals()]
        for part in self._within(wanted):
            midnight = (part.day - _EPOCH.date()).days * DAY
            clipped = wanted._replace(
                since=max(wanted.since or 0, midnight), until=min(wanted.until or midnight + DAY, midnight + DAY)
            )
            key = part, clipped, (version := _version_of(part))
            if found := memory.get(key) or self._read(part, _totals, clipped):
                sums.append(found)
                if len(memory) >= _REMEMBERED:
                    memory.clear()
                if version:
                    memory[key] = found
        return Totals(*map(sum, zip(*sums, strict=True)))

    def problems(self, wanted: Filter) -> list[str]:
        """What the reads so far could not see."""
        damaged = dict.fromkeys(self._within(wanted, set_aside=True), "is damaged, and was set aside")
        unread = {part: f"cannot be read ({database.reason(error)})" for part, error in self.unreadable.items()}
        return [f"records of {p.day} are missing: {p.path.name} {why}" for p, why in (damaged | unread).items()]

    def _within(self, wanted: Filter, *, set_aside: bool = False) -> list[Part]:
        first, last = day_of(wanted.since or 0), wanted.until and day_of(wanted.until)
        parts = (p for p in self._parts if p.is_set_aside == set_aside and first <= p.day <= (last or p.day))
        return sorted(parts, key=lambda part: (part.day, part.number), reverse=True)

    def _read(self, part: Part, work: Callable[..., T], *arguments: object) -> T | None:
        """Raises TimeoutError once it is late."""
        try:
            with closing(database.open_to_read(part.path, self._is_late)) as file:
                file.execute("BEGIN")
                return work(file, *arguments) if database.has_tables(file, VERSION) else None
        except (sqlite3.Error, ValueError, LookupError) as error:
            if self._is_late():
                raise TimeoutError from None
            if part.size:  # else it has just expired
                self.unreadable[part] = error
            return None

    def _records(self, file: sqlite3.Connection, wanted: Filter, size: int, whole: bool) -> list[Json]:
        condition, values = wanted.as_sql()
        rows = file.execute(f"SELECT * FROM records WHERE {condition} ORDER BY id DESC LIMIT {size}", values)
        records = {row[0]: self._record(Summary(*row)) for row in rows.fetchall()}
        these = f"id IN ({','.join(map(str, records))})"
        for record_id, details in file.execute(f"SELECT id, json FROM details WHERE {these}"):
            records[record_id] |= json.loads(details)
        text, which = ("text", "1") if whole else (f"substr(text, 1, {_EXCERPT})", "path = 'prompt'")
        for record_id, path, kept in file.execute(f"SELECT id, path, {text} FROM texts WHERE {these} AND {which}"):
            records[record_id]["text"] = "erased" if isinstance(kept, bytes) else "kept"
            if isinstance(kept, str):
                _put(records[record_id], path, kept)
        for record_id, path in file.execute(f"SELECT id, path FROM pictures WHERE {these}"):
            _put(records[record_id], f"{path}.picture", path)
        return list(records.values())

    def _record(self, summary: Summary) -> Json:
        time = (_EPOCH + timedelta(microseconds=summary.id)).astimezone(self._zone).isoformat(timespec="milliseconds")
        return {"id": summary.id, "time": time, **summary._asdict(), "text": "none", **{name: [] for name in LISTS}}


def _put(record: Json, path: str, value: str) -> None:
    if "." in path:
        items, index, path = path.split(".")
        record = record[items][int(index)]
    record[path] = value


def _totals(file: sqlite3.Connection, wanted: Filter) -> Totals:
    condition, values = wanted.as_sql()
    query = f"SELECT {_SUMS} FROM records WHERE {condition} AND surface != 'gap'"
    return Totals(*file.execute(query, values).fetchone())


def _version_of(part: Part) -> Version | None:
    """None while the file is being written."""
    return None if version_of(Path(f"{part.path}-wal")) else version_of(part.path)
