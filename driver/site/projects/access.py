"""Which project, and which of its objects, a person's request is about."""

from datapoints.refusal import Refused
from driver.config.load import Config
from driver.site.projects.document import Document, Element
from driver.site.projects.drafts import Drafts
from driver.site.projects.drawn import is_drawn_in
from driver.site.projects.store import Projects, Saved, no_such_project
from driver.site.visitors import MANAGER, Person


class Access:
    """The Manager gets the editor's draft where there is one, and an occupant what is saved. Raises Refused."""

    def __init__(self, config: Config, projects: Projects, drafts: Drafts) -> None:
        self._projects, self._drafts = projects, drafts
        self._users = {user.name: user for user in config.client_users}

    async def names(self, who: Person) -> list[str]:
        return [name for name in await self._projects.names() if self._may_open(who, name)]

    async def saved(self, who: Person, project: str) -> Saved:
        if not self._may_open(who, project):
            raise no_such_project(project)
        return await self._projects.load(project)

    async def document(self, who: Person, project: str) -> Document:
        return self._draft(who, project) or (await self.saved(who, project)).document

    async def element(self, who: Person, project: str, revision: str, key: str) -> Element:
        """`revision` is that of the saved project which the page drew, since keys mean nothing in another."""
        if draft := self._draft(who, project):
            element = draft.find(key)
        elif (saved := await self.saved(who, project)).revision == revision:
            element = saved.elements.get(key)
        else:
            raise Refused("busy", "the project has just changed; try again")
        if element is None or not _is_drawn(element):
            raise Refused("unknown", "the project has no such object")
        return element

    def _draft(self, who: Person, project: str) -> Document | None:
        return self._drafts.document(project) if who == MANAGER else None

    def _may_open(self, who: Person, project: str) -> bool:
        return who == MANAGER or (who.name in self._users and self._users[who.name].may_open(project))


def _is_drawn(element: Element) -> bool:
    parent = element.getparent()
    return parent is None or (is_drawn_in(parent, element) and _is_drawn(parent))
