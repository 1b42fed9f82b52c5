"""CSV that a spreadsheet opens as it was meant: no cell runs as a formula, and accents are right."""

import codecs
import csv
import io
import json
import re
from contextlib import suppress

from driver.tools.session.texts import blocks
from driver.tools.tool import ToolError
from providers.json_text import read_json

_MOST_GAPS = 1_000_000
SUFFIXES = (".csv", ".tsv")
_SAMPLE_LINES = 50


def _amount(marks: str) -> str:
    """With a unit perhaps, or a telephone number, or a dash alone. None of these can call or refer to anything."""
    return rf"[-+][€$£]?[\d {marks}]{{0,40}}(?:(?<=\d)(?:[eE][-+]?\d{{1,3}}| ?(?:[^\W\d_]|[%°€$£/]){{1,8}}))?"


def _formula_start(marks: str, separators: str) -> re.Pattern[str]:
    """Which separator counts is up to the reader's spreadsheet, so a cell may start after any."""
    quoted = _amount(".,'")
    harmless = rf"""(?:"{quoted}"|{_amount(marks)}"?)(?:[{separators}\r\n]|\Z)"""
    return re.compile(rf"""(?<![^,;\t\r\n])(?="*+(?: *+=|[-+@]))(?!{harmless})("*)""")


_BY_COMMAS, _BY_OTHERS = _formula_start(".'", ","), _formula_start(".,'", r";\t")


def for_spreadsheet(text: str) -> bytes:
    """A formula gets an apostrophe in front. Without the BOM, Excel takes the file for the system's code page."""
    text = text.lstrip("\ufeff")
    sample = text[:65_536].splitlines()[:_SAMPLE_LINES]
    is_by_commas = sum("," in line for line in sample) > sum(";" in line or "\t" in line for line in sample)
    formula = _BY_COMMAS if is_by_commas else _BY_OTHERS
    return codecs.BOM_UTF8 + b"".join(formula.sub(r"\1'", block).encode(errors="replace") for block in blocks(text))


def as_table(text: str, name: str) -> str:
    """JSON rows, as arrays or as objects, in the form that the name asks for. Other text stays as it is."""
    rows = None
    if name.lower().endswith(SUFFIXES) and text.startswith("["):
        with suppress(ValueError):
            rows = read_json(text)
    if rows is None:
        return text
    if rows and all(isinstance(row, dict) for row in rows):
        columns = list(dict.fromkeys(column for row in rows for column in row))
        if len(columns) * len(rows) > len(text) + _MOST_GAPS:
            raise ToolError(f"the rows have {len(columns)} different keys; give each row the same keys")
        rows = [columns, *([row.get(column) for column in columns] for row in rows)]
    table = io.StringIO()
    writer = csv.writer(table, delimiter="\t" if name.lower().endswith(".tsv") else ",")
    writer.writerows(map(_cell, row if isinstance(row, list) else [row]) for row in rows)
    return table.getvalue()


def _cell(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
