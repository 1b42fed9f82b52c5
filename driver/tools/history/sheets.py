"""A CSV file as a table of numbers, dates and text. What could be read in two ways is said in a note."""

import re
import unicodedata
from collections import Counter
from itertools import islice, zip_longest
from typing import NamedTuple

from driver.site.csv_rows import SAMPLE_ROWS, Row, SheetError, rows_of
from driver.tools.threads import IsLate

Cell = str | float | None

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
_FIGURE = re.compile(r"\W*+\d[\W\dTZ]*")
_NO_VALUE = re.compile(r"[-\u2013\u2014?.]*|#.+|n[./]?[ad]\.?|nan|null|none|unknown|unavailable|error", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?(totale?|totals|sum|summe|gesamt):?", re.IGNORECASE)


class Sheet(NamedTuple):
    columns: list[str]
    rows: list[tuple[Cell, ...]]
    notes: list[str]


def read_sheet(text: str, is_late: IsLate, most_rows: int | None = None) -> Sheet:
    delimiter, rows = rows_of(text, is_late)
    notes: list[str] = []
    headings, body = _headings(list(islice(rows, SAMPLE_ROWS)), notes)
    header = _titles(headings)
    body += islice(rows, most_rows)
    if body and _TOTAL.fullmatch(next(filter(None, body[-1][1]))):
        notes.append(f"Line {body.pop()[0]}, a total, is left out.")
    for line, row in body:
        if len(row) > len(header):
            raise SheetError(f"line {line} has more cells than there are columns; quote a cell that has {delimiter!r}")
    if len(header) * len(body) > len(text) + _MOST_GAPS:
        raise SheetError(f"most rows have far fewer cells than the {len(header)} columns")
    cells = [row + ("",) * (len(header) - len(row)) for _, row in body if row not in headings]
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


def _headings(rows: list[tuple[int, Row]], notes: list[str]) -> tuple[list[Row], list[tuple[int, Row]]]:
    """The one or two rows that name the columns, and those below. Titles above them are narrower than the table."""
    if not rows:
        raise SheetError("it is empty")
    usual, _ = max(Counter(len(row) for _, row in rows).items(), key=lambda item: (item[1], item[0]))
    start = next(index for index, (_, row) in enumerate(rows) if len(row) >= usual)
    (line, header), end = rows[start], start + 1
    # Years make good names for columns, but other numbers and dates do not.
    if any(_DATA.fullmatch(cell) and not re.fullmatch(r"(19|20)\d\d", cell) for cell in header):
        raise SheetError(f"line {line} looks like data; a row above it must name every column")
    below = [row for _, row in rows[end:]]
    if start and _has_repeats(header) and len(list(filter(None, rows[start - 1][1]))) > 1:
        start -= 1  # no title, but the groups that tell those columns apart
    elif worded := _words_above_figures(below):
        # A row that fills a column of text too may be a reading such as "Hall, broken".
        filled = {
            index for index, pair in enumerate(zip(header, below[0], strict=False)) if all(pair) and pair[1] != "-"
        }
        if _has_repeats(header) or filled <= worded:
            end += 1
        else:
            notes.append(f"Line {rows[end][0]} is read as data, though it has words where the others have numbers.")
    if end - start > 1:
        notes.append(f"Lines {rows[start][0]} and {rows[end - 1][0]} together name the columns.")
    return [row for _, row in rows[start:end]], rows[end:]


def _words_above_figures(rows: list[Row]) -> set[int]:
    """The columns in which a first row without numbers or dates has a word, such as a unit, above them."""
    if not rows or any(map(_FIGURE.fullmatch, rows[0])):
        return set()
    columns = ([row[index] for row in rows[1:] if index < len(row) and row[index]] for index in range(len(rows[0])))
    return {
        index
        for index, (word, cells) in enumerate(zip(rows[0], columns, strict=True))
        if not _NO_VALUE.fullmatch(word)
        and word not in cells
        and len(list(filter(_FIGURE.fullmatch, cells))) * 2 > len(cells)
    }


def _has_repeats(row: Row) -> bool:
    return len(set(row) - {""}) < len(row) - row.count("")


def _titles(headings: list[Row]) -> Row:
    """A cell that was merged over several columns is saved in the first of them."""
    if len(headings) == 1:
        return headings[0]
    upper, lower = headings
    titles, group, is_grouped = [], "", _has_repeats(lower)
    for above, own in zip_longest(upper, lower, fillvalue=""):
        group = above or (group if own and is_grouped else "")
        titles.append(" ".join(dict.fromkeys([group, own.strip("()[]-")])).strip())
    return tuple(titles)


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
