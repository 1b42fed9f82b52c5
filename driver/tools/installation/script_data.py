"""A conversation's texts, handed to a script a piece at a time, so that no one step holds up the event loop."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from datapoints.refusal import excerpt
from driver.config.load import Config
from driver.sandbox.sandbox import HostError
from driver.site.csv_rows import SheetError
from driver.tools.history.sheets import Sheet, read_sheet
from driver.tools.threads import IsLate, until_deadline

_PIECE_CHARACTERS = 1 << 18
_PIECE_CELLS = 20_000
_SHEET = re.compile(r"^\[sheet (.*)\]\n", re.MULTILINE)
_MOST_NOTES = 12


class Source(NamedTuple):
    name: str
    text: str
    is_workbook: bool = False


class ScriptData:
    """`begin` and `more` are the host functions of analysis.js."""

    def __init__(self, config: Config, sources: Sequence[Source]) -> None:
        self._config, self._sources = config, sources
        self._pieces: Iterator[object] = iter(())
        self._notes: dict[str, None] = {}

    @property
    def notes(self) -> list[str]:
        """How the rows were read, and what in them could spoil a calculation."""
        return list(self._notes)[:_MOST_NOTES]

    async def begin(self, index: int, form: str, sheet_name: object = None) -> list[str]:
        """Gives the names of the sheets, or of the columns. `more` then gives the text or the rows."""
        source = self._sources[index]
        if form == "text":
            self._pieces = _slices(source.text, _PIECE_CHARACTERS)
            return []
        sheets = await asyncio.to_thread(_sheets, source)
        if form == "sheets":
            return list(sheets)
        sheet = await self._table(source.name, sheets, sheet_name)
        self._pieces = _slices(sheet.rows, 1 + _PIECE_CELLS // len(sheet.columns))
        return sheet.columns

    def more(self) -> object:
        return next(self._pieces, None)

    async def _table(self, name: str, sheets: dict[str, str], wanted: object) -> Sheet:
        chosen = next(iter(sheets)) if wanted is None else str(wanted)
        if chosen not in sheets:
            raise HostError(f"{name} has no such sheet; it has {', '.join(sheets) or 'only rows'}")
        if wanted is None and len(sheets) > 1:
            self._notes[f"{name}: rows is the sheet {chosen}; .sheets names all, and .sheet(name) reads one."] = None
        try:
            sheet = await until_deadline(self._config, partial(_described, sheets[chosen]))
        except SheetError as error:
            raise HostError(f"{name} is not a table: {error}. Use its text") from None
        except TimeoutError:
            raise HostError(f"{name} took too long to read as a table. Use its text") from None
        self._notes |= dict.fromkeys(f"{name}: {note}" for note in sheet.notes)
        return sheet


def _described(text: str, is_late: IsLate) -> Sheet:
    """A script that mistakes a column's name, or adds up a cell such as n/a, goes wrong without any error."""
    sheet = read_sheet(text, is_late)
    notes = [f"{len(sheet.rows)} rows, with the columns {excerpt(' | '.join(sheet.columns), 500)}.", *sheet.notes]
    for index, column in enumerate(sheet.columns):
        word = next((cell for row in sheet.rows if isinstance(cell := row[index], str)), None)
        if word and any(isinstance(row[index], float) for row in sheet.rows):
            notes.append(f"{excerpt(column)} has numbers, but also text such as {excerpt(word)}.")
    return sheet._replace(notes=notes)


def _sheets(source: Source) -> dict[str, str]:
    _, *parts = _SHEET.split(source.text) if source.is_workbook else ["", "", source.text]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _slices(whole: Sequence[object], size: int) -> Iterator[object]:
    return (whole[start : start + size] for start in range(0, len(whole), size))
