"""The driver's own SQLite files: private, versioned, and set aside when damaged."""

import logging
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path

from state import disk

log = logging.getLogger(__name__)

_VALUES_AT_ONCE = 3_500
_STEPS_BETWEEN_CHECKS = 100_000


class LaterFormat(sqlite3.DatabaseError):
    pass


def open_to_write(path: Path, schema: str, version: int) -> sqlite3.Connection:
    disk.make_folder(path.parent)
    if not path.exists():  # closing any descriptor of an open database would drop its locks
        os.close(disk.private(str(path), os.O_CREAT))
    with ExitStack() as unless_sound:
        database = sqlite3.connect(path, cached_statements=16)
        unless_sound.callback(database.close)
        is_new = not has_tables(database, version)
        database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA journal_size_limit=4000000")
        if is_new:
            database.executescript(f"BEGIN; {schema}; PRAGMA user_version={version}; COMMIT")
        unless_sound.pop_all()
    return database


def open_to_read(path: Path, is_late: Callable[[], bool]) -> sqlite3.Connection:
    """A statement is interrupted once `is_late`."""
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=2)
    database.set_progress_handler(is_late, _STEPS_BETWEEN_CHECKS)
    return database


def close_written(database: sqlite3.Connection) -> None:
    """Without a write-ahead log the file stands alone, and can be read on a full disk. It is sound either way."""
    with closing(database), suppress(sqlite3.Error):
        database.executescript("PRAGMA busy_timeout=0; PRAGMA journal_mode=DELETE")


def size_of(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0])


def has_tables(database: sqlite3.Connection, version: int) -> bool:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found not in (0, version):
        raise LaterFormat(f"it has format {found}, from a later version")
    return bool(found)


def insert(database: sqlite3.Connection, table: str, rows: Sequence[Sequence[object]]) -> None:
    """Many rows a statement: after each one, the thread waits for Python's lock while the event loop is busy."""
    at_once = _VALUES_AT_ONCE // len(rows[0]) if rows else 1
    for start in range(0, len(rows), at_once):
        some = rows[start : start + at_once]
        marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        database.execute(f"INSERT INTO {table} VALUES {marks}", list(chain.from_iterable(some)))


def code_of(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_damage(error: Exception) -> bool:
    return isinstance(error, LaterFormat) or code_of(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def set_aside(path: Path, error: Exception) -> None:
    aside = disk.aside_name(path)
    for file in list(path.parent.glob(f"{path.name}-*")):
        file.rename(f"{aside}{file.name.removeprefix(path.name)}")
    path.rename(aside)
    log.error("%s cannot be used (%s); it was moved to %s", path, error, aside.name)


def reason(error: Exception) -> str:
    return str(error.strerror if isinstance(error, OSError) else error).lower()
