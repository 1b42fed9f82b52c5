"""Which of a project's elements a page draws."""

from collections.abc import Iterator

from driver.site.projects.document import Element, objects_in
from driver.site.projects.objects import FRAMES, objects


def drawn_in(element: Element) -> Iterator[Element]:
    """A project's pages and their objects at any depth, but nothing that is inside a placeholder."""
    for child in objects_in(element):
        if is_drawn_in(element, child):
            yield child
            yield from drawn_in(child)


def is_drawn_in(parent: Element, child: Element) -> bool:
    if (grandparent := parent.getparent()) is None:
        return child.tag == "page"
    if parent.tag in FRAMES:
        return parent.tag == "page" and grandparent.getparent() is None
    return (kind := objects().types.get(str(parent.tag))) is not None and kind.holds
