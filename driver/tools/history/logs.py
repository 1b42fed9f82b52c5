"""The tool for the driver's log and HSYCO's."""

import errno
import os
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from driver.config.load import Config
from driver.logs import LogFiles
from driver.site.redaction import HSYCO_STAMP
from driver.tools.history.logscan import Entry, Format, Scan, Search
from driver.tools.leniency import loose_choice
from driver.tools.periods import Period
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.threads import IsLate, until_deadline
from driver.tools.tool import ToolError, tool
from driver.tools.wording import counted, rows_needed

_LEVELS = ("debug", "info", "warning", "error")
_SPELLINGS = {"warn": "warning", "err": "error", "critical": "error", "all": None, "any": None, "both": None}
_OURS = Format(
    "driver",
    r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3})Z ([A-Z]+) ",
    "%Y-%m-%dT%H:%M:%S",
    UTC,
    {level.upper(): level for level in _LEVELS} | {"CRITICAL": "error"},
    foreign=("[driver.rules.",),
)
_HSYCOS = Format(
    "HSYCO",
    HSYCO_STAMP,
    "%Y.%m.%d %H:%M:%S",
    UTC,
    {"-": "info", "*": "info", "+": "error"},
    has_conversations=True,
)
# That something started, stopped, was lost or came back, without where or why.
_FOR_OCCUPANTS = re.compile(
    r"\[driver\.app\] aigen (?:is running|has stopped)"
    r"|\[driver\.(?:site\.cameras\.status|transports\.reconnecting)\] [\w' .-]+? is o(?:n|ff)line"
)
_PART = re.compile(r"^\[[\w.]+\] ")
_LONGEST_TEXT = 500


class LogQuery(Period):
    query: str | None = Field(None, description="plain text")
    level: Annotated[Literal["debug", "info", "warning", "error"] | None, loose_choice(_SPELLINGS)] = None
    source: Annotated[Literal["driver", "hsyco"] | None, loose_choice(_SPELLINGS)] = None


class LogTools:
    def __init__(self, config: Config, ours: LogFiles, show: Presenter) -> None:
        self._config, self._ours, self._show = config, ours, show

    @tool
    async def log_read(self, query: LogQuery, caller: Caller) -> str:
        """Reads the logs of HSYCO and this driver, newest first: errors, outages and restarts."""
        start, stop = query.bounds(self._show.now(), self._show.zone)
        if self._config.site.log_days:
            await self._ours.written()
        return await until_deadline(self._config, lambda is_late: self._read(query, caller, start, stop, is_late))

    def _read(self, query: LogQuery, caller: Caller, start: datetime, stop: datetime, is_late: IsLate) -> str:
        levels = _LEVELS[_LEVELS.index(query.level or "debug") :]
        text = (query.query or "").strip().strip("*").lower()
        search = Search(start, stop, frozenset(levels), text, rows_needed(query), self._config.secrets.mask, is_late)
        notes: list[str] = []
        logs = []
        if query.source != "hsyco":
            logs.append((_OURS._replace(only=_FOR_OCCUPANTS if caller.is_occupant else None), self._our_files(notes)))
        if query.source != "driver" and not caller.is_occupant:
            logs.append((_HSYCOS._replace(zone=self._show.zone), self._hsycos_files(notes)))
        if not any(files for _, files in logs):
            raise ToolError(f"there is no log to read. {' '.join(notes)}", "there is no log to read")
        entries = [entry for form, files in logs for entry in self._scan(search, form, files, notes)]
        if caller.is_occupant:
            notes = ["Only restarts and outages are shown to occupants."]
        entries.sort(key=lambda entry: entry.time, reverse=True)
        total = search.counts.total()
        kinds = ", ".join(f"{search.counts[level]} {level}" for level in reversed(levels) if search.counts[level])
        found = counted(total, "log line") + f" with {self._show.echo(text)}" * bool(text) + f" ({kinds})" * bool(kinds)
        heading = [f"{found} from {self._show.time(start)} to {self._show.time(stop)}.", *notes]
        heading += ["Newest first: time | log | level | text"] * bool(entries)
        rows = map(self._row, entries[query.offset : search.most])
        return self._show.page("\n".join(heading), rows, total, query)

    def _scan(self, search: Search, form: Format, files: list[tuple[date, Path]], notes: list[str]) -> list[Entry]:
        first, last = (time.astimezone(form.zone).date() for time in (search.start, search.stop))
        scan, chosen = Scan(search, form), [path for day, path in files if first <= day <= last]
        if files and not chosen:
            notes.append(f"The {form.source} log has no file for this period; it has {files[0][0]} to {files[-1][0]}.")
        elif files and first < files[0][0]:
            notes.append(f"The {form.source} log begins on {files[0][0]}.")
        for path in reversed(chosen):
            try:
                scan.read(path)
            except TimeoutError:
                notes.append(f"Time ran out in the {form.source} log's {path.name}, so older lines are not counted.")
                break
            except OSError as error:
                reason = "it is a link" if error.errno == errno.ELOOP else str(error.strerror).lower()
                notes.append(f"The {form.source} log's {path.name} was not read: {reason}.")
        return scan.entries

    def _our_files(self, notes: list[str]) -> list[tuple[date, Path]]:
        if not self._config.site.log_days:
            notes.append("The driver's log is not kept (log.days = 0).")
            return []
        if self._ours.lost:
            notes.append(f"{counted(self._ours.lost, 'line')} of the driver's log could not be written.")
        parts = sorted(self._ours.files.parts(), key=lambda part: part.day)
        return [(part.day, part.path) for part in parts]

    def _hsycos_files(self, notes: list[str]) -> list[tuple[date, Path]]:
        """The folder may be a link to another disk, but nothing in it may lead out."""
        folder, files = Path(os.path.realpath(self._config.root / "logs")), []
        for path in folder.glob("[0-9][0-9][0-9][0-9]/[0-9][0-9][0-9][0-9]-message.log"):
            if not path.parent.is_symlink():
                with suppress(ValueError):
                    files.append((date.fromisoformat(path.parent.name + path.name[:4]), path))
        if not files:
            notes.append("HSYCO's log is not available: its API does not expose it, and hsyco.root has none to read.")
        return sorted(files)

    def _row(self, entry: Entry) -> str:
        text = _PART.sub("", entry.text) if entry.source == _OURS.source else entry.text
        text = self._show.cell(" ".join(text.split()), _LONGEST_TEXT)
        return f"{self._show.time(entry.time)} | {entry.source} | {entry.level} | {text}"
