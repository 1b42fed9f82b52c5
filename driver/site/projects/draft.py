"""One project as it is being edited. Only the thread of `Drafts` touches it."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from datapoints.refusal import Refused
from driver.site.projects.changes import History, Step
from driver.site.projects.document import KEY, Document, Element, as_node, objects_in
from driver.site.projects.edits import Editing

T = TypeVar("T")

PERSON = "user"


class Draft:
    def __init__(self, name: str, data: bytes, revision: str, versions: Iterator[int], *, is_saved: bool) -> None:
        """`revision` is that of the saved project which it started from. Raises Refused."""
        self.name, self.revision, self.document = name, revision, Document(data)
        self.history = History(is_saved=is_saved)
        self.changed_on_disk = False
        self.last_edit: dict[str, str] | None = None
        self._versions = versions
        self.version = self._first_version = self._restructured = self._assisted = next(versions)
        self._page_versions: dict[str, int] = {}  # by key, of those that have been edited
        self.page: Element | None = None
        self.selection: list[Element] = []
        self._settle_focus()

    @property
    def is_dirty(self) -> bool:
        return not self.history.is_saved

    def by_key(self) -> dict[str, Element]:
        elements = {key_of(root := self.document.root): root}
        for page in objects_in(root):
            elements |= self.document.contents(page).by_key
        return elements

    def holds(self, element: Element) -> bool:
        return self.document.root in (element, *element.iterancestors())

    def check_version(self, version: int, *, counts_places: bool) -> None:
        """Keys last as long as the draft, and indexes until an object is added, removed or moved."""
        if not (self._restructured if counts_places else self._first_version) <= version <= self.version:
            raise Refused("busy", "the project has changed meanwhile, so this edit was not made; try it again")

    def check_seen(self, version: int, *, is_to_go: bool) -> None:
        """Nobody saves a model's edit that they have not been shown, or discards anyone's."""
        if not (self.version if is_to_go else self._assisted) <= version <= self.version:
            verb = "discarded" if is_to_go else "saved"
            raise Refused("invalid", f"the project has just been changed, so it was not {verb}; look at it again first")

    def edit(self, work: Callable[[Editing], T], by: str, merge: str = "") -> T:
        """Wholly, or not at all."""
        editing = Editing(self.document)
        try:
            result = work(editing)
            editing.finish()
        except BaseException:
            editing.step.swap()
            self.document.forget(editing.step.pages)
            raise
        if editing.step.changes:
            editing.step.merge = merge
            self.history.add(editing.step)
            self._changed(by, "", editing.step, is_restructured=editing.is_restructured)
        return result

    def undo(self, by: str) -> None:
        if self.history.done:
            self.document.grow((step := self.history.undo()).weight)
            self._changed(by, "undid: ", step, is_restructured=True)

    def redo(self, by: str) -> None:
        if self.history.undone:
            self.document.grow((step := self.history.redo()).weight)
            self._changed(by, "redid: ", step, is_restructured=True)

    def focus(self, page: Element | None, selection: Sequence[Element] = ()) -> None:
        if page in self.document.pages():
            self.page = page
        self.selection = list(dict.fromkeys(selection))
        self._settle_focus()

    def show_page(self, page_id: str) -> None:
        self.focus(next((page for page in self.document.pages() if page.get("id") == page_id), None))

    @property
    def page_id(self) -> str:
        return "" if self.page is None else self.page.get("id", "")

    def state(self, known_version: object) -> dict[str, object]:
        """With the project itself, unless the browser has that version, and without the pages that it has."""
        known = known_version if isinstance(known_version, int) else -1

        def is_known(page: Element) -> bool:
            return self._page_versions.get(key_of(page), self._first_version) <= known

        return {
            "name": self.name,
            "revision": self.revision,
            "version": self.version,
            "dirty": self.is_dirty,
            "changed_on_disk": self.changed_on_disk,
            "can_undo": bool(self.history.done),
            "can_redo": bool(self.history.undone),
            "last_edit": self.last_edit,
            "page": None if self.page is None else key_of(self.page),
            "selection": list(map(key_of, self.selection)),
            **({} if self.version == known_version else {"project": as_node(self.document.root, is_known)}),
        }

    def _changed(self, by: str, lead: str, step: Step, *, is_restructured: bool) -> None:
        self.version, self.last_edit = next(self._versions), {"by": by, "summary": lead + step.summary}
        self.document.forget(step.pages)
        self._page_versions |= dict.fromkeys(step.pages, self.version)
        if is_restructured:
            self._restructured = self.version
        if by != PERSON:
            self._assisted = self.version
        self._settle_focus()

    def _settle_focus(self) -> None:
        if self.page is None or not self.holds(self.page):
            self.page = next(iter(self.document.pages()), None)
        self.selection = [element for element in self.selection if self.page in set(element.iterancestors())]


def key_of(element: Element) -> str:
    return element.get(KEY, "")
