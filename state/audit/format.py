"""What an audit file holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from state.daily import DailyFiles, Part
from state.home import audit_folder

VERSION = 1
ERASED = b"\0"  # a text that has been erased is a blob of zeros

Surface = Literal["session", "task", "manager", "client", "mcp"]
# unfinished: as it was when it made a write. lost: it stands for a gap.
Status = Literal["ok", "failed", "cancelled", "refused", "unfinished", "lost"]


class Summary(NamedTuple):
    id: int  # when it began, in microseconds since 1970
    surface: Surface | Literal["gap"]
    status: Status
    seconds: float = 0
    name: str = ""  # of the session, task or tool
    who: str = ""
    request_id: str = ""
    reason: str = ""  # in the driver's own words, which quote nothing
    profile: str = ""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    tool_count: int = 0
    write_count: int = 0  # refused ones too


@dataclass(slots=True)
class Place:
    """Shared by the versions of one record, so that each replaces the last."""

    part: Part | None = None


@dataclass(slots=True)
class Record:
    summary: Summary
    details: dict[str, Any] = field(default_factory=dict)  # lists of frames, attachments, tools, writes and requests
    written: frozenset[str] = frozenset()  # every name, though `details` may list only some
    # Both by their path in the record as it is read, such as tools.0.result. A later version can only add to them.
    texts: Mapping[str, str | bytes] = field(default_factory=dict)
    pictures: dict[str, str] = field(default_factory=dict)  # in base64
    lender: str = ""  # the saved conversation with which the texts must go
    place: Place = field(default_factory=Place)

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        items = 3 + self.summary.tool_count + self.summary.write_count
        return 200 * items + sum(map(len, self.texts.values())) + sum(map(len, self.pictures.values()))


# `records` is narrow, so that a search or a sum reads little. Rows of `texts` are never deleted or resized: SQLite
# would move their neighbours, and leave copies behind that no erasing reaches.
SCHEMA = f"""
    CREATE TABLE records (id INTEGER PRIMARY KEY ON CONFLICT REPLACE, {", ".join(Summary._fields[1:])});
    CREATE TABLE details (id INTEGER PRIMARY KEY ON CONFLICT REPLACE, json TEXT);
    CREATE TABLE written (name TEXT, id INTEGER, PRIMARY KEY (name, id) ON CONFLICT IGNORE) WITHOUT ROWID;
    CREATE TABLE texts (id INTEGER, path TEXT, text, UNIQUE (id, path) ON CONFLICT IGNORE);
    CREATE TABLE pictures (id INTEGER, path TEXT, data BLOB, UNIQUE (id, path) ON CONFLICT IGNORE);
    CREATE TABLE loans (lender TEXT, id INTEGER, PRIMARY KEY (lender, id) ON CONFLICT IGNORE) WITHOUT ROWID
"""


def files_of(home: Path, days: int, max_mb: int) -> DailyFiles:
    return DailyFiles(audit_folder(home), ".sqlite", days, max_mb * 1_000_000)
