"""How the tools name pages and objects: home/container[1]/button[2], or an id."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from lxml import etree

from datapoints.refusal import excerpt
from driver.site.projects.document import Document, Element, objects_in
from driver.tools.tool import ToolError

ROOT = "project"
_STEP = re.compile(r"(.+)\[(\d{1,9})\]")
_PLAIN_ID = re.compile(r"[\w.-]{1,100}")


class Paths:
    """Of a project as it is now: make another after an edit."""

    def __init__(self, document: Document) -> None:
        self._document, self._root = document, document.root
        self._steps: dict[Element, str] = {}

    def of(self, element: Element) -> str:
        if (parent := element.getparent()) is None:
            return ROOT
        if element not in self._steps:
            self._name_children(parent)
        return self._steps[element] if parent is self._root else f"{self.of(parent)}/{self._steps[element]}"

    def listed(self, elements: Iterable[Element], most: int = 10) -> str:
        paths = list(map(self.of, islice(elements, most + 1)))
        return ", ".join(paths[:most]) + " and more" * (len(paths) > most)

    def page(self, name: str) -> Element:
        if (page := self._page(name.strip("/ "))) is None:
            pages = self.listed(self._root.iterchildren("page"), 30) or "none"
            raise ToolError(f"the project has no page {excerpt(name)}. Its pages: {pages}")
        return page

    def find(self, name: str, page: Element | None = None) -> Element:
        """A page, an object or the project. With `page`, the name may leave out the page."""
        name = name.strip("/ ")
        if name == ROOT:
            return self._root
        first, *steps = name.split("/")
        start = self._page(first, by_title=bool(steps))
        if start is not None:
            found = self._followed([start], steps)
        else:
            within = self._root if page is None else page
            found = self._with_id(within, name) or self._followed([within], [first, *steps])
            found = found or self._followed(self._with_id(within, first), steps)
        if len(found) > 1:
            raise ToolError(f"{excerpt(name)} could be {self.listed(found)}. Give one of these paths")
        if not found:
            raise ToolError(f"there is no page or object {excerpt(name)}. hsyco_project_get_page lists the paths")
        return found[0]

    def _page(self, name: str, *, by_title: bool = True) -> Element | None:
        pages = list(self._root.iterchildren("page"))
        named = [page for page in pages if name in (page.get("id"), self.of(page))]
        if not named and by_title:
            named = [page for page in pages if name.casefold() == page.get("title", "").casefold()]
        return named[0] if named else None

    def _with_id(self, within: Element, name: str) -> list[Element]:
        """Objects only, so that #garden is the button when a page has that ID too."""
        names, among = {name, name.removeprefix("#")}, within.iterdescendants(etree.Element)
        if within is self._root:
            pages = (page for page in objects_in(within) if names & self._document.contents(page).ids)
            among = (each for page in pages for each in page.iter(etree.Element))
        return [each for each in among if each.get("id") in names and each.tag != "page"]

    def _followed(self, found: list[Element], steps: list[str]) -> list[Element]:
        for step in steps:
            found = [child for parent in found for child in self._children(parent, step)]
        return found

    def _children(self, parent: Element, step: str) -> list[Element]:
        if not (numbered := _STEP.fullmatch(step)):
            return self._with_id(parent, step) or [child for child in objects_in(parent) if type_of(child) == step]
        number = int(numbered[2])
        return [child for child in objects_in(parent) if type_of(child) == numbered[1]][number - 1 : number]

    def _name_children(self, parent: Element) -> None:
        numbers: Counter[str] = Counter()
        ids = Counter(page.get("id") for page in parent.iterchildren("page"))
        for child in objects_in(parent):
            kind, own_id = type_of(child), child.get("id", "")
            numbers[kind] += 1
            is_page = parent is self._root and kind == "page"
            goes_by_id = is_page and ids[own_id] == 1 and own_id != ROOT and _PLAIN_ID.fullmatch(own_id)
            self._steps[child] = own_id if goes_by_id else f"{kind}[{numbers[kind]}]"


def type_of(element: Element) -> str:
    """Without any namespace, whose address has slashes."""
    return element.tag.rpartition("}")[2]


def page_of(element: Element) -> Element | None:
    """A page is its own."""
    *_, page, _root = None, element, *element.iterancestors()
    return page if page is not None and page.tag == "page" else None
