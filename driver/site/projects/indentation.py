"""Puts elements in and takes them out as a person would, in the file's own style of indentation."""

from itertools import islice

from driver.site.projects.changes import Gap, Place, Step
from driver.site.projects.document import Element, objects_in


def take_out(step: Step, element: Element) -> None:
    parent = element.getparent()
    assert parent is not None
    gap, tail = _gap(parent, element.getprevious()), element.tail or ""
    step.make(Place(element, None))
    if not _is_blank(gap.text):
        gap.text = f"{gap.text}{tail}"
    elif _is_blank(tail) and not len(parent):
        gap.text = None
    else:
        gap.text = tail or None
    step.make(gap)


def put_in(step: Step, element: Element, parent: Element, index: int | None, old_indent: str = "") -> None:
    """`index` counts objects, not comments. What the element holds moves from `old_indent` to its new one."""
    siblings = list(islice(objects_in(parent), min(index or 0, len(parent)) + 1))
    if index is None or index >= len(siblings):
        previous = parent[-1] if len(parent) else None
    else:
        previous = siblings[index - 1] if index else None
    indent = indent_of(siblings[0]) if siblings else _first_indent(parent)
    gap, tail = _gap(parent, previous), ""
    if _is_blank(gap.text):
        tail = (gap.text or "") if len(parent) else indent and indent_of(parent)
        gap.text = indent or None
        step.make(gap)
    step.make(Gap(element, "tail", tail or None))
    step.make(Place(element, parent, previous))
    if old_indent and indent and indent != old_indent:
        for inner in element.iter():
            for each in (_gap(inner, previous) for previous in (None, *inner) if len(inner)):
                if each.text and _is_blank(each.text):
                    step.make(Gap(each.element, each.side, each.text.replace(old_indent, indent)))


def indent_of(element: Element) -> str:
    """With its line break. It is empty for an element that shares a line."""
    if (parent := element.getparent()) is None:
        return "\n"
    _, line_break, indent = (_gap(parent, element.getprevious()).text or "").rpartition("\n")
    return line_break + indent if line_break and _is_blank(indent) else ""


def _first_indent(parent: Element) -> str:
    page = next(objects_in(parent.getroottree().getroot()), None)
    level = "\t" if page is None else indent_of(page).removeprefix("\n")
    return (own := indent_of(parent)) and own + level


def _gap(parent: Element, previous: Element | None) -> Gap:
    return Gap(parent, "text", parent.text) if previous is None else Gap(previous, "tail", previous.tail)


def _is_blank(text: str | None) -> bool:
    return not (text or "").strip(" \t\r\n")
