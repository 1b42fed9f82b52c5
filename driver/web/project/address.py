"""How a page names one of its objects."""

from pydantic import Field

from datapoints.refusal import Refused
from driver.site.projects.access import Access
from driver.site.projects.document import Element
from driver.site.visitors import Person
from driver.web.api import Given


class Address(Given):
    project: str = Field(max_length=256)
    revision: str = Field(max_length=64)
    key: str = Field(max_length=64)

    async def element(self, access: Access, who: Person, *types: str) -> Element:
        element = await access.element(who, self.project, self.revision, self.key)
        if element.tag not in types:
            raise Refused("invalid", f"that object is no {' or '.join(types)}")
        return element
