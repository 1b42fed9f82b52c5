"""The tool that edits a project's draft."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from datapoints.refusal import Refused, excerpt
from driver.config.secrets import MASK
from driver.site.projects.document import Element, attributes_of
from driver.site.projects.draft import Draft
from driver.site.projects.edits import Editing
from driver.site.projects.objects import objects
from driver.tools.leniency import as_list
from driver.tools.policy import Caller
from driver.tools.project.desk import Desk, OnPage
from driver.tools.project.paths import Paths, page_of
from driver.tools.project.review import doubts
from driver.tools.project.wording import Wording
from driver.tools.tool import Arguments, ToolError, tool
from providers.json_text import read_json

MOST_EDITS = 200
_MOST_LINES = 25
_DONE = {"add": "added", "set": "changed", "remove": "removed", "move": "moved to", "copy": "copied to"}
_TAKES = {
    "add": {"type", "parent", "attributes", "index"},
    "set": {"object", "attributes", "unset"},
    "remove": {"object"},
    "move": {"object", "parent", "attributes", "unset", "index"},
    "copy": {"object", "parent", "attributes", "unset", "index"},
}


class Edit(Arguments):
    op: Literal["add", "set", "remove", "move", "copy"]
    object: str = Field("", description="Not for add: a path such as home/button[2], an id, a page's id, or project")
    type: str = Field("", description="For add: page, or an object type such as button")
    parent: str = Field("", description="For add, move and copy: the page or container that it goes into")
    attributes: list[str] = Field([], description='Each is name=value, such as ["pos=x20y40", "label=All off"]')
    unset: list[str] = Field([], description="Attributes to remove")
    index: int | None = Field(None, ge=0, description="Its place in the parent: 0 is at the back. Default: the front")

    @field_validator("attributes", mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        """Whatever the schema says, models also write an object."""
        if not isinstance(given, dict):
            return [given] if isinstance(given, str) else given
        texts = {n: v if isinstance(v, str) else json.dumps(v) for n, v in given.items() if v is not None}
        return [f"{name}={json.dumps(text)}" for name, text in texts.items()]

    def values(self) -> dict[str, str]:
        values = {}
        for pair in self.attributes:
            name, equals, value = pair.partition("=")
            if not equals:
                raise ToolError(f"write the attribute {excerpt(pair)} as name=value")
            if value.startswith('"'):  # as the reading tools show it
                with suppress(ValueError):
                    value = read_json(value)
            values[name.strip()] = value
        return values


class ApplyEdits(OnPage):
    edits: Annotated[list[Edit], BeforeValidator(as_list)] = Field(min_length=1, max_length=MOST_EDITS)


class EditingTools:
    def __init__(self, desk: Desk, words: Wording) -> None:
        self._desk, self._words = desk, words

    @tool
    async def project_apply_edits(self, arguments: ApplyEdits, caller: Caller) -> str:
        """Adds, changes, removes, moves or copies a project's pages and objects: all the edits or none. They stay
        unsaved, for the user to review. Paths are as they were before the call. hsyco_object_reference lists a
        type's attributes."""
        by = "mcp" if caller.surface == "mcp" else "assistant"
        visit = await self._desk.visit(arguments.project, lambda draft: _Batch(draft, arguments, self._words).apply(by))
        try:
            return visit.result + await visit.show()
        except Refused as refusal:
            return f"{visit.result}\nThat stands, so do not repeat it, but {refusal}."


