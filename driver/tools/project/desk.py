"""What all the Project Editor's tools do first and last: find the Manager's page, open the project, and show it."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from pydantic import Field

from datapoints.refusal import Refused, excerpt
from driver.site.projects.document import Element
from driver.site.projects.draft import Draft
from driver.site.projects.drafts import Drafts, Unsaved
from driver.site.projects.store import Projects
from driver.site.tabs import Tab, Tabs
from driver.tools.project.paths import Paths, page_of
from driver.tools.tool import Arguments, ToolError

T = TypeVar("T")


class InProject(Arguments):
    project: str = Field("", description="Default: the open one")


class OnPage(InProject):
    page: str = Field("", description="A page's id. Default: the selected page")

    def located(self, draft: Draft, paths: Paths, name: str = "") -> tuple[Element, Element]:
        """The page, and the object of that name or else the page again."""
        page = paths.page(self.page) if self.page else None
        target = paths.find(name, page) if name else draft.page if page is None else page
        if target is None:
            raise ToolError("the project has no pages. Add one with hsyco_project_apply_edits")
        if (page := page_of(target)) is None:
            raise ToolError(f"{excerpt(name)} is not on a page. hsyco_project_read lists the pages")
        return page, target


class Visit(NamedTuple, Generic[T]):
    result: T
    tab: Tab
    version: int

    async def show(self) -> str:
        """Returns a note if the page is there but would not show the editor. Raises Refused if it is gone."""
        try:
            await self.tab.ask("editor.show", version=self.version)
        except Refused as refusal:
            if refusal.code == "offline":
                raise
            return f"\n(The Project Editor is not in view: {excerpt(str(refusal), 200)})"
        return ""


class Desk:
    def __init__(self, tabs: Tabs, projects: Projects, drafts: Drafts) -> None:
        self.tabs, self.projects, self.drafts = tabs, projects, drafts

    async def visit(self, project: str, work: Callable[[Draft], T]) -> Visit[T]:
        tab = self.tabs.manager()
        try:
            return await self.drafts.use(
                lambda draft: Visit(work(draft), tab, draft.version), await self._named(project)
            )
        except Unsaved as unsaved:
            raise ToolError(
                f"the project {excerpt(unsaved.name)} is open with unsaved edits, so no other can be opened. Ask the "
                "user to save or discard them in the Project Editor, then call again"
            ) from None

    async def tell(self, project: str, work: Callable[[Draft], str]) -> str:
        visit = await self.visit(project, work)
        return visit.result + await visit.show()

    async def _named(self, given: str) -> str:
        if (opened := self.drafts.name) and given in ("", opened):
            return opened
        names = await self.projects.names()
        if given in names:
            return given
        if len(alike := [name for name in names if given.casefold() in ("", name.casefold())]) == 1:
            return alike[0]
        if not names:
            raise ToolError("there are no projects. Ask the user to create one in the Manager's Project Editor")
        fault = f"there is no project {excerpt(given)}" if given else "no project is open, so name one"
        raise ToolError(f"{fault}. The projects: {', '.join(names[:30])}{' and more' * (len(names) > 30)}")
