"""The catalog of devices: from systemtopo.txt, the installer's spreadsheet, and failing those, the names."""

import asyncio
import logging
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from datapoints.index import PatternIndex
from datapoints.names import Pattern
from datapoints.refusal import Refused, excerpt
from driver.config.load import Config
from driver.site.csv_rows import SAMPLE_ROWS, Row, SheetError, rows_of
from driver.site.devices import Device, words
from driver.tasks import wait_at_most
from resolvers.errors import Unavailable
from resolvers.text import plain_text
from state.disk import version_of

log = logging.getLogger(__name__)

DEFAULT_FILE = Path("config/catalog.csv")
COLUMNS = ("name", "label", "room", "kind", "unit", "states")
MAX_BYTES = 64 * 2**20
_MAX_GUESSES = 1_000_000
_SHORT_WAIT = 0.05
_LIKE_A_NAME = re.compile(r"\$\S+|[A-Za-z*][\w*-]*+\.\S+")
_TOPOLOGY_KINDS = {"LIGHT": "light", "DIMMER": "dimmer", "AUTOM": "automation", "VSHUT": "blind"}
# As HSYCO names them (k.light.21), and as zigbee2mqtt's users do (z.hall_lamp.state).
_FIELDS = (
    "battery|brightness|color|current|effect|energy|humidity|last_seen|linkquality|power|temperature|update|voltage"
)
_KIND_IN_NAME = re.compile(
    rf"(?:^|\.)(light|dimmer|switch|blind|temp|temperature|setpoint|contact|motion|lock)s?\.(?!{_FIELDS})[^.]+$"
    r"|[._-](light|lamp|luce|lampada)s?(?:[_-][^.]*)?\.state$"
    r"|\.(?:local_)?(temperature)$"
)


