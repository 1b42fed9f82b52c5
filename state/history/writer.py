"""Adds to the timeline. One thread does all the writing."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import date
from pathlib import Path

from state import database
from state.daily import DailyFiles, Part
from state.history.format import CHANGE, COMMAND, DAY, FOUND, REPORTED, SCHEMA, VERSION, Record, Span, day_of
from state.history.reader import Reader

INBOX_ROWS = 20_000


class _File:
    def __init__(self, part: Part) -> None:
        self.part = part
        self._database = database.open_to_write(part.path, SCHEMA, VERSION)
        self._ids: dict[str, dict[str, int]] = {}

    @property
    def size(self) -> int:
        return database.size_of(self._database)

    def add(self, records: Sequence[Record], spans: Iterable[Span]) -> None:
        with self._database:
            names = self._numbered("names", (record.name for record in records))
            origins = self._numbered("origins", (record.origin for record in records))
            rows = [(names[r.name], r.time, r.kind, r.value, r.old, origins[r.origin], r.refusal) for r in records]
            database.insert(self._database, "inbox", rows)
            for span in spans:
                extend = "UPDATE spans SET stop = :stop WHERE stop = :start AND trouble = :trouble AND root = :root"
                if not self._database.execute(extend, span._asdict()).rowcount:
                    database.insert(self._database, "spans", [span])
            if self._database.execute("SELECT coalesce(max(rowid), 0) FROM inbox").fetchone()[0] >= INBOX_ROWS:
                self._sort_inbox()

    def close(self) -> None:
        with suppress(sqlite3.Error), self._database:
            self._sort_inbox()
        database.close_written(self._database)

    def _sort_inbox(self) -> None:
        self._database.execute("INSERT OR IGNORE INTO records SELECT * FROM inbox ORDER BY name, time")
        self._database.execute("DELETE FROM inbox")

    def _numbered(self, table: str, texts: Iterable[str]) -> dict[str, int]:
        if table not in self._ids:
            self._ids[table] = dict(self._database.execute(f"SELECT text, id FROM {table}"))
        ids = self._ids[table]
        new = list(enumerate(dict.fromkeys(text for text in texts if text not in ids), len(ids) + 1))
        database.insert(self._database, table, new)
        ids.update((text, number) for number, text in new)
        return ids


class Writer:
    def __init__(self, files: DailyFiles) -> None:
        self._files = files
        self._file: _File | None = None

    def write(self, records: Sequence[Record], spans: Sequence[Span]) -> None:
        """Raises OSError or sqlite3.Error."""
        days: defaultdict[int, tuple[list[Record], list[Span]]] = defaultdict(lambda: ([], []))
        for record in self._news(records):
            days[record.time // DAY][0].append(record)
        for span in spans:
            last = span.stop // DAY
            for day in range(max(span.start // DAY, last - self._files.days), last + 1):
                piece = span._replace(start=max(span.start, day * DAY), stop=min(span.stop, (day + 1) * DAY))
                days[day][1].append(piece)
        # Files count by their order of writing, and a day that lies ahead is from before the clock went back.
        present = _present(records, spans) // DAY
        for day in sorted(days, key=lambda day: (day <= present, day)):
            self._add(day_of(day * DAY), *days[day])

    def set_aside(self, path: Path, error: Exception) -> None:
        if self._file and self._file.part.path == path:
            self.close()
        with suppress(FileNotFoundError):
            database.set_aside(path, error)

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()
            with suppress(OSError):
                self._files.prune(file.part)  # sorting its inbox has made it larger

    def _add(self, day: date, records: list[Record], spans: list[Span], *, again: bool = True) -> None:
        part = self._file.part if self._file and self._file.part.day == day else self._files.part_for(day)
        try:
            if self._file and self._file.part == part and self._file.size >= self._files.part_bytes:
                part = self._files.part_for(day, fresh=True)
            if not self._file or self._file.part != part:
                self.close()
                self._files.prune(part)
                self._file = _File(part)
            self._file.add(records, spans)
        except sqlite3.Error as error:
            self.close()  # which forgets the numbers of the names that were not saved
            if not (again and database.is_damage(error)):
                raise
            self.set_aside(part.path, error)
            self._add(day, records, spans, again=False)

    def _news(self, records: Sequence[Record]) -> Iterator[Record]:
        """Leaves out the first reports that only repeat what the timeline knows."""
        firsts = {record.name for record in records if record.kind in (FOUND, REPORTED)}
        with closing(Reader(self._files)) as reader:
            known = reader.last_values(firsts) if firsts else {}
        for record in records:
            if record.name not in firsts or record.kind == COMMAND:
                yield record
                continue
            old, known[record.name] = known.get(record.name), record.value
            if record.kind == CHANGE:
                yield record
            elif record.value != old:
                yield record._replace(kind=CHANGE if record.kind == REPORTED and old is not None else FOUND, old=old)


def _present(records: Sequence[Record], spans: Sequence[Span]) -> int:
    """What the clock said last."""
    stops = [span.stop for span in spans if not span.trouble]
    return stops[-1] if stops else records[-1].time if records else 0
