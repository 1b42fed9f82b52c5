"""A project's XML. What we do not know of it is kept as it is."""

import copy
from collections.abc import Iterator
from itertools import count

from lxml import etree

from datapoints.refusal import Refused
from providers.messages import Json

Element = etree._Element

# Names an element for as long as its document is in memory, wherever edits move it. It is never saved.
KEY = "aigen-key"
MAX_BYTES = 4 * 2**20


class Document:
    def __init__(self, data: bytes) -> None:
        """Raises Refused."""
        try:
            self.root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
        except etree.XMLSyntaxError as error:
            raise Refused("invalid", f"it is not valid XML: {error}") from None
        self._keys = count()
        self.give_keys(self.root)

    def give_keys(self, element: Element) -> None:
        """New ones, to it and all that it holds."""
        for each in element.iter(etree.Element):
            each.set(KEY, str(next(self._keys)))

    def find(self, key: str) -> Element | None:
        return next((each for each in self.root.iter(etree.Element) if each.get(KEY) == key), None)

    def pages(self) -> list[Element]:
        return list(self.root.iterchildren("page"))

    def serialized(self) -> bytes:
        tree = copy.deepcopy(self.root.getroottree())
        etree.strip_attributes(tree, KEY)
        return etree.tostring(tree, encoding="utf-8")


def objects_in(element: Element) -> Iterator[Element]:
    """Its children, without comments."""
    return element.iterchildren(etree.Element)


def attributes_of(element: Element) -> dict[str, str]:
    return {str(name): str(value) for name, value in element.attrib.items() if name != KEY}


def as_node(element: Element) -> Json:
    """As the renderer takes it."""
    children = list(map(as_node, objects_in(element)))
    return {"key": element.get(KEY), "type": element.tag, "attributes": attributes_of(element), "children": children}
