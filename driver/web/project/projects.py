"""The projects that a person may open, and the object types."""

import asyncio
from collections.abc import AsyncIterator

from pydantic import Field

from datapoints.refusal import Refused
from driver.config.load import Config
from driver.site.projects.access import Access
from driver.site.projects.document import KEY, Element, attributes_of, objects_in
from driver.site.projects.drawn import is_drawn_in
from driver.site.projects.objects import described, objects
from driver.site.projects.store import Projects
from driver.site.visitors import Person
from driver.tasks import wait_at_most
from driver.web.api import Call, Given, feed, route
from providers.messages import Json

# Nothing announces a file that is edited by hand.
LOOK_EVERY = 1


class Named(Given):
    name: str = Field(max_length=256)


class ProjectsApi:
    def __init__(self, config: Config, projects: Projects, access: Access) -> None:
        self._projects, self._access, self._mask = projects, access, config.secrets.mask_content

    @route("GET", "/project/objects")
    async def object_types(self, call: Call) -> object:
        return await asyncio.to_thread(objects)

    @route("GET", "/project/list")
    async def listed(self, call: Call) -> object:
        return [{"name": name, "title": await self._title(name)} for name in await self._access.names(call.who)]

    @feed
    async def project(self, who: Person, given: Named) -> AsyncIterator[object]:
        """{revision, project} or {problem, code}, whenever that changes: a file may be mended, or come later."""
        told = None
        while True:
            saving = self._projects.saved.next()
            try:
                saved = await self._access.saved(who, given.name)
                if told != (told := saved.revision):
                    yield {"revision": told, "project": await asyncio.to_thread(self._shown, saved.document.root)}
            except Refused as refusal:
                if told != (told := str(refusal)):
                    yield {"problem": told, "code": refusal.code}
            await wait_at_most(LOOK_EVERY, saving.wait())

    async def _title(self, name: str) -> str:
        try:
            return self._mask((await self._projects.load(name)).document.root.get("title") or name)
        except Refused:
            return name

    def _shown(self, element: Element) -> Json:
        """Only what is drawn. What we do not know may hold anything, such as a camera's address and password."""
        known = described(str(element.tag))
        return {
            "key": element.get(KEY),
            "type": element.tag,
            "attributes": {name: self._mask(text) for name, text in attributes_of(element).items() if name in known},
            "children": [self._shown(child) for child in objects_in(element) if is_drawn_in(element, child)],
        }
