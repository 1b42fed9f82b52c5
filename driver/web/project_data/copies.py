"""A datasource as pages load it. It is read once for them all, and again when its file changes."""

import asyncio
import hashlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic_core import to_json

from driver.config.history import DatasourceSettings
from driver.config.load import Config
from driver.tools.history.tables import Opened, opened
from driver.tools.threads import IsLate, until_deadline
from driver.tools.tool import ToolError
from state.disk import version_of

MOST_ROWS = 100_000
MOST_COLUMNS = 100
MOST_MB = 16
LONGEST_CELL = 2_000
_EXACT = 2**53  # JavaScript would round a larger number
# So that a large file that is written all the time does not keep the driver busy.
_REST_FACTOR = 4
# A view can depend on the date, and a failure can pass, with no change to the file.
_LIFE, _LIFE_OF_FAILURE = 300, 5


class Contents(NamedTuple):
    version: str
    json: bytes  # {name, version, columns, total, rows}


class Copy:
    def __init__(self, source: DatasourceSettings, config: Config, turn: asyncio.Lock) -> None:
        self._source, self._config, self._turn = source, config, turn
        self._contents: Contents | ToolError | None = None
        self._stamp: object = None
        self._rests_until = self._expires = 0.0
        self._asking = asyncio.Lock()

    async def current(self) -> Contents | ToolError:
        now = asyncio.get_running_loop().time
        async with self._asking:
            stamp = await asyncio.to_thread(_stamp, self._config.home / self._source.file)
            is_due = now() >= (self._expires if stamp == self._stamp else self._rests_until)
            if self._contents is None or is_due:
                async with self._turn:
                    began = now()
                    self._contents = await until_deadline(self._config, self._read)
                self._stamp, self._rests_until = stamp, now() + (now() - began) * _REST_FACTOR
                life = _LIFE if isinstance(self._contents, Contents) else _LIFE_OF_FAILURE
                self._expires = self._rests_until + life
            return self._contents

    def _read(self, is_late: IsLate) -> Contents | ToolError:
        name, mask = self._source.name, self._config.secrets.mask_content
        try:
            with opened(self._source, self._config, is_late) as table:
                table.database.execute("BEGIN")  # so that the count is of these very rows
                rows = b",".join(_rows(table, mask))
                (total,) = table.database.execute(f"SELECT count(*) FROM {table.table}").fetchone()
        except ToolError as error:
            return ToolError(str(error), error.plain)  # without the traceback, which holds the whole file
        head = to_json({"name": name, "columns": list(map(mask, table.columns[:MOST_COLUMNS])), "total": total})
        version = hashlib.sha256(head + rows).hexdigest()[:16]
        return Contents(version, b'%b,"version":"%b","rows":[%b]}' % (head[:-1], version.encode(), rows))


def _rows(table: Opened, mask: Callable[[str], str]) -> Iterator[bytes]:
    """Each by itself, since the event loop stands still for as long as one call to encode takes."""
    room = MOST_MB * 2**20
    for row in table.database.execute(f"SELECT * FROM {table.table} LIMIT {MOST_ROWS}"):
        encoded = to_json([_cell(value, mask) for value in row[:MOST_COLUMNS]])
        if (room := room - len(encoded) - 1) < 0:
            return
        yield encoded


def _cell(value: str | bytes | float | None, mask: Callable[[str], str]) -> str | float | None:
    if isinstance(value, str):
        text = mask(value)
        return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"
    if isinstance(value, bytes):
        return f"({len(value)} bytes)"
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return str(value) if value and abs(value) > _EXACT else value


def _stamp(path: Path) -> object:
    """SQLite may write only to its log for a long time. As root, it touches that log even to read."""
    log = version_of(Path(f"{path}-wal"))
    return version_of(path), log and log._replace(touched=0)
