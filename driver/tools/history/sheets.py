"""A CSV file as a table of numbers, dates and text. What could be read in two ways is said in a note."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from driver.site.csv_rows import SAMPLE_ROWS, Row, SheetError, rows_of
from driver.tools.threads import IsLate

Cell = str | float | None

MOST_ROWS = 2_000_000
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
    headings, first_rows = _headings(list(islice(rows, SAMPLE_ROWS)), notes)
    header = _titles(headings)
    body = _without_total(chain(first_rows, islice(rows, most_rows)), notes)
    cells = _columns(body, headings, len(header), delimiter, len(text) + _MOST_GAPS)
    names, columns = list[str](), list[list[Cell]]()
    for index, title in enumerate(header):
        column, cells[index] = cells[index], []
        if title or any(column):
            name = " ".join(title.split()) or f"column{index + 1}"
            names.append(f"{name}_{index + 1}" if name.casefold() in map(str.casefold, names) else name)
            columns.append(_typed(names[-1], column, delimiter, notes))
        # Here and below, no single call takes a whole column: the event loop would stand still until it returned.
        while column:
            del column[-10_000:]
        if is_late():
            raise TimeoutError
    return Sheet(names, [row for row in zip(*columns, strict=True)], notes)  # noqa: C416


def _without_total(rows: Iterator[tuple[int, Row]], notes: list[str]) -> Iterator[tuple[int, Row]]:
    last = next(rows, None)
    for row in rows:
        assert last
        yield last
        last = row
    if last and _TOTAL.fullmatch(next(filter(None, last[1]))):
        notes.append(f"Line {last[0]}, a total, is left out.")
    elif last:
        yield last


def _columns(
    rows: Iterator[tuple[int, Row]], headings: list[Row], width: int, delimiter: str, most_cells: int
) -> list[list[str]]:
    """Rows are not kept, and equal cells are one string: as they are read, they take forty times the file's size."""
    columns: list[list[str]] = [[] for _ in range(width)]
    shared = lru_cache(2**16)(str)
    for count, (line, row) in enumerate(rows, 1):
        if len(row) > width:
            raise SheetError(f"line {line} has more cells than there are columns; quote a cell that has {delimiter!r}")
        if count * width > most_cells:
            raise SheetError(f"most rows have far fewer cells than the {width} columns")
        if count > MOST_ROWS:
            raise SheetError(f"it has more than {MOST_ROWS:,} rows")
        if row not in headings:
            for column, cell in zip(columns, row + ("",) * (width - len(row)), strict=True):
                column.append(shared(cell))
    return columns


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
    read: dict[str, Cell] = {}
    doubtful: dict[str, dict[str, float]] = {}  # by decimal sign
    counts = dict.fromkeys(_NUMBERS, 0)
    for cell in cells:
        text = _bare(cell)
        values = {sign: float(text.translate(_PLAIN[sign])) for sign in _NUMBERS if _NUMBERS[sign].fullmatch(text)}
        for sign, value in values.items():
            counts[sign] += 1
            if read.setdefault(cell, value) != value:
                doubtful[cell] = values
    # Spreadsheets separate with a semicolon wherever the decimal sign is a comma.
    chosen, other = sorted(",." if delimiter == ";" else ".,", key=lambda sign: -counts[sign])
    read.update((cell, values[chosen]) for cell, values in doubtful.items())
    if doubtful and (counts[chosen] < len(read) or counts[other] == counts[chosen]):
        example = min(doubtful)
        notes.append(f"In {name}, {example} is read as {doubtful[example][chosen]:g}; the file does not show which.")
    return read


def _bare(cell: str) -> str:
    """Without a currency sign, and with the minus of an account book in front."""
    text = unicodedata.normalize("NFKC", cell).translate(_SIGNS).strip()
    return f"-{text.strip('()- ')}" if text[:1] + text[-1:] == "()" or text.endswith("-") else text


def _dates(name: str, cells: set[str], notes: list[str]) -> dict[str, Cell]:
    """As ISO dates, which sort."""
    dates = [cell for cell in cells if _DATE.fullmatch(cell)]
    if len(dates) * 2 <= len(cells):
        year_first = [cell for cell in cells if _YEAR_FIRST.match(cell)]
        return {cell: _YEAR_FIRST.sub(r"\1-\2-\3", cell) for cell in year_first}

    def parts() -> Iterator[re.Match[str]]:
        """Afresh each time, since a match is large."""
        return filter(None, map(_DATE.fullmatch, dates))

    day_first = any(int(date[1]) > 12 or date[2] == "." for date in parts())
    if day_first == any(int(date[3]) > 12 for date in parts()):
        example = min(dates)
        notes.append(f"In {name}, {example} could be day or month first, so it is compared and sorted as text.")
        return {}
    day, month = (1, 3) if day_first else (3, 1)
    return {d[0]: f"{d[4]}-{d[month]:0>2}-{d[day]:0>2}" + (f" {d[5]:0>2}{d[6]}" if d[5] else "") for d in parts()}