class Devices:
    """The catalog as its files were at one moment. Any thread may use it."""

    def __init__(self, topology: Path, sheet: Path, *, sheet_is_required: bool) -> None:
        self.listed: dict[str, Device] = {}
        self.locations: dict[str, str] = {}  # HSYCO's Wi-Fi zones
        self.problems: list[str] = []
        self._families: PatternIndex[int] = PatternIndex()
        self._family_facts: list[dict[str, Any]] = []
        self._others: dict[str, Device] = {}
        self._read_topology(topology.name, self._text(topology, required=False))
        self._read_sheet(sheet.name, self._text(sheet, required=sheet_is_required))

    def describe(self, name: str) -> Device:
        if not (device := self.listed.get(name) or self._others.get(name)):
            if len(self._others) >= _MAX_GUESSES:
                self._others.clear()
            device = self._others[name] = self._with_families(_guessed(name))
        return device

    def _with_families(self, device: Device) -> Device:
        for row in sorted(self._families.matching(device.name)):
            device = replace(device, **self._family_facts[row])
        return device

    def _text(self, path: Path, *, required: bool) -> str:
        try:
            if path.stat().st_size <= MAX_BYTES and path.is_file():
                return plain_text(path.read_bytes())
            self.problems.append(f"{path.name}: expected a file of up to {MAX_BYTES >> 20} MB")
        except Unavailable as reason:
            self.problems.append(f"{path.name}: {reason}")
        except OSError as error:
            if required or not isinstance(error, FileNotFoundError):
                self.problems.append(f"{path.name}: {error.strerror}")
        return ""

    def _read_topology(self, file: str, text: str) -> None:
        section = ""
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            name, colon, rest = map(str.strip, line.partition(":"))
            if heading := re.fullmatch(r"\(\s*(\w+)\s*\)", line):
                section = heading[1].lower()
            elif not line or line.startswith("#") or section not in ("", "location", "devices"):
                continue
            elif not (colon and section):
                self.problems.append(f"{file}, line {number}: expected (devices), or id : type ; function")
            elif section == "location":
                self.locations[name] = rest
            elif pattern := self._pattern(name, f"{file}, line {number}"):
                types = [part.strip().upper() for part in rest.split(";")[:2]]
                kinds = [_TOPOLOGY_KINDS[each] for each in types if each in _TOPOLOGY_KINDS] or [types[0].lower()]
                self.listed[pattern.text] = Device(pattern.text, kind=kinds[-1])

    def _read_sheet(self, file: str, text: str) -> None:
        """A row for one name goes before any pattern's, and a later pattern before an earlier one."""
        singles: dict[str, dict[str, Any]] = {}
        for place, row in self._rows(file, text):
            if pattern := self._pattern(row.pop("name", ""), place):
                facts: dict[str, Any] = row | {"kind": row["kind"].lower(), "is_guess": False} if "kind" in row else row
                # Thousands of rows repeat these.
                facts |= {key: sys.intern(facts[key]) for key in ("room", "kind", "unit") if key in facts}
                if "states" in row:
                    facts["states"] = self._states(row["states"], place)
                if pattern.is_name:
                    singles.setdefault(pattern.text, {}).update(facts)
                else:
                    self._families.add(pattern, len(self._family_facts))
                    self._family_facts.append(facts)
        for name in {**self.listed, **singles}:
            facts = singles.get(name, {})
            if "kind" in facts and not self._family_facts:  # then the row is all that is known
                self.listed[name] = Device(name, **facts)
            else:
                self.listed[name] = replace(self._with_families(self.listed.get(name) or _guessed(name)), **facts)

    def _rows(self, file: str, text: str) -> Iterator[tuple[str, dict[str, str]]]:
        delimiter, rows = rows_of(text, strict=True)
        try:
            header = self._header(file, rows)
            for line, row in rows if header else ():
                place = f"{file}, line {line}"
                if len(row) > len(header):
                    self.problems.append(f"{place}: more cells than columns; quote a cell that has {delimiter!r}")
                else:
                    cells = zip(header, row, strict=False)
                    yield place, {key: " ".join(cell.split()) for key, cell in cells if cell and key in COLUMNS}
        except SheetError as error:
            self.problems.append(f"{file}, {error}; the rest is not read")

    def _header(self, file: str, rows: Iterator[tuple[int, Row]]) -> list[str]:
        """Takes the rows up to it. Titles above it are passed over, but not devices, as after sorting the sheet."""
        above: list[tuple[int, Row]] = []
        for line, row in islice(rows, SAMPLE_ROWS):
            if "name" in (header := [cell.lower() for cell in row]):
                break
            above.append((line, row))
        else:
            if above:
                self.problems.append(f"{file}: the first row must name the columns: {', '.join(COLUMNS)}")
            return []
        if unknown := [column for column in header if column and column not in COLUMNS]:
            self.problems.append(f"{file}: column {excerpt(unknown[0])} is not one of {', '.join(COLUMNS)}")
        if devices := [number for number, row in above if any(map(_LIKE_A_NAME.fullmatch, row))]:
            self.problems.append(f"{file}, line {devices[0]}: a device must be below the column names on line {line}")
        return header

    def _pattern(self, text: str, place: str) -> Pattern | None:
        try:
            return Pattern(text)
        except Refused as refusal:
            self.problems.append(f"{place}: {refusal}")
            return None

    def _states(self, text: str, place: str) -> dict[str, str]:
        pairs = [part.partition("=") for part in re.split(r"[,;|/]", text.lower()) if part.strip()]
        if not all(value.strip() and meaning.strip() and "=" not in meaning for value, _, meaning in pairs):
            self.problems.append(f"{place}: expected states such as 1=open / 0=closed")
            return {}
        return {value.strip(): meaning.strip() for value, _, meaning in pairs}


def _guessed(name: str) -> Device:
    word = next(filter(None, match.groups())) if (match := _KIND_IN_NAME.search(name)) else ""
    return Device(name, kind=" ".join(words(word)), is_guess=bool(word))


class Directory:
    """Reads the files when asked, and again when they have changed."""

    def __init__(self, config: Config) -> None:
        self._paths = config.root / "systemtopo.txt", config.home / (config.site.catalog or DEFAULT_FILE)
        self._sheet_is_required = config.site.catalog is not None
        self._read: tuple[object, Devices] | None = None
        self._reading: asyncio.Future[Devices] | None = None

    async def current(self) -> Devices:
        """Callers share one reading, so those that give up, as a search does at each key, do not start more."""
        if not self._reading or self._reading.done():
            self._reading = asyncio.get_running_loop().run_in_executor(None, self._refreshed)
        return await asyncio.shield(self._reading)

    async def without_delay(self) -> Devices | None:
        """A large catalog takes seconds to read. Meanwhile this gives the one before it, if any."""
        await wait_at_most(_SHORT_WAIT, self.current())
        return self._read[1] if self._read else None

    def _refreshed(self) -> Devices:
        versions = [version_of(path) for path in self._paths]
        if not self._read or self._read[0] != versions:
            self._read = versions, Devices(*self._paths, sheet_is_required=self._sheet_is_required)
            if problems := self._read[1].problems:
                log.warning("problems in the catalog: %d; the first is %s", len(problems), problems[0])
        return self._read[1]
