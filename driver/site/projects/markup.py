"""A project's file as it was written, so that a save changes only what was edited."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from xml.sax.saxutils import escape

from lxml import etree

Element = etree._Element

# Each ends at the next < or the end of the file, so that no text is read twice.
MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|<!|<(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>""",
    re.DOTALL,
)
ATTRIBUTE = re.compile(r"""(?<!\s)(\s++([^\s=]++)\s*+=\s*+)("[^"]*+"|'[^']*+')""")
_IN_QUOTES = {"\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_QUOTES = {'"': "&quot;", "'": "&apos;"}
_XML = "http://www.w3.org/XML/1998/namespace"


@dataclass(slots=True)
class _Written:
    start: str = ""  # the start tag, or all of a comment
    end: str = ""
    name: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    gaps: dict[str, tuple[str | None, str]] = field(default_factory=dict)  # its text and tail: as read, and as written


class Spelling:
    def __init__(
        self, text: str, marks: Iterator[re.Match[str]], root: Element, twins: list[Element], unsaved: str
    ) -> None:
        """`marks` are the tags and comments from the root's start tag on, and `root` is as the text has it.

        `twins` are the same nodes, in order, of the tree that will be written. The attribute `unsaved` is left out.
        """
        self._unsaved, self._newline = unsaved, found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        self._written: dict[Element, _Written] = {}
        nodes, around, position = root.iter(), list[Element](), (first := next(marks)).start()
        self._before, last, side = text[:position], root, ""
        for mark in chain([first], marks):
            if side:
                self._written[last].gaps[side] = getattr(last, side), text[position : mark.start()]
            position, side = mark.end(), "tail"
            if mark[0].startswith("</"):
                self._written[last := around.pop()].end = mark[0]
            else:
                written = self._written[last := next(nodes)] = _Written(mark[0])
                if isinstance(last.tag, str):
                    written.name, written.attributes = _name(last), self._attributes(last)
                    if not mark[0].endswith("/>"):
                        around.append(last)
                        side = "text"
            if not around:
                break
        self._after = text[position:]
        self._written = dict(zip(twins, self._written.values(), strict=True))

    def of(self, root: Element, pages: dict[str, str]) -> str:
        """`pages` has the text of the root's unchanged children, by their `unsaved` attribute. It gains the others."""

        def page_parts(page: Element) -> Iterable[str]:
            if (key := page.get(self._unsaved)) is None:
                return self._parts(page)
            if key not in pages:
                pages[key] = "".join(self._parts(page))
            return [pages[key]]

        return "".join([self._before, *self._parts(root, page_parts), self._after])

    def _parts(self, node: Element, child_parts: Callable[[Element], Iterable[str]] | None = None) -> Iterator[str]:
        written = self._written.get(node) or _Written()
        if not isinstance(node.tag, str):
            yield written.start or etree.tostring(node, encoding=str, with_tail=False).replace("\n", self._newline)
            return
        name, attributes = _name(node), self._attributes(node)
        if name != written.name:
            written = _Written(f"<{name}/>", gaps=written.gaps)
        start = written.start if attributes == written.attributes else _amended(written, attributes)
        if not (written.end or node.text or len(node)):
            yield start
            return
        yield start if written.end else start.removesuffix("/>").rstrip() + ">"
        yield self._gap(node, "text")
        for child in node:
            yield from (child_parts or self._parts)(child)
            yield self._gap(child, "tail")
        yield written.end or f"</{name}>"

    def _gap(self, node: Element, side: str) -> str:
        text = getattr(node, side)
        was, written = self._written[node].gaps.get(side, (None, "")) if node in self._written else (None, "")
        return written if text == was else escape(text or "", {"\r": "&#13;"}).replace("\n", self._newline)

    def _attributes(self, element: Element) -> dict[str, str]:
        """By their written names, with the namespaces that it has to declare."""
        own, parent = element.nsmap, element.getparent()
        inherited = parent.nsmap if own and parent is not None else {}
        found = {f"xmlns:{prefix}" if prefix else "xmlns": uri for prefix, uri in own.items() - inherited.items()}
        prefixes = {uri: prefix for prefix, uri in own.items() if prefix} | {_XML: "xml"}
        for name, value in element.items():
            uri, _, local = str(name).removeprefix("{").rpartition("}")
            found[f"{prefixes[uri]}:{local}" if uri else local] = str(value)
        found.pop(self._unsaved, None)
        return found


def _name(element: Element) -> str:
    local = str(element.tag).rpartition("}")[2]
    return f"{element.prefix}:{local}" if element.prefix else local


def _amended(written: _Written, attributes: dict[str, str]) -> str:
    """The start tag, in which the attributes that are as they were keep their place, quotes and escapes."""
    new = dict(attributes)

    def amend(match: re.Match[str]) -> str:
        lead, name, quoted = match.groups()
        if (value := new.pop(name, None)) == written.attributes.get(name):
            return match[0]
        return "" if value is None else lead + _quoted(value, quoted[0])

    tag = ATTRIBUTE.sub(amend, written.start)
    head = tag.removesuffix(">").removesuffix("/").rstrip()
    return head + "".join(f" {name}={_quoted(value)}" for name, value in new.items()) + tag[len(head) :]


def _quoted(value: str, quote: str = '"') -> str:
    return quote + escape(value, _IN_QUOTES | {quote: _QUOTES[quote]}) + quote
