"""The smallest changes to a draft's XML, and their history. Each swaps what it holds for what is there, so that
making it again takes it back, and none holds more of the project than it touches."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from lxml import etree

from driver.site.projects.document import KEY, Element, attributes_of

MOST_STEPS = 200
MOST_HELD = 16 * 2**20
_OVERHEAD = 200


@dataclass(slots=True)
class Attributes:
    element: Element
    values: dict[str, str]  # all of them, since their order is part of the file

    def swap(self) -> None:
        """It leaves the key and what it can of the rest in place, since pages look the element up meanwhile."""
        old = attributes_of(self.element)
        pairs = enumerate(zip(old, self.values, strict=False))
        in_order = next((place for place, (was, name) in pairs if was != name), len(self.values))
        for name in list(old)[in_order:]:
            del self.element.attrib[name]
        self.element.attrib.update(list(self.values.items()))
        self.values = old

    def weight(self) -> int:
        return sum(len(name) + len(value) for name, value in [*self.values.items(), *self.element.items()])


@dataclass(slots=True)
class Gap:
    """The text in or after an element, which is mostly indentation."""

    element: Element
    side: Literal["text", "tail"]
    text: str | None

    def swap(self) -> None:
        old = getattr(self.element, self.side)
        setattr(self.element, self.side, self.text)
        self.text = old

    def weight(self) -> int:
        return len(self.text or "") + len(getattr(self.element, self.side) or "")


@dataclass(slots=True)
class Place:
    element: Element
    parent: Element | None
    previous: Element | None = None

    def swap(self) -> None:
        parent, previous = self.element.getparent(), self.element.getprevious()
        if parent is not None:
            parent.remove(self.element)
        if self.previous is not None:
            self.previous.addnext(self.element)
        elif self.parent is not None:
            self.parent.insert(0, self.element)
        self.parent, self.previous = parent, previous

    def weight(self) -> int:
        return len(etree.tostring(self.element))


Change = Attributes | Gap | Place


@dataclass(eq=False, slots=True)
class Step:
    summary: str = ""
    merge: str = ""
    changes: list[Change] = field(default_factory=list)
    weight: int = 0
    pages: set[str] = field(default_factory=set)  # the keys of those that it touches

    def make(self, change: Change) -> None:
        before = _page_of(change.element)
        change.swap()
        self.pages |= {before, _page_of(change.element)}
        self.changes.append(change)
        self.weight += _OVERHEAD + change.weight()

    def swap(self) -> None:
        """Undoes it, or redoes it."""
        self.changes.reverse()
        for change in self.changes:
            change.swap()


def _page_of(element: Element) -> str:
    """The key of whichever child of the project holds it."""
    return [element, element, *element.iterancestors()][-2].get(KEY) or ""


class History:
    def __init__(self, *, is_saved: bool) -> None:
        self.done: deque[Step] = deque()
        self.undone: list[Step] = []
        self._start = Step()  # the newest that can no longer be undone
        self._saved = self._start if is_saved else None

    @property
    def is_saved(self) -> bool:
        return self._last is self._saved

    def mark_saved(self) -> None:
        self._saved = self._last

    def add(self, step: Step) -> None:
        last = self._last
        can_merge = not self.undone and not self.is_saved and last.weight + step.weight <= MOST_HELD
        if step.merge and step.merge == last.merge and can_merge:
            last.changes += step.changes
            last.weight += step.weight
            last.pages |= step.pages
        else:
            self.done.append(step)
        self.undone.clear()
        held = sum(each.weight for each in self.done)
        while len(self.done) > MOST_STEPS or (held > MOST_HELD and len(self.done) > 1):
            self._start = self.done.popleft()
            self._start.changes.clear()
            held -= self._start.weight

    def undo(self) -> Step:
        self.undone.append(step := self.done.pop())
        step.swap()
        return step

    def redo(self) -> Step:
        self.done.append(step := self.undone.pop())
        step.swap()
        return step

    @property
    def _last(self) -> Step:
        return self.done[-1] if self.done else self._start
