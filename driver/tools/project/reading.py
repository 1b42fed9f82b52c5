"""The tools that list, read, search, open and close projects."""

import asyncio
from collections import Counter

from lxml import etree
from pydantic import Field

from datapoints.refusal import Refused, excerpt
from driver.site.projects.document import Element, objects_in
from driver.site.projects.draft import Draft
from driver.site.projects.drafts import Unsaved
from driver.site.projects.selectors import matches
from driver.tools.children import Children
from driver.tools.policy import Caller
from driver.tools.project.desk import Desk, InProject, OnPage
from driver.tools.project.paths import Paths, type_of
from driver.tools.project.wording import COLUMNS, Wording, count_in
from driver.tools.tool import Paged, ToolError, tool

SELECTOR_SECONDS = 8
_EVERY_PAGE = ("*", "all")


class ReadProject(InProject, Paged):
    pass


class GetPage(OnPage, Paged):
    container: str = Field("", description="A container's path or id, for its objects; or any object's, for all of it")


class Query(InProject, Paged):
    selector: str = Field(max_length=1_000, description='Such as button, #lamp or container > [datapoint^="k.light"]')
    page: str = Field("", description="A page's id, or * for every page. Default: the selected page")


class Open(OnPage):
    object: str = Field("", description="The path or id of an object to select")


class ReadingTools:
    def __init__(self, desk: Desk, words: Wording, children: Children) -> None:
        self._desk, self._words, self._show, self._children = desk, words, words.show, children

    @tool
    async def project_list(self, arguments: Paged, caller: Caller) -> str:
        """Lists the UI projects, and says which is open in the Project Editor."""
        if not (names := await self._desk.projects.names()):
            return "There are no projects. The user can create one in the Manager's Project Editor."
        rows = [await self._summary(name) for name in names[arguments.offset : arguments.offset + arguments.limit]]
        standing = await self._desk.drafts.peek(self._words.standing)
        heading = f"Open in the Project Editor: {standing or 'none.'}\nproject | saved title | saved pages"
        return self._show.page(heading, rows, len(names), arguments)

    @tool
    async def project_read(self, arguments: ReadProject, caller: Caller) -> str:
        """Opens a UI project in the Project Editor and reads it: its size, pages, selection and unsaved state."""

        def read(draft: Draft) -> str:
            root, pages, words = draft.document.root, draft.document.pages(), self._words
            paths = Paths(draft.document)
            lines = [
                f"{words.standing(draft)} {words.attributes(root)}",
                f"It opens on page {paths.of(pages[0])}, its first." if pages else "It has no pages.",
                words.focus(draft, paths),
                "page | attributes | objects",
            ]
            rows = (
                f"{paths.of(page)} | {words.attributes(page)} | {_census(page)}" for page in pages[arguments.offset :]
            )
            return self._show.page("\n".join(lines), rows, len(pages), arguments)

        return await self._desk.tell(arguments.project, read)

    @tool
    async def project_get_page(self, arguments: GetPage, caller: Caller) -> str:
        """Reads the objects of a project's page, or of one container, with unsaved edits and the selection."""

        def read(draft: Draft) -> str:
            root, words = draft.document.root, self._words
            paths = Paths(draft.document)
            page, target = arguments.located(draft, paths, arguments.container)
            held = list(objects_in(target))
            lines = [
                f"{words.standing(draft)} {words.attributes(root)}",
                words.focus(draft, paths),
                f"{paths.of(target)}: {words.attributes(target, self._show.max_bytes // 2)}",
            ]
            if not held:
                return "\n".join(lines) + "\nIt has no objects." * (target is page)
            lines.append(f"Its {len(held)} objects, from back to front:\n{COLUMNS}")
            return self._show.page("\n".join(lines), words.rows(held[arguments.offset :], paths), len(held), arguments)

        return await self._desk.tell(arguments.project, read)

    @tool
    async def project_query_objects(self, arguments: Query, caller: Caller) -> str:
        """Finds a project's objects with a CSS selector. An object's type is its element name."""

        def copied(draft: Draft) -> tuple[str, bytes, list[Element]]:
            root, pages = draft.document.root, draft.document.pages()
            paths, where = Paths(draft.document), "every page"
            if arguments.page not in _EVERY_PAGE or any(page.get("id") == arguments.page for page in pages):
                page, _ = OnPage(project="", page=arguments.page).located(draft, paths)
                where = f"page {paths.of(page)}" + " (page=* searches every page)" * (len(pages) > 1)
                pages = [page]
            return where, *self._words.masked_copy(root, pages)

        visit = await self._desk.visit(arguments.project, copied)
        where, xml, originals = visit.result
        found = [originals[place] for place in await self._matches(xml, arguments.selector) if place]

        def listed(draft: Draft) -> str:
            if draft.version != visit.version:
                raise ToolError("the project was edited during the search. Call again")
            if not found:
                return f"Nothing matches on {where}."
            rows = self._words.rows(found[arguments.offset :], Paths(draft.document))
            return self._show.page(f"{len(found)} found on {where}\n{COLUMNS}", rows, len(found), arguments)

        return await self._desk.drafts.use(listed) + await visit.show()

    @tool
    async def pe_open_project(self, arguments: Open, caller: Caller) -> str:
        """Shows the user a project in the Project Editor, and optionally a page or an object of it."""

        def focus(draft: Draft) -> str:
            paths = Paths(draft.document)
            if arguments.page or arguments.object:
                page, target = arguments.located(draft, paths, arguments.object)
                draft.focus(page, [target])
            return f"Opened. {self._words.standing(draft)} {self._words.focus(draft, paths)}"

        return await self._desk.tell(arguments.project, focus)

    @tool
    async def pe_close_project(self, arguments: InProject, caller: Caller) -> str:
        """Closes the project in the Project Editor. One with unsaved edits stays open."""
        self._desk.tabs.manager()
        try:
            closed = await self._desk.drafts.close(arguments.project or None)
        except Unsaved as unsaved:
            raise ToolError(
                f"the project {excerpt(unsaved.name)} has unsaved edits, so it stays open. Ask the user to save or "
                "discard them in the Project Editor"
            ) from None
        if closed:
            return f"Closed the project {self._show.echo(closed)}."
        opened = self._desk.drafts.name
        return (
            f"Nothing was closed: the open project is {self._show.echo(opened)}." if opened else "No project is open."
        )

    async def _summary(self, name: str) -> str:
        try:
            document = (await self._desk.projects.load(name)).document
        except Refused as refusal:
            return f"{self._show.cell(name)} | cannot be opened: {self._show.cell(str(refusal))}"
        title = self._words.masked("title", document.root.get("title", ""))
        return f"{self._show.cell(name)} | {self._show.cell(title)} | {len(document.pages())}"

    async def _matches(self, xml: bytes, selector: str) -> list[int]:
        try:
            async with asyncio.timeout(SELECTOR_SECONDS):
                return await self._children.call(matches, xml, selector)
        except TimeoutError:
            raise ToolError(
                f"that selector took more than {SELECTOR_SECONDS} s. Use a simpler one, with fewer ~, :has() and "
                ":nth-child(), or search one page"
            ) from None


def _census(page: Element) -> str:
    kinds = Counter(map(type_of, page.iterdescendants(etree.Element))).most_common(12)
    return f"{count_in(page)}: {', '.join(f'{number} {kind}' for kind, number in kinds)}" if kinds else "0"
