"""Opens a datasource, whether SQLite or CSV, as a table that can only be read."""

import io
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import NamedTuple

from driver.config.guarding import guard_of
from driver.config.history import DatasourceSettings
from driver.config.load import Config
from driver.site.csv_rows import SheetError
from driver.tools.history.sheets import read_sheet
from driver.tools.history.sql import add_functions, quoted
from driver.tools.threads import IsLate
from driver.tools.tool import ToolError
from resolvers.accents import as_saved
from resolvers.errors import Unavailable
from resolvers.limits import MB
from state import database

MAX_CSV_MB = 20
_MAX_CELL_BYTES = 10_000_000
_BLOCK = 1 << 17
_TOO_SLOW = "the query takes too long"
_SQLITE_HEADER = b"SQLite format 3\0"
_SQLITE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_READING = threading.Lock()


class Opened(NamedTuple):
    database: sqlite3.Connection
    table: str  # quoted
    columns: list[str]
    notes: list[str]


@contextmanager
def opened(
    source: DatasourceSettings, config: Config, is_late: IsLate, *, only_columns: bool = False
) -> Iterator[Opened]:
    """Raises ToolError, for the statements run on it too."""
    guard, path = guard_of(config), config.home / as_saved(config.home, str(source.file))
    try:
        with guard.open(path) as file:
            data = file.read(len(_SQLITE_HEADER))
            is_database = data == _SQLITE_HEADER or path.suffix.lower() in _SQLITE_SUFFIXES
            data += b"" if is_database else file.read(MAX_CSV_MB * MB)
        if is_database:
            with closing(database.open_to_read(path, is_late)) as connection:
                _restrict(connection, config)
                yield _described(connection, _table_in(connection, source), [])
        else:
            if len(data) > MAX_CSV_MB * MB:
                raise SheetError(f"a CSV file can have up to {MAX_CSV_MB} MB; use SQLite")
            data = _opening(data) if only_columns else data
            with closing(sqlite3.connect(":memory:")) as connection:
                with _turn_for_large_file(is_late) if len(data) > MB else nullcontext():
                    notes = _fill(connection, data, config, is_late, 0 if only_columns else None)
                connection.set_progress_handler(is_late, 10_000)
                _restrict(connection, config)
                yield _described(connection, "sheet", notes)
    except (Unavailable, SheetError, UnicodeDecodeError, sqlite3.Error, OSError) as error:
        reason = _reason(error)
        plain = f"{source.name} cannot be read now" + f": {reason}" * (reason == _TOO_SLOW)
        raise ToolError(f"{source.name} ({path.name}) cannot be read: {reason}", plain) from None


@contextmanager
def _turn_for_large_file(is_late: IsLate) -> Iterator[None]:
    """Reading one takes many times its size, and several at once would be no quicker."""
    while not _READING.acquire(timeout=0.1):
        if is_late():
            raise TimeoutError
    try:
        yield
    finally:
        _READING.release()


def _fill(
    connection: sqlite3.Connection, data: bytes, config: Config, is_late: IsLate, most_rows: int | None
) -> list[str]:
    """Makes the table `sheet`, and gives the notes on how it was read."""
    sheet = read_sheet("".join(map(config.secrets.mask_content, _blocks(data))), is_late, most_rows)
    connection.execute(f"CREATE TABLE sheet ({', '.join(map(quoted, sheet.columns))})")
    database.insert(connection, "sheet", sheet.rows)
    return sheet.notes


def _opening(data: bytes) -> bytes:
    """Enough to find the header in, unless that would cut a quoted cell."""
    start = data[: data.find(b"\n", _BLOCK) + 1]
    return start if start and not start.count(b'"') % 2 else data


def _blocks(data: bytes) -> Iterator[str]:
    """Whole lines. The event loop stands still for as long as one call to mask text takes."""
    file = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
    while block := file.read(_BLOCK):
        yield block + file.readline()


def _restrict(connection: sqlite3.Connection, config: Config) -> None:
    connection.executescript("PRAGMA query_only=ON; PRAGMA trusted_schema=OFF")
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_CELL_BYTES)
    connection.text_factory = lambda data: data.decode(errors="replace")
    add_functions(connection, config.secrets.mask_content)


def _table_in(connection: sqlite3.Connection, source: DatasourceSettings) -> str:
    """Of several, the installer chooses: the others may hold what no model should see."""
    query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 1"
    tables: list[str] = [name for (name,) in connection.execute(query)]
    chosen = [name for name in tables if name.lower() == (source.table or name).lower()]
    if len(chosen) != 1:
        raise SheetError(f"datasource.{source.name}.table must name one of its tables: {', '.join(tables) or 'none'}")
    return chosen[0]


def _described(connection: sqlite3.Connection, table: str, notes: list[str]) -> Opened:
    columns = [column[0] for column in connection.execute(f"SELECT * FROM {quoted(table)} LIMIT 0").description]
    return Opened(connection, quoted(table), columns, notes)


def _reason(error: Exception) -> str:
    if isinstance(error, TimeoutError) or database.code_of(error) == sqlite3.SQLITE_INTERRUPT:
        return _TOO_SLOW
    if database.code_of(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return "another program has locked the database; try again shortly"
    if database.is_damage(error):
        return "the database is damaged"
    if isinstance(error, UnicodeDecodeError):
        return "it is neither SQLite nor UTF-8 text; save it as CSV in UTF-8"
    return database.reason(error) if isinstance(error, OSError) else str(error).replace("attached", "read")
