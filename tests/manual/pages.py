"""The manual as data: its pages, headings, tables, links and examples."""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


class Example(NamedTuple):
    page: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


class Row(NamedTuple):
    anchor: str  # of the heading above it
    cells: dict[str, str]  # by column


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def examples(language=None):
    fences = [(page, token) for page in PAGES for token in _tokens(page) if token.type == "fence"]
    found = [Example(page, token.map[0] + 1, token.info, token.content) for page, token in fences]
    return [example for example in found if language in (None, example.language)]


def anchors(page):
    return {_anchor(text.content) for opening, text in _inlines(page) if opening.type == "heading_open"}


def links(page):
    inner = [child for _, text in _inlines(page) for child in text.children]
    return [token.attrs.get("href") or token.attrs["src"] for token in inner if token.type in ("link_open", "image")]


@cache
def rows(page):
    found, anchor, columns, cells = [], "", [], []
    for opening, text in _inlines(page):
        if opening.type == "heading_open":
            anchor = "" if opening.tag == "h1" else _anchor(text.content)
        elif opening.type == "th_open":
            columns = [*columns, text.content] if cells is None else [text.content]
            cells = None
        elif opening.type == "td_open":
            cells = [*(cells or []), text.content]
            if len(cells) == len(columns):
                found.append(Row(anchor, dict(zip(columns, cells, strict=True))))
                cells = []
    return found


def _inlines(page):
    return [(opening, text) for opening, text in pairwise(_tokens(page)) if text.type == "inline"]


def _anchor(heading):
    """As GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
