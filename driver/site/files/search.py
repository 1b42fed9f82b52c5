"""Counts the lines that match, and keeps one page of them. It needs a process of its own, for the alarm."""

import re
import signal
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from driver.site.files.text import Document, printable
from resolvers.errors import Unavailable

_BEFORE, _SHOWN = 80, 240
_MAX_KEPT = 2_000
_REFUSALS_SHOWN = 3


class Search(NamedTuple):
    query: str
    is_regex: bool
    offset: int
    limit: int
    seconds: float


class Hit(NamedTuple):
    name: str
    line: int
    column: int  # where the text begins in its line
    text: str


@dataclass
class Findings:
    hits: list[Hit] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    searched: int = 0
    gaps: list[str] = field(default_factory=list)  # why the counts may be too low


class _TimeIsUp(BaseException):
    """No TimeoutError, which is an OSError and would pass for a fault of the disk."""


def search(documents: Iterable[Document], wanted: Search, *, is_one: bool) -> Findings:
    findings, total, place = Findings(), 0, "before the first file"
    refusals = []
    kept = range(wanted.offset, wanted.offset + min(wanted.limit, _MAX_KEPT))
    try:
        with _alarm(wanted.seconds):
            find = _compiled(wanted).search
            for document in documents:
                place = f"in {printable(document.name)}"
                try:
                    for number, line in document.lines(needle="" if wanted.is_regex else wanted.query.lower()):
                        if match := find(line):
                            if total in kept:
                                findings.hits.append(_hit(document.name, number, line, match.start()))
                            total += 1
                            findings.counts[document.name] += 1
                    findings.searched += 1
                except Unavailable as refusal:
                    if is_one:
                        raise
                    refusals.append(str(refusal))
    except _TimeIsUp:
        advice = "use a simpler pattern or plain text" if wanted.is_regex else "give a narrower path"
        findings.gaps.append(f"the search was stopped after {wanted.seconds:g} s, {place}; {advice}")
    if refusals:
        reasons = "; ".join(refusals[:_REFUSALS_SHOWN]) + "; …" * (len(refusals) > _REFUSALS_SHOWN)
        findings.gaps.append(f"{len(refusals)} of the files could not be read ({reasons})")
    return findings


def _compiled(wanted: Search) -> re.Pattern[str]:
    try:
        return re.compile(wanted.query if wanted.is_regex else re.escape(wanted.query), re.IGNORECASE)
    except (re.error, OverflowError, RecursionError) as error:
        raise Unavailable(f"query is not a regular expression ({error}); correct it, or leave regex out") from None


def _hit(name: str, number: int, line: str, position: int) -> Hit:
    column = 0 if len(line) <= _SHOWN else max(0, position - _BEFORE)
    return Hit(name, number, column, printable(line[column : column + _SHOWN]) + "…" * (len(line) > column + _SHOWN))


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    """Python's matcher looks for signals as it backtracks, so this ends even a single match."""

    def ring(*_: object) -> None:
        raise _TimeIsUp

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