class _Batch:
    def __init__(self, draft: Draft, arguments: ApplyEdits, words: Wording) -> None:
        self._draft, self._edits, self._words, self._root = draft, arguments.edits, words, draft.document.root
        paths = Paths(draft.document)
        self._page = paths.page(arguments.page) if arguments.page else None
        # Found beforehand, since removing button[1] renumbers button[2].
        self._found: dict[str, Element] = {}
        for name in {name for edit in self._edits for name in (edit.object, edit.parent) if name}:
            with suppress(ToolError):
                self._found[name] = paths.find(name, self._page)
        self._old_paths = {element: paths.of(element) for element in self._found.values()}

    def apply(self, by: str) -> str:
        draft, version = self._draft, self._draft.version
        try:
            touched = draft.edit(lambda editing: [self._numbered(editing, n) for n in range(len(self._edits))], by)
        except (ToolError, Refused) as fault:
            raise ToolError(f"no edit was applied: {fault}") from None
        if draft.version == version:
            return f"Nothing changed: it was so already. {self._words.standing(draft)}"
        paths, lines, warnings = Paths(draft.document), [], []
        for edit, element in zip(self._edits, touched, strict=True):
            if not draft.holds(element):
                lines += [f"removed {self._old_paths.get(element, edit.object)}"] * (edit.op == "remove")
                continue
            lines.append(f"{_DONE[edit.op]} {paths.of(element)}")
            found = doubts(element, edit.values(), is_placed=edit.op != "set")
            warnings += [f"Warning: {paths.of(element)}: {doubt}" for doubt in found]
        if shown := [each for each in touched if draft.holds(each) and page_of(each) is not None]:
            draft.focus(page_of(shown[-1]), shown)
        heading = "Applied as one undo step, and not saved: the user saves or discards it in the Project Editor."
        return "\n".join([heading, *_first(list(dict.fromkeys(warnings))), *_first(lines)])

    def _numbered(self, editing: Editing, number: int) -> Element:
        try:
            return self._make(editing, self._edits[number])
        except (ToolError, Refused) as fault:
            raise ToolError(f"edit {number + 1}: {fault}") from None

    def _make(self, editing: Editing, edit: Edit) -> Element:
        _check(edit)
        if edit.op == "add":
            values = self._without_masks({}, edit.values())
            home = self._root if edit.type == "page" else self._draft.page if self._page is None else self._page
            return editing.add(self._parent(edit, home), edit.type, values, edit.index)
        element = self._find(edit.object)
        if edit.op == "remove":
            editing.remove(element)
            return element
        if edit.op == "copy":
            element = editing.copy(element, self._parent(edit, element.getparent()) if edit.parent else None)
        if edit.op != "set" and (edit.index is not None or (edit.op == "move" and edit.parent)):
            editing.move(element, self._parent(edit, element.getparent()), edit.index)
        values = self._without_masks(attributes_of(element), edit.values())
        editing.set(element, {**dict.fromkeys(edit.unset), **values})
        return element

    def _without_masks(self, present: dict[str, str], values: dict[str, str]) -> dict[str, str]:
        """A value that comes back as it was shown stays as it is."""
        kept = dict(values)
        for name, value in values.items():
            if MASK not in value:
                continue
            old, filled = present.get(name, ""), value.replace(MASK, "zz")
            if value == (shown := self._words.masked(name, old)):
                kept[name] = old
            elif shown != old:
                raise ToolError(f"{name} holds a secret, shown as {MASK}, which this would lose. The user must edit it")
            elif self._words.masked(name, filled) != filled:
                raise ToolError(f"{MASK} stands for a hidden secret. Copy the object that has it, or leave it out")
        return kept

    def _find(self, name: str) -> Element:
        if (element := self._found.get(name)) is None:
            return Paths(self._draft.document).find(name, self._page)
        if not self._draft.holds(element):
            raise ToolError(f"an earlier edit removed {excerpt(name)}")
        return element

    def _parent(self, edit: Edit, default: Element | None) -> Element:
        if (parent := self._find(edit.parent) if edit.parent else default) is None:
            raise ToolError("it needs a parent: a page or a container")
        if (kind := objects().types.get(parent.tag)) and not kind.holds:
            raise ToolError(f"a {parent.tag} cannot hold objects. Its parent must be a page or a container")
        return parent


def _check(edit: Edit) -> None:
    given = edit.model_fields_set - {"op"}
    if (needed := "type" if edit.op == "add" else "object") not in given:
        raise ToolError(f"{edit.op} needs {needed}")
    # Small models repeat an object's type, and fill in an index of 0.
    if unused := given - _TAKES[edit.op] - {"type"} - ({"index"} if not edit.index else set()):
        raise ToolError(f"{edit.op} takes {', '.join(sorted(_TAKES[edit.op]))}, and not {', '.join(sorted(unused))}")
    if edit.op in ("set", "move") and not given & _TAKES[edit.op] - {"object"}:
        raise ToolError(f"{edit.op} needs one of {', '.join(sorted(_TAKES[edit.op] - {'object'}))}")


def _first(lines: list[str]) -> list[str]:
    return lines[:_MOST_LINES] + [f"({len(lines) - _MOST_LINES} more)"] * (len(lines) > _MOST_LINES)
