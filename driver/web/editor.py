"""The Project Editor's routes and feed."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from datapoints.refusal import Refused
from driver.site.projects.document import Element
from driver.site.projects.draft import PERSON, Draft, key_of
from driver.site.projects.drafts import Drafts
from driver.site.projects.edits import Editing
from driver.site.projects.store import Projects
from driver.site.visitors import Person
from driver.tasks import wait_at_most
from driver.web.api import Call, Given, feed, route

DISK_GAP = 2
MOST_EDITS = 2_000

Index = Annotated[int | None, Field(ge=0)]


class Named(Given):
    name: str


class New(Named):
    title: str = Field("", max_length=200, pattern=r"^[^\x00-\x1f\ufffe\uffff]*$")
    width: int = Field(1024, ge=1, le=10_000)
    height: int = Field(640, ge=1, le=10_000)


class Set(Given):
    op: Literal["set"]
    key: str
    attributes: dict[str, str | None]


class Add(Given):
    op: Literal["add"]
    parent: str
    type: str
    attributes: dict[str, str | None] = Field(default_factory=dict)
    index: Index = None


class Remove(Given):
    op: Literal["remove"]
    key: str


class Move(Given):
    op: Literal["move"]
    key: str
    parent: str
    index: Index = None


class Copy(Given):
    op: Literal["copy"]
    key: str
    parent: str | None = None


class Edits(Given):
    version: int
    edits: list[Annotated[Set | Add | Remove | Move | Copy, Field(discriminator="op")]] = Field(max_length=MOST_EDITS)
    merge: str | None = Field(None, max_length=10_000)

    def make(self, draft: Draft) -> dict[str, object]:
        counts_places = any(isinstance(edit, Add | Move) and edit.index is not None for edit in self.edits)
        draft.check_version(self.version, counts_places=counts_places)
        elements = draft.by_key()

        def find(key: str) -> Element:
            if (element := elements.get(key)) is None or not draft.holds(element):
                raise Refused("unknown", "that object is no longer in the project")
            return element

        def work(editing: Editing) -> list[Element]:
            for edit in self.edits:
                match edit:
                    case Set():
                        editing.set(find(edit.key), edit.attributes)
                    case Add():
                        editing.add(find(edit.parent), edit.type, edit.attributes, edit.index)
                    case Remove():
                        editing.remove(find(edit.key))
                    case Move():
                        editing.move(find(edit.key), find(edit.parent), edit.index)
                    case Copy():
                        editing.copy(find(edit.key), None if edit.parent is None else find(edit.parent))
            return editing.added

        added = draft.edit(work, PERSON, self.merge or "")
        return {"version": draft.version, "keys": list(map(key_of, added))}


class Focus(Given):
    page: str | None = None
    selection: list[str] = Field(default_factory=list)

    def make(self, draft: Draft) -> None:
        elements = draft.by_key()
        draft.focus(elements.get(self.page or ""), [elements[key] for key in self.selection if key in elements])


class Seen(Given):
    version: int


class Saving(Seen):
    overwrite: bool = False


class EditorApi:
    def __init__(self, projects: Projects, drafts: Drafts) -> None:
        self._projects, self._drafts = projects, drafts

    @feed
    async def editor(self, who: Person) -> AsyncIterator[object]:
        """The disk is looked at only while somebody watches, and before a save or a tool's call."""
        sent, version, is_quiet = None, None, True
        while True:
            if is_quiet:
                await self._drafts.look_at_disk()
            changed = self._drafts.changed.next()
            names, state = (
                await self._projects.names(),
                await self._drafts.peek(partial(Draft.state, known_version=version)),
            )
            brief = names, state and {name: value for name, value in state.items() if name != "project"}
            if brief != sent:
                sent, version = brief, state and state["version"]
                yield {"projects": names, "open": state}
            await wait_at_most(DISK_GAP, changed.wait())
            is_quiet = not changed.is_set()

    @route("POST", "/editor/open")
    async def open(self, call: Call, given: Named) -> None:
        await self._drafts.use(lambda _: None, given.name)

    @route("POST", "/editor/create")
    async def create(self, call: Call, given: New) -> None:
        await self._drafts.create(given.name, given.title, given.width, given.height)

    @route("POST", "/editor/close")
    async def close(self, call: Call) -> None:
        await self._drafts.close()

    @route("POST", "/editor/edits")
    async def edits(self, call: Call, given: Edits) -> object:
        return await self._drafts.use(given.make)

    @route("POST", "/editor/focus")
    async def focus(self, call: Call, given: Focus) -> None:
        await self._drafts.use(given.make)

    @route("POST", "/editor/undo")
    async def undo(self, call: Call) -> None:
        await self._drafts.use(lambda draft: draft.undo(PERSON))

    @route("POST", "/editor/redo")
    async def redo(self, call: Call) -> None:
        await self._drafts.use(lambda draft: draft.redo(PERSON))

    @route("POST", "/editor/discard")
    async def discard(self, call: Call, given: Seen) -> None:
        await self._drafts.discard(given.version)

    @route("POST", "/editor/save")
    async def save(self, call: Call, given: Saving) -> None:
        await self._drafts.save(given.version, overwrite=given.overwrite)
