"""The rows of a CSV file as people save it, for the catalog and the datasources alike."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice

SAMPLE_ROWS = 50
_EXCELS_HINT = re.compile(r'"?sep=([\t;,|])"?[\t;,]*(?=[\r\n])', re.IGNORECASE)


class SheetError(Exception):
    """The message says what to fix in the file."""


# Not a list: the garbage collector would walk them all again and again, and stop the event loop to do it.
Row = tuple[str, ...]


def rows_of(
    text: str, is_late: Callable[[], bool] = lambda: False, *, strict: bool = False
) -> tuple[str, Iterator[tuple[int, Row]]]:
    """The delimiter, and the rows with their line numbers. With `strict`, text after a closing quote is a fault."""
    hint = _EXCELS_HINT.match(text)
    delimiter = hint[1] if hint else max("\t;,", key=lambda sign: _fit(text, sign))
    return delimiter, _rows(text[hint.end() :] if hint else text, delimiter, is_late, strict)


def _fit(text: str, delimiter: str) -> int:
    """How many of the first rows it splits. A header has no decimal commas, so it decides between , and ;"""
    try:
        rows = list(islice(csv.reader(io.StringIO(text[:65_536], newline=""), delimiter=delimiter), SAMPLE_ROWS))
    except csv.Error:
        return 0
    if delimiter == "\t" and not any("".join(row[1:]).strip() for row in rows):
        return 0  # stray ones, at the ends of lines
    return sum(len(row) > 1 for row in rows)


def _rows(text: str, delimiter: str, is_late: Callable[[], bool], strict: bool) -> Iterator[tuple[int, Row]]:
    """Without blank lines and comments, and without empty cells at their ends."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line, has_odd_quote = 1, not strict and text.count('"') % 2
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
