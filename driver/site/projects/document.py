"""A project's XML. What we do not know of it is kept as it is."""

import codecs
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import NamedTuple

from lxml import etree

from datapoints.refusal import Refused, excerpt
from driver.site.projects.markup import ATTRIBUTE, MARKUP, Spelling
from providers.messages import Json
from resolvers.errors import Unavailable
from resolvers.text import exact_text

Element = etree._Element

# Names an element for as long as its document is in memory, wherever edits move it. It is never saved.
KEY = "aigen-key"
MAX_BYTES = 4 * 2**20
MAX_DEPTH = 32
MAX_ELEMENTS = 20_000
MAX_ATTRIBUTES = 256
_WIDEST_CHARACTER = len("&#1114111;")

_DECLARED = re.compile(rb"""\s*<\?xml[^>]{1,100}?encoding\s*=\s*["']([\w.-]{1,40})["']""")
_DECLARATION = re.compile(r"\ufeff?\s*(<\?xml\s[^>]*\?>)?")


class Contents(NamedTuple):
    """Of a page, or whatever else lies in the project itself. The page is counted in."""

    by_key: dict[str, Element]
    ids: frozenset[str | None]
    nodes: int
    is_too_deep: bool


class Document:
    def __init__(self, data: bytes) -> None:
        """Raises Refused."""
        if len(data) > MAX_BYTES:
            raise Refused("limit", f"it is larger than {MAX_BYTES // 2**20} MB")
        text, self._encoding = _decoded(data)
        self.root = _parsed(text)
        if self.root.tag != "project":
            raise Refused("invalid", f"its root element is {excerpt(str(self.root.tag))}, and must be project")
        self._text, self._first_nodes = text, list(self.root.iter())
        self._spare_bytes = MAX_BYTES - len(data)
        self._most_nodes = MAX_ELEMENTS - text.count("<!") - text.count("<?")
        self._keys = count()
        self._contents: dict[str, Contents] = {}  # by the page's key
        self._page_texts: dict[str, str] = {}
        self.give_keys(self.root)

    def give_keys(self, element: Element) -> None:
        """New ones, to it and all that it holds."""
        for each in element.iter(etree.Element):
            each.set(KEY, str(next(self._keys)))

    def find(self, key: str) -> Element | None:
        return next((each for each in self.root.iter(etree.Element) if each.get(KEY) == key), None)

    def pages(self) -> list[Element]:
        return list(self.root.iterchildren("page"))

    def contents(self, page: Element) -> Contents:
        """Kept, so that an edit walks only the pages that it changes."""
        if (key := page.get(KEY, "")) not in self._contents:
            by_key = {each.get(KEY, ""): each for each in page.iter(etree.Element)}
            ids = frozenset(each.get("id") for each in by_key.values())
            is_too_deep = bool(page.xpath("." + "/*" * (MAX_DEPTH - 1)))
            self._contents[key] = Contents(by_key, ids, sum(1 for _ in page.iter()), is_too_deep)
        return self._contents[key]

    def forget(self, changed_pages: Iterable[str]) -> None:
        """Whoever changes the tree must call this, or those pages would be saved as they were."""
        for key in changed_pages:
            self._contents.pop(key, None)
            self._page_texts.pop(key, None)

    def grow(self, characters: int) -> None:
        """Notes the most that a change can have added."""
        self._spare_bytes -= characters * _WIDEST_CHARACTER

    def check_loads(self, *, always: bool) -> None:
        """Raises Refused. Trying takes as long as opening the project, so that is done only near a limit."""
        pages = list(map(self.contents, objects_in(self.root)))
        is_crowded = 1 + len(self.root) + sum(page.nodes - 1 for page in pages) > self._most_nodes
        if always or is_crowded or self._spare_bytes < 0 or any(page.is_too_deep for page in pages):
            self._spare_bytes = Document(self.serialized())._spare_bytes

    def serialized(self) -> bytes:
        try:
            return self._spelling.of(self.root, self._page_texts).encode(self._encoding, "xmlcharrefreplace")
        except RecursionError:
            raise _too_deep() from None

    @cached_property
    def _spelling(self) -> Spelling:
        """It is most of a document's memory, and most are only read. By now the tree may have been edited."""
        return Spelling(self._text, _marks(self._text), _parsed(self._text), self._first_nodes, KEY)


def objects_in(element: Element) -> Iterator[Element]:
    """Its children, without comments."""
    return element.iterchildren(etree.Element)


def attributes_of(element: Element) -> dict[str, str]:
    return {str(name): str(value) for name, value in element.attrib.items() if name != KEY}


def as_node(element: Element, is_known: Callable[[Element], bool] = lambda child: False) -> Json:
    """As the renderer takes it. Of a child that it has already, only the key is given."""
    children = [{"key": child.get(KEY)} if is_known(child) else as_node(child) for child in objects_in(element)]
    return {"key": element.get(KEY), "type": element.tag, "attributes": attributes_of(element), "children": children}


def _decoded(data: bytes) -> tuple[str, str]:
    """With its encoding, which is the one that it declares, as other programs that read it will take it."""
    declared = match[1].decode() if (match := _DECLARED.match(data)) else "UTF-8"
    try:
        # A file that was saved as UTF-8 since may still declare UTF-16.
        encoding = "UTF-8" if codecs.lookup(declared).name.startswith("utf") else declared
        return exact_text(data, encoding), encoding
    except Unavailable as reason:
        raise Refused("invalid", str(reason)) from None
    except (LookupError, UnicodeError):
        raise Refused("invalid", f"its encoding {excerpt(declared)} is not known; save it as UTF-8") from None


def _marks(text: str) -> Iterator[re.Match[str]]:
    """The tags and comments, from the root's start tag on. The limits are checked here, before anything is built."""
    depth = elements = 0
    has_begun = False
    for mark in MARKUP.finditer(text):
        tag = mark[0]
        is_start = not tag.startswith(("</", "<!", "<?"))
        if tag == "<!":
            raise Refused("invalid", "it has a DOCTYPE or declares entities, which a project may not; remove that")
        if (elements := elements + (not tag.startswith("</"))) > MAX_ELEMENTS:
            raise Refused("limit", f"it has more than {MAX_ELEMENTS} elements and comments")
        if is_start and depth == MAX_DEPTH:
            raise _too_deep()
        if is_start and tag.count("=") > MAX_ATTRIBUTES and len(ATTRIBUTE.findall(tag)) > MAX_ATTRIBUTES:
            raise Refused("limit", f"an element has more than {MAX_ATTRIBUTES} attributes")
        if (depth := depth + (is_start and not tag.endswith("/>")) - tag.startswith("</")) < 0:
            break  # the parser says where
        if (has_begun := has_begun or is_start) and not tag.startswith("<!["):
            yield mark


def _too_deep() -> Refused:
    return Refused("limit", f"its elements are nested more than {MAX_DEPTH} deep")


def _parsed(text: str) -> Element:
    root = next(marks := _marks(text), None)
    deque(marks, maxlen=0)  # for the limits
    if root:
        # In a default namespace, no element would have a name that we know. The spelling keeps it for the file.
        plain = ATTRIBUTE.sub(lambda found: _blank(found) if found[2] == "xmlns" else found[0], root[0])
        text = text[: root.start()] + plain + text[root.end() :]
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        return etree.fromstring(_DECLARATION.sub(_blank, text, count=1).encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise Refused("invalid", f"it is not valid XML: {error.msg[:300]}") from None


def _blank(found: re.Match[str]) -> str:
    """So that errors still name the right line."""
    return re.sub(r"[^\r\n]", " ", found[0])
