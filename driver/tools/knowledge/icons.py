"""Finds the names of Material Design Icons."""

import asyncio
import gzip
import re
from functools import cache
from typing import NamedTuple

from datapoints.refusal import excerpt
from driver.site.projects.objects import objects
from driver.tools.knowledge.common import DATA, Text
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import Paged, ToolError, tool

FILE = DATA / "mdi/icons.tsv.gz"
_MOST_WORDS = 8


class Icon(NamedTuple):
    name: str
    aliases: str
    tags: str
    searched: tuple[str, str, str]  # the name's words, those with the aliases', and those with the tags'


class Search(Paged):
    query: Text


class Icons:
    def __init__(self, show: Presenter) -> None:
        self._show = show

    @tool
    async def icons_search(self, search: Search, caller: Caller) -> str:
        """Find Material Design icon names by English words."""
        # Also as code writes them: mdi:lightbulb-on, mdiLightbulbOn.
        words = [word for word in _words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", search.query)) if word != "mdi"]
        if not (words := ([word for word in words if word != "icon"] or words)[:_MOST_WORDS]):
            raise ToolError(f"{excerpt(search.query)} has no English words to search for")
        icons, complete = await asyncio.to_thread(_found, words)
        if not icons:
            return f"No icon matches {excerpt(search.query)}; try another English word."
        heading = f"Icons, best first: {len(icons)}" + ("" if complete else ", none of them with all the words")
        rows = (f"{icon.name} | {icon.aliases or '-'} | {icon.tags or '-'}" for icon in icons[search.offset :])
        drawn = await asyncio.to_thread(_drawn, icons)
        return self._show.page(f"{drawn}\n{heading}\nname | aliases | tags", rows, len(icons), search)


def _drawn(found: list[Icon]) -> str:
    """Only the names of Material Design's icons come with aigen, and not their shapes."""
    ours = objects().icons
    if matching := [icon.name for icon in found if icon.name in ours]:
        return f"Of these, aigen's project pages draw only: {', '.join(matching)}. The others are for HSYCO's pages."
    return f"These are for HSYCO's pages. aigen's project pages draw none of them, but only: {', '.join(ours)}."


def _words(text: str) -> list[str]:
    """Without a plural's s. Names lose it as questions do, so the two still meet."""
    return [word.removesuffix("s") if len(word) > 3 else word for word in re.findall(r"[a-z0-9]+", text.lower())]


@cache
def _icons() -> list[Icon]:
    icons = []
    for line in gzip.decompress(FILE.read_bytes()).decode().splitlines():
        name, aliases, tags = line.split("\t")
        own, aliased, tagged = (f" {' '.join(_words(text))} " for text in (name, aliases, tags))
        icons.append(Icon(name, aliases, tags, (own, own + aliased, own + aliased + tagged)))
    return icons


def _found(words: list[str]) -> tuple[list[Icon], bool]:
    """Those with the most of the words, and whether that is all of them."""
    counts = [(sum(word in icon.searched[-1] for word in words), icon) for icon in _icons()]
    most = max(count for count, _ in counts)
    icons = [icon for count, icon in counts if count == most > 0]
    return sorted(icons, key=lambda icon: _rank(icon, words)), most == len(words)


def _rank(icon: Icon, words: list[str]) -> tuple[object, ...]:
    joined = "".join(words)
    return (
        icon.searched[0].replace(" ", "") != joined,
        all("".join(_words(alias)) != joined for alias in icon.aliases.split(", ")),
        [-sum(f" {word} " in text for word in words) for text in reversed(icon.searched)],
        len(icon.name),
    )
