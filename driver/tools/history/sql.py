"""Turns a model's words into SQL. Its values are bound, and its names only choose among the table's columns."""

import re
import sqlite3
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from datapoints.refusal import excerpt
from driver.site.devices import as_number
from driver.tools.tool import ToolError

_QUOTED = r"""(?<!\w)(?:"[^"]*"|'[^']*')"""
_CONDITION = re.compile(
    r"(.+?)(?:(?<!\s)\s*+(>=|<=|!=|<>|==|=|<|>)|\s(contains|like|is not|is|in(?=\s*[(\[]))\b)\s*(.*)",
    re.IGNORECASE | re.DOTALL,
)
_SIGNS = {"==": "=", "is": "=", "<>": "!=", "is not": "!="}
_CALL = re.compile(r"(\w+)(?:\s*\((.*)\)|[\s:]+(?:of )?(.+))?", re.DOTALL)
_FUNCTIONS = {"count": "count", "sum": "sum", "total": "sum", "min": "min", "max": "max"}
_FUNCTIONS |= dict.fromkeys(("avg", "average", "mean"), "avg")
_DATE_PARTS = {"year": 4, "month": 7, "day": 10, "date": 10, "hour": 13}
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ t]\d\d(:\d\d){0,2})?)?")
_LOCAL_DATE = re.compile(r"\d\d?/\d\d?/\d{4}")
_TIME = re.compile(r"(?:\d{4}-\d\d-\d\d[ t])?\d\d:\d\d.*")
_MAX_TERMS = 50


class Term(NamedTuple):
    title: str
    sql: str
    skipped: str = "0"  # counts the cells that an aggregate had to leave out


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def add_functions(database: sqlite3.Connection, mask: Callable[[str], str]) -> None:
    """Text is masked before it is compared, or a filter could spell out a secret."""

    def folded(data: bytes | None) -> str:
        text = _fold(mask((data or b"").decode(errors="replace")).strip())
        return text.replace("t", " ", 1) if _DATE.match(text) and text[10:11] == "t" else text

    database.create_function("folded", 1, folded, deterministic=True)
    database.create_function("as_number", 1, lambda data: as_number(folded(data)), deterministic=True)


