"""Markdown or plain text, divided at its headings."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\xa0]+(\S.*)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_FENCE = re.compile(r"\s*(`{3,}+(?!.*`)|~{3,})")
_PASSAGE_LENGTH = 2_500
_TITLE_LENGTH = 100


class Section(NamedTuple):
    title: str
    level: int
    start: int


class Passage(NamedTuple):
    section: str
    start: int
    text: str


class Document:
    def __init__(self, text: str) -> None:
        self.text = text
        # A file of nothing but headings would make an index many times its size.
        self.sections = list(islice(_headings(text), 100 + len(text) // 100))
        self.title = self.sections[0].title if self.sections else ""

    def passages(self) -> Iterator[Passage]:
        """Each section's own text, in pieces if it is long."""
        sections = [Section("", 0, 0), *self.sections]
        for section, end in zip(sections, [*(each.start for each in self.sections), len(self.text)], strict=True):
            start = section.start
            while start < end:
                text = first_lines(self.text[start : min(end, start + _PASSAGE_LENGTH + 1)], _PASSAGE_LENGTH)
                yield Passage(section.title, start, text)
                start += len(text)

    def spans(self, title: str) -> list[range]:
        """The sections of that title or link anchor, else those with it in their title, with their subsections."""
        wanted = folded(title)
        titles = {section: folded(section.title) for section in self.sections}
        found = [each for each in titles if titles[each] == wanted] or [
            each for each in titles if wanted in titles[each]
        ]
        return [range(section.start, self._end(section)) for section in found[:100]]

    def section(self, title: str) -> str:
        span = self.spans(title)[0]
        return self.text[span.start : span.stop].strip()

    def _end(self, section: Section) -> int:
        later = (each.start for each in self.sections if each.start > section.start and each.level <= section.level)
        return next(later, len(self.text))


def first_lines(text: str, length: int) -> str:
    """Up to that length, ending with a line or at least a word where that keeps most of it."""
    if len(text) <= length:
        return text
    return text[: text.rfind("\n", length // 2, length) + 1 or text.rfind(" ", length // 2, length) + 1 or length]


def folded(text: str) -> str:
    """Only its letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def _headings(text: str) -> Iterator[Section]:
    start, fence, previous, before = 0, "", "", ""
    for line in text.split("\n"):
        if mark := _FENCE.match(line):
            fence = ("" if mark[1].startswith(fence) else fence) if fence else mark[1]
        elif fence:
            pass
        elif heading := _HEADING.match(line):
            yield Section(heading[2].strip().rstrip("# ")[:_TITLE_LENGTH], len(heading[1]), start)
        elif _UNDERLINE.fullmatch(line.rstrip()) and previous.lstrip()[:1].isalnum() and not before.strip():
            yield Section(previous.strip()[:_TITLE_LENGTH], 1 if line[0] == "=" else 2, start - len(previous) - 1)
        start, previous, before = start + len(line) + 1, line, previous
