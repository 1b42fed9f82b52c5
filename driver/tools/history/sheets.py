"""Reads a CSV file as people save it. What could be read in two ways is said in a note."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from driver.tools.threads import IsLate

Cell = str | float | None
# Not a list: the garbage collector would walk them all again and again, and stop the event loop to do it.
Row = tuple[str, ...]

_SAMPLE_ROWS = 50
_MOST_GAPS = 10_000_000
_GROUPS = " '\u2019"
# By decimal sign. Codes such as 007, +39051234567 and 192.168.100.200 are no numbers.
_NUMBERS = {
    sign: re.compile(
        rf"-?(?:(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{other}{_GROUPS}]\d{{3}}){{1,2}})(?:[{sign}]\d*)?|[{sign}]\d+)"
        r"(?:[eE][-+]?\d\d?)?",
        re.ASCII,
    )
    for sign, other in (".,", ",.")
}
_PLAIN = {sign: str.maketrans(sign, ".", other + _GROUPS) for sign, other in (".,", ",.")}
_SIGNS = str.maketrans("\u2212", "-", "€$£")
_YEAR_FIRST = re.compile(r"^(\d{4})[/.](\d\d)[/.](\d\d)\b")
_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})(?:[ ,]+(\d\d?)(:\d\d(?::\d\d)?))?", re.ASCII)
_DATA = re.compile(r"-?\d[\d.,]*|\d+[-/]\d+[-/]\d+([ T][\d:]+)?")
_TOTAL = re.compile(r"(grand )?(totale?|totals|sum|summe|gesamt):?", re.IGNORECASE)


class SheetError(Exception):
    """The message says what to fix in the file."""


class Sheet(NamedTuple):
    columns: list[str]
    rows: list[tuple[Cell, ...]]
    notes: list[str]


def read_sheet(text: str, is_late: IsLate, most_rows: int | None = None) -> Sheet:
    delimiter = max("\t;,", key=lambda sign: _fit(text, sign))
    rows = _rows(text, delimiter, is_late)
    header, body = _header(list(islice(rows, _SAMPLE_ROWS)))
    body += islice(rows, most_rows)
    notes: list[str] = []
    if body and _TOTAL.fullmatch(next(filter(None, body[-1][1]))):
        notes.append(f"Line {body.pop()[0]}, a total, is left out.")
    for line, row in body:
        if len(row) > len(header):
            raise SheetError(f"line {line} has more cells than there are columns; quote a cell that has {delimiter!r}")
    if len(header) * len(body) > len(text) + _MOST_GAPS:
        raise SheetError(f"most rows have far fewer cells than the {len(header)} columns")
    cells = [row + ("",) * (len(header) - len(row)) for _, row in body if row != header]
    names, columns = list[str](), list[list[Cell]]()
    for index, title in enumerate(header):
        column = [row[index] for row in cells]
        if title or any(column):
            name = " ".join(title.split()) or f"column{index + 1}"
            names.append(f"{name}_{index + 1}" if name.casefold() in map(str.casefold, names) else name)
            columns.append(_typed(names[-1], column, delimiter, notes))
        if is_late():
            raise TimeoutError
    # Here and below, no single call takes a whole column: the event loop would stand still until it returned.
    for table in body, cells:
        while table:
            table.pop()
    return Sheet(names, [row for row in zip(*columns, strict=True)], notes)  # noqa: C416


def _fit(text: str, delimiter: str) -> int:
    """How many of the first rows it splits. A header has no decimal commas, so it decides between , and ;"""
    try:
        rows = list(islice(csv.reader(io.StringIO(text[:65_536], newline=""), delimiter=delimiter), _SAMPLE_ROWS))
    except csv.Error:
        return 0
    if delimiter == "\t" and not any("".join(row[1:]).strip() for row in rows):
        return 0  # stray ones, at the ends of lines
    return sum(len(row) > 1 for row in rows)


def _rows(text: str, delimiter: str, is_late: IsLate) -> Iterator[tuple[int, Row]]:
    """With their line numbers, and without empty cells at their ends."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line, has_odd_quote = 1, text.count('"') % 2
    try:
        for row in reader:
            if is_late():
                raise TimeoutError
            if reader.line_num > line and has_odd_quote:
                raise csv.Error("a quote is not closed")
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not cells[0].startswith(("# ", "```")):
                yield line, tuple(cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise SheetError(f"line {line}: {error}") from None


def _header(rows: list[tuple[int, Row]]) -> tuple[Row, list[tuple[int, Row]]]:
    """Titles above it are narrower than the table."""
    if not rows:
        raise SheetError("it is empty")
    usual, _ = max(Counter(len(row) for _, row in rows).items(), key=lambda item: (item[1], item[0]))
    wide = (i for i, (_, row) in enumerate(rows) if len(row) >= usual)
    line, header = rows[start := next(wide)]
    # Years make good names for columns, but other numbers and dates do not.
    if any(_DATA.fullmatch(cell) and not re.fullmatch(r"(19|20)\d\d", cell) for cell in header):
        raise SheetError(f"line {line} looks like data; a row above it must name every column")
    return header, rows[start + 1 :]


def _typed(name: str, cells: list[str], delimiter: str, notes: list[str]) -> list[Cell]:
    distinct = {cell for cell in cells if cell}
    read = _dates(name, distinct, notes) or _numbers(name, distinct, delimiter, notes)
    return [read.get(cell, cell) if cell else None for cell in cells]


def _numbers(name: str, cells: set[str], delimiter: str, notes: list[str]) -> dict[str, Cell]:
    bare = {cell: _bare(cell) for cell in cells}
    readings: dict[str, dict[str, Cell]] = {
        sign: {cell: float(text.translate(_PLAIN[sign])) for cell, text in bare.items() if pattern.fullmatch(text)}
        for sign, pattern in _NUMBERS.items()
    }
    # Spreadsheets separate with a semicolon wherever the decimal sign is a comma.
    chosen, other = sorted(",." if delimiter == ";" else ".,", key=lambda sign: -len(readings[sign]))
    only_other = {cell: value for cell, value in readings[other].items() if cell not in readings[chosen]}
    if only_other or len(readings[other]) == len(readings[chosen]):
        doubtful = (cell for cell, value in readings[chosen].items() if readings[other].get(cell, value) != value)
        if example := min(doubtful, default=None):
            notes.append(
                f"In {name}, {example} is read as {readings[chosen][example]:g}; the file does not show which."
            )
    readings[chosen].update(only_other)
    return readings[chosen]


def _bare(cell: str) -> str:
    """Without a currency sign, and with the minus of an account book in front."""
    text = unicodedata.normalize("NFKC", cell).translate(_SIGNS).strip()
    return f"-{text.strip('()- ')}" if text[:1] + text[-1:] == "()" or text.endswith("-") else text


def _dates(name: str, cells: set[str], notes: list[str]) -> dict[str, Cell]:
    """As ISO dates, which sort."""
    dates = [match for cell in cells if (match := _DATE.fullmatch(cell))]
    if len(dates) * 2 <= len(cells):
        year_first = [cell for cell in cells if _YEAR_FIRST.match(cell)]
        return {cell: _YEAR_FIRST.sub(r"\1-\2-\3", cell) for cell in year_first}
    day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
    if day_first == any(int(date[3]) > 12 for date in dates):
        example = min(date[0] for date in dates)
        notes.append(f"In {name}, {example} could be day or month first, so it is compared and sorted as text.")
        return {}
    day, month = (1, 3) if day_first else (3, 1)
    return {d[0]: f"{d[4]}-{d[month]:0>2}-{d[day]:0>2}" + (f" {d[5]:0>2}{d[6]}" if d[5] else "") for d in dates}
