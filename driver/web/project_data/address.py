"""Which object a request is about."""

from pydantic import Field

from datapoints.refusal import Refused
from driver.site.projects.access import Access
from driver.site.projects.document import Element
from driver.site.visitors import Person
from driver.web.api import Given


class Address(Given):
    project: str = Field(max_length=200)
    revision: str = Field("", max_length=100)
    key: str = Field(max_length=100)

    async def element(self, access: Access, who: Person, *types: str) -> Element:
        element = await access.element(who, self.project, self.revision, self.key)
        if element.tag not in types:
            raise Refused("invalid", f"that object is not a {' or '.join(types)}")
        return element
