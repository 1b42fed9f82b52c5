"""Adds to the audit, and erases text from it. One thread does all the writing."""

import base64
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import groupby
from pathlib import Path

from pydantic_core import to_json

from state import database
from state.audit.format import SCHEMA, VERSION, Record
from state.daily import DailyFiles, Part
from state.history.format import day_of

_ERASE = """
    UPDATE texts SET text = zeroblob(length(CAST(text AS BLOB))) WHERE id IN (SELECT id FROM loans WHERE lender = ?)
"""


class Writer:
    def __init__(self, files: DailyFiles) -> None:
        self._files = files
        self._open: tuple[Part, sqlite3.Connection] | None = None
        self._lenders: dict[Path, set[str]] = {}  # of each file that has been looked into

    def write(self, records: Sequence[Record], ended: set[str], new_day: date | None) -> None:
        """First erases the text that `ended` lent. After OSError or sqlite3.Error, it can be called with the same."""
        if ended:
            self._erase_everywhere(ended)
        if new_day and self._files.parts():  # a day without turns must count towards the retention too
            self._add(new_day, None, [])
        for (day, earlier), run in groupby(records, lambda record: (day_of(record.summary.id), record.place.part)):
            self._add(day, earlier, list(run))

    def set_aside(self, part: Part, error: Exception) -> None:
        self.close()
        with suppress(FileNotFoundError):
            database.set_aside(part.path, error)

    def close(self) -> None:
        if self._open:
            database.close_written(self._open[1])
        self._open = None

    def _add(self, day: date, earlier: Part | None, records: list[Record]) -> None:
        part = earlier if earlier and earlier.path.exists() else self._part_for(day)
        if not self._unless_damaged(part, lambda file: _insert(file, records)):
            part = self._part_for(day)
            _insert(self._opened(part), records)
        for record in records:
            record.place.part = part
            if record.lender and part.path in self._lenders:
                self._lenders[part.path].add(record.lender)

    def _part_for(self, day: date) -> Part:
        if self._open and not self._open[0].path.exists():  # somebody has cleared the folder
            self.close()
        if self._open and self._open[0].day == day and database.size_of(self._open[1]) < self._files.part_bytes:
            return self._open[0]
        self.close()
        self._files.prune(part := self._files.part_for(day))
        return part

    def _opened(self, part: Part) -> sqlite3.Connection:
        if not self._open or self._open[0] != part:
            self.close()
            self._open = part, database.open_to_write(part.path, SCHEMA, VERSION)
            self._open[1].execute("PRAGMA secure_delete=ON")
        return self._open[1]

    def _unless_damaged(self, part: Part, work: Callable[[sqlite3.Connection], None]) -> bool:
        try:
            work(self._opened(part))
        except sqlite3.Error as error:
            self.close()
            if not database.is_damage(error):
                raise
            self.set_aside(part, error)
            return False
        return True

    def _erase_everywhere(self, lenders: set[str]) -> None:
        parts = [part for part in self._files.parts() if not part.is_set_aside]
        self._lenders = {part.path: self._lenders[part.path] for part in parts if part.path in self._lenders}
        for part in parts:
            if part.path not in self._lenders or lenders & self._lenders[part.path]:
                self._unless_damaged(part, partial(self._erase, part.path, lenders))

    def _erase(self, path: Path, lenders: set[str], file: sqlite3.Connection) -> None:
        held = self._lenders.get(path) or {lender for (lender,) in file.execute("SELECT DISTINCT lender FROM loans")}
        self._lenders[path] = held
        if ending := [(lender,) for lender in lenders & held]:
            with file:
                file.executemany(_ERASE, ending)
                file.executemany("DELETE FROM loans WHERE lender = ?", ending)
            if file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("a reader holds on to text that is to be erased")
            held -= lenders


def _insert(file: sqlite3.Connection, records: list[Record]) -> None:
    tables: dict[str, list[Sequence[object]]] = {
        "records": [r.summary for r in records],
        "details": [(r.summary.id, to_json(r.details).decode()) for r in records if r.details],
        "written": [(name, r.summary.id) for r in records for name in r.written],
        "texts": [(r.summary.id, *item) for r in records for item in r.texts.items()],
        "pictures": [
            (r.summary.id, path, base64.b64decode(data)) for r in records for path, data in r.pictures.items()
        ],
        "loans": [(r.lender, r.summary.id) for r in records if r.lender],
    }
    with file:
        for table, rows in tables.items():
            database.insert(file, table, rows)