class Statement:
    """Collects the values to bind."""

    def __init__(self, columns: list[str]) -> None:
        self.values: dict[str, object] = {}
        self.dated: set[str] = set()  # the columns that it takes for dates, quoted
        self._columns = columns

    def columns(self, text: str | None) -> list[Term]:
        names = self._columns if (text or "*").strip() == "*" else map(self._column, self._list(text or ""))
        return [Term(name, quoted(name)) for name in names]

    def condition(self, text: str | None) -> str:
        choices = [_split(choice, r"\sand\s|&&") for choice in _split(text or "", r"\sor\s|\|\|")]
        if sum(map(len, choices)) > _MAX_TERMS:
            raise ToolError(f"where has more than {_MAX_TERMS} conditions")
        return " OR ".join(" AND ".join(map(self._comparison, choice)) for choice in choices if choice) or "1"

    def groups(self, text: str | None) -> list[Term]:
        return list(map(self._group, self._list(text or "")))

    def aggregates(self, text: str, columns: str | None) -> list[Term]:
        return [term for each in self._list(text) for term in self._aggregates(each, columns)]

    def order(self, text: str | None, among: list[Term]) -> list[str]:
        """`among` are the terms of a grouped result; otherwise any column will do."""
        keys = []
        for each in self._list(text or ""):
            words = re.sub(r"^-|(?<!\s)\s+(asc|desc)(ending)?$", "", each, flags=re.IGNORECASE)
            descends = each.startswith("-") or re.search(r"\sdesc(ending)?$", each, re.IGNORECASE)
            sql = self._term_among(words, among).sql if among else quoted(self._column(words))
            keys.append(f"{_ordered(sql)} COLLATE NOCASE {'DESC' if descends else 'ASC'} NULLS LAST")
        return keys

    def _comparison(self, text: str) -> str:
        if not (match := _CONDITION.fullmatch(text)):
            raise ToolError(f"{excerpt(text)} is no condition; write room = Kitchen and kwh > 2, or note contains oil")
        column, sign, value = quoted(self._column(match[1])), (match[2] or match[3]).lower(), match[4]
        if sign == "in":
            return (
                f"({' OR '.join(self._compare(column, '=', each) for each in _split(value.strip('()[] '), ',')) or 0})"
            )
        return self._compare(column, _SIGNS.get(sign, sign), value)

    def _compare(self, column: str, sign: str, written: str) -> str:
        value = "" if written.lower() == "null" else _fold(_unquoted(written))
        if value == _fold(written) and re.search(r"[<>=]", value):
            raise ToolError(f"join conditions with and, or put {excerpt(written)} in quotes")
        if sign == "contains":
            return f"instr({_text(column)}, {self._bind(value)})"
        if sign == "like":
            return f"{_text(column)} LIKE {self._bind(value.replace('*', '%'))}"
        if _DATE.fullmatch(value):  # a day takes in all its times
            self.dated.add(column)
            start = f"substr(nullif({_text(column)}, ''), 1, {len(value)})"
            return f"{start} {sign} {self._bind(value.replace('t', ' '))}"
        if (number := as_number(re.sub(r"^(-?\d+),(\d\d?)$", r"\1.\2", value))) is not None:
            if sign in ("=", "!="):
                return f"{'NOT ' * (sign == '!=')}({_number(column)} IS {self._bind(number)})"
            # A year is compared with the start of a date.
            year = f"CASE WHEN {column} GLOB '[12][0-9][0-9][0-9]-*' THEN CAST({column} AS INTEGER) END"
            return f"coalesce({_number(column)}, {year}) {sign} {self._bind(number)}"
        # As text, 9 would be more than 100 kWh.
        is_ordered = sign not in ("=", "!=") and not _TIME.fullmatch(value)
        if is_ordered or _LOCAL_DATE.fullmatch(value):
            raise ToolError(f"{sign} needs a number or a date such as 2027-01-31, not {excerpt(written)}")
        return f"{_text(column)} {sign} {self._bind(value)}"

    def _group(self, text: str) -> Term:
        if not self._find(text) and (call := _CALL.fullmatch(text)) and call[1].lower() in _DATE_PARTS:
            part, name = call[1].lower(), self._column(call[2] or call[3] or text)
            self.dated.add(quoted(name))
            return Term(f"{part}({name})", f"substr({_text(quoted(name))}, 1, {_DATE_PARTS[part]})")
        return Term(name := self._column(text), quoted(name))

    def _aggregates(self, text: str, columns: str | None) -> Iterator[Term]:
        if not (call := _CALL.fullmatch(text)) or not (function := _FUNCTIONS.get(call[1].lower())):
            raise ToolError(f"{excerpt(text)} is no aggregate; write count, or sum, avg, min or max(column)")
        given = (call[2] or call[3] or "").strip()
        if function == "count" and given in ("", "*"):
            yield Term("count", "count(*)")
            return
        if not (given or columns):
            raise ToolError(f"write {function}(column), with one of: {', '.join(self._columns)}")
        for name in map(self._column, [given] if given else self._list(columns or "")):
            title, column = f"{function}({name})", quoted(name)
            number, filled = _number(column), f"nullif({column}, '')"
            if function == "count":
                yield Term(title, f"count({filled})")
            else:
                otherwise = f"{function}({filled})" if function in ("min", "max") else "NULL"
                skipped = f"count({filled}) - count({number})"
                skipped = skipped if otherwise == "NULL" else f"({skipped}) * (count({number}) > 0)"
                yield Term(title, f"coalesce({function}({number}), {otherwise})", skipped)

    def _term_among(self, text: str, terms: list[Term]) -> Term:
        """By its title, its column or its function."""
        for term in terms:
            if _key(text) in map(_key, (term.title, *term.title.split("(", 1))):
                return term
        raise ToolError(f"sort by one of: {', '.join(term.title for term in terms)}")

    def _list(self, text: str) -> list[str]:
        parts = [text.strip()] if self._find(text) and "," in (self._find(text) or "") else _split(text, ",")
        if len(parts) > _MAX_TERMS:
            raise ToolError(f"give at most {_MAX_TERMS} columns")
        return parts

    def _find(self, text: str) -> str | None:
        alike = (name for name in self._columns if _key(name) == _key(text))
        return text.strip() if text.strip() in self._columns else next(alike, None)

    def _column(self, text: str) -> str:
        if (name := self._find(text)) is None or text.count("(") != text.count(")"):
            raise ToolError(f"there is no column {excerpt(text)}; there are: {', '.join(self._columns)}")
        return name

    def _bind(self, value: object) -> str:
        self.values[name := f"v{len(self.values)}"] = value
        return f":{name}"


def _split(text: str, separator: str) -> list[str]:
    """Not inside quotes."""
    outside = re.sub(_QUOTED, lambda match: "x" * len(match[0]), text)
    cuts = [0, *(end for match in re.finditer(separator, outside, re.IGNORECASE) for end in match.span()), len(text)]
    return [part for start, stop in zip(cuts[::2], cuts[1::2], strict=True) if (part := text[start:stop].strip())]


def _unquoted(text: str) -> str:
    return text[1:-1].strip() if re.fullmatch(_QUOTED, text) else text


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", _fold(name)) or name


def _text(sql: str) -> str:
    return f"folded(CAST({sql} AS BLOB))"


def _number(sql: str) -> str:
    return f"(CASE WHEN typeof({sql}) IN ('integer', 'real') THEN {sql} ELSE as_number(CAST({sql} AS BLOB)) END)"


def _ordered(sql: str) -> str:
    return f"coalesce({_number(sql)}, nullif({sql}, ''))"
