"""Procedures for the model. A caller sees only those that it can carry out."""

import re
import tomllib
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from datapoints.refusal import excerpt
from driver.tools.knowledge.common import Names, Text
from driver.tools.knowledge.document import Passage, folded
from driver.tools.knowledge.index import Index
from driver.tools.policy import Caller
from driver.tools.threads import OwnThread
from driver.tools.tool import Arguments, ToolError, tool

FOLDER = Path(__file__).with_name("procedures")
_PRIVATE = "The user cannot open the handbook: put the steps and values that they need in your answer."
_COLUMNS = "id | category | title"
_MOST_HITS = 5


class Procedure(BaseModel):
    """A Markdown file that starts with these fields as TOML, between two lines of +++."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    title: str
    category: Literal["operate", "diagnose", "build", "configure"]
    keywords: str  # what users say when they need it
    tools: list[str]
    occupants: bool = False
    id: str
    text: str

    @property
    def examples(self) -> list[str]:
        return re.findall(r"\]\((examples/[^)]+)\)", self.text)

    @property
    def row(self) -> str:
        return f"{self.id} | {self.category} | {self.title}"

    @property
    def page(self) -> str:
        return f"# {self.title} ({self.id})\n{self.text}"

    def suits(self, caller: Caller) -> bool:
        return (self.occupants or not caller.is_occupant) and all(map(caller.may_call, self.tools))


@cache
def procedures() -> dict[str, Procedure]:
    found = {}
    for path in sorted(FOLDER.glob("*.md")):
        _, header, text = path.read_text("utf-8").split("+++\n", 2)
        found[path.stem] = Procedure(**tomllib.loads(header), id=path.stem, text=text.strip())
    return found


class Search(Arguments):
    query: Text
    with_text: bool = Field(True, description="false lists titles only")


class Open(Arguments):
    names: Names = Field(description="IDs or example paths")


class List(Arguments):
    category: Text = Field("", description="operate, diagnose, build or configure")
    query: Text = ""


class Handbook:
    def __init__(self) -> None:
        self._thread = OwnThread()

    @tool
    async def handbook_search(self, search: Search, caller: Caller) -> str:
        """Find the steps for a task: diagnosing a fault, writing a rule, configuring or operating."""
        return await self._thread.run(self._search, search, caller)

    @tool
    async def handbook_open(self, opening: Open, caller: Caller) -> str:
        """Read handbook procedures, or the example files that they link."""
        return await self._thread.run(self._open, opening.names, caller)

    @tool
    async def handbook_list(self, listing: List, caller: Caller) -> str:
        """List the handbook's procedures."""
        return await self._thread.run(self._list, listing, caller)

    @cached_property
    def _index(self) -> Index:
        index = Index()
        for each in procedures().values():
            index.add(each.id, each.keywords, [Passage(each.title, 0, each.text)])
        return index

    def _matching(self, query: str, caller: Caller) -> list[Procedure]:
        hidden = [each.id for each in procedures().values() if not each.suits(caller)]
        return [procedures()[hit.source] for hit in self._index.search(query, hidden, len(procedures()))]

    def _search(self, search: Search, caller: Caller) -> str:
        if not (found := self._matching(search.query, caller)[:_MOST_HITS]):
            return "No procedure for that is available here; hsyco_handbook_list shows those that are."
        rows = ["Best first; read one with hsyco_handbook_open.", _COLUMNS, *(each.row for each in found)]
        return "\n".join([*rows, "", found[0].page, "", _PRIVATE] if search.with_text else rows)

    def _list(self, listing: List, caller: Caller) -> str:
        found = _suited(caller)
        categories = sorted({each.category for each in found})
        if (category := folded(listing.category)) and category not in categories:
            raise ToolError(
                f"no category {excerpt(listing.category)} here; there are: {', '.join(categories) or 'none'}"
            )
        if listing.query:
            found = self._matching(listing.query, caller)
        rows = [each.row for each in found if category in ("", each.category)]
        return "\n".join([f"Procedures for the tools that you have: {len(rows)}", _COLUMNS, *rows])

    def _open(self, names: list[str], caller: Caller) -> str:
        suited = _suited(caller)
        pages = {_key(each.id): each.page for each in suited}
        examples = {_key(path): path for each in suited for path in each.examples}
        texts, missing = [], []
        for name in names:
            if (key := _key(name)) in pages:
                texts.append(pages[key])
            elif key in examples:
                texts.append(f"# {examples[key]}\n{(FOLDER / examples[key]).read_text('utf-8').strip()}")
            else:
                missing.append(excerpt(name))
        known = ", ".join(each.id for each in suited) or "none"
        problem = f"no procedure or example {', '.join(missing)} here; the procedures are: {known}"
        if not texts:
            raise ToolError(problem)
        return "\n\n".join([*([f"There is {problem}."] if missing else []), *dict.fromkeys(texts), _PRIVATE])


def _suited(caller: Caller) -> list[Procedure]:
    return sorted((each for each in procedures().values() if each.suits(caller)), key=lambda each: each.category)


def _key(name: str) -> str:
    """The same for an ID and for any path to its file."""
    return folded(name.lower().rpartition("/")[2].removesuffix(".md"))
