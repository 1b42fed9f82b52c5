"""Which project, and which of its objects, a person's request is about."""

from lxml import etree

from datapoints.refusal import Refused
from driver.config.load import Config
from driver.site.projects.document import KEY, Document, Element
from driver.site.projects.drafts import Drafts
from driver.site.projects.store import Projects
from driver.site.visitors import MANAGER, Person


class Access:
    """The Manager gets the editor's draft where there is one, and an occupant what is saved. Raises Refused."""

    def __init__(self, config: Config, projects: Projects, drafts: Drafts) -> None:
        self._projects, self._drafts = projects, drafts

    async def document(self, who: Person, project: str) -> Document:
        draft = self._drafts.document(project) if who == MANAGER else None
        return draft or (await self._projects.load(project)).document

    async def element(self, who: Person, project: str, revision: str, key: str) -> Element:
        """`revision` is that of the saved project which the page drew, since keys mean nothing in another."""
        for element in (await self.document(who, project)).root.iter(etree.Element):
            if element.get(KEY) == key:
                return element
        raise Refused("unknown", "the project has no such object")
