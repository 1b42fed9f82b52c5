"""The edits that can be made to a project. Each checks itself first, and raises Refused."""

import copy
import re
from collections import Counter
from collections.abc import Mapping
from itertools import count

from lxml import etree

from datapoints.refusal import Refused, excerpt
from driver.site.projects.changes import MOST_HELD, Attributes, Step
from driver.site.projects.document import KEY, Document, Element, attributes_of
from driver.site.projects.indentation import indent_of, put_in, take_out

_NAME = re.compile(r"(?!(?i:xml))[A-Za-z_][A-Za-z0-9_.-]{0,99}")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
MOST_ATTRIBUTES = 200


class Editing:
    """One undo step in the making."""

    def __init__(self, document: Document) -> None:
        self.document, self.step = document, Step()
        self.added: list[Element] = []
        self.is_restructured = False
        self._page_ids = self._count_page_ids()
        self._deeds: Counter[tuple[str, str]] = Counter()

    def set(self, element: Element, attributes: Mapping[str, str | None]) -> None:
        old = attributes_of(element)
        new = _merged(old, attributes)
        if new != old:
            self.step.make(Attributes(element, new))
            self._did("changed", element)

    def add(self, parent: Element, kind: str, attributes: Mapping[str, str | None], index: int | None) -> Element:
        _check_name(kind, "an object type")
        element = parent.makeelement(kind, _merged({}, attributes))
        return self._bring(element, parent, index, "")

    def copy(self, original: Element, parent: Element | None = None) -> Element:
        """Beside the original, unless it goes to another parent."""
        home = self._parent_of(original)
        element = copy.deepcopy(original)
        if home is self.document.root and element.tag == "page":
            taken, stem = self._count_page_ids(), re.sub(r"-\d+$", "", element.get("id", "page"))
            element.set("id", next(name for number in count(2) if (name := f"{stem}-{number}") not in taken))
        if parent is not None and parent is not home:
            return self._bring(element, parent, None, indent_of(original))
        index = sum(1 for _ in original.itersiblings(etree.Element, preceding=True)) + 1
        return self._bring(element, home, index, indent_of(original))

    def remove(self, element: Element) -> None:
        self._parent_of(element)
        take_out(self.step, element)
        self._did("removed", element)

    def move(self, element: Element, parent: Element, index: int | None) -> None:
        """`index` is the one that it has afterwards."""
        self._parent_of(element)
        if parent is element or element in parent.iterancestors():
            raise Refused("invalid", "an object cannot be moved into itself")
        self._check_home(element, parent)
        indent = indent_of(element)
        take_out(self.step, element)
        put_in(self.step, element, parent, index, indent)
        self._did("moved", element)

    def finish(self) -> None:
        """Checks the whole, so that two pages can swap their IDs. Faults that the file had before are let be."""
        for page_id, number in self._count_page_ids().items():
            if not page_id and number > self._page_ids[page_id]:
                raise Refused("invalid", "a page needs an id")
            if number > max(1, self._page_ids[page_id]):
                raise Refused("invalid", f"there is already a page with the id {excerpt(page_id)}")
        self.document.grow(self.step.weight)
        try:
            # An element that changes its place declares its namespaces anew, and those count as attributes.
            self.document.check_loads(always=any(change.element.nsmap for change in self.step.changes))
        except Refused as refusal:
            raise Refused(refusal.code, f"the project would no longer load: {refusal}") from None
        deeds = [f"{verb} {number} {kind}{'s' * (number > 1)}" for (verb, kind), number in self._deeds.items()]
        self.step.summary = ", ".join(deeds[:3]) + " and more" * (len(deeds) > 3)

    def _bring(self, element: Element, parent: Element, index: int | None, old_indent: str) -> Element:
        self._check_home(element, parent)
        self.document.give_keys(element)
        put_in(self.step, element, parent, index, old_indent)
        self.added.append(element)
        self._did("added", element)
        return element

    def _did(self, verb: str, element: Element) -> None:
        self.document.forget(self.step.pages)
        # Copies of copies double in size, long before `finish` could refuse them.
        if self.step.weight > MOST_HELD:
            raise Refused("limit", "these edits are too large to make at once")
        self.is_restructured |= verb != "changed"
        self._deeds[verb, element.tag if element.tag in ("page", "project") else "object"] += 1

    def _check_home(self, element: Element, parent: Element) -> None:
        if element.tag == "project":
            raise Refused("invalid", "a project cannot hold another")
        if element.tag == "page" and parent is not self.document.root:
            raise Refused("invalid", "a page belongs to the project itself, not in a page or an object")
        if element.tag != "page" and parent is self.document.root:
            raise Refused("invalid", "an object belongs in a page or a container, not in the project itself")

    def _parent_of(self, element: Element) -> Element:
        if (parent := element.getparent()) is None:
            raise Refused("invalid", "the project itself cannot be removed, moved or copied")
        return parent

    def _count_page_ids(self) -> Counter[str]:
        return Counter(page.get("id", "") for page in self.document.pages())


def _merged(old: dict[str, str], given: Mapping[str, str | None]) -> dict[str, str]:
    for name, value in given.items():
        if name not in old:
            _check_name(name, "an attribute's name")
        if found := _NOT_XML.search(value or ""):
            raise Refused("invalid", f"{excerpt(name)} holds the character U+{ord(found[0]):04X}, which XML cannot")
    new = {name: value for name, value in {**old, **given}.items() if value is not None}
    if len(new) > max(len(old), MOST_ATTRIBUTES):
        raise Refused("limit", f"an object can have {MOST_ATTRIBUTES} attributes")
    return new


def _check_name(name: str, what: str) -> None:
    if name == KEY or not _NAME.fullmatch(name):
        raise Refused(
            "invalid", f"{excerpt(name)} cannot be {what}: start with a letter, then use letters, digits, _ or -"
        )
