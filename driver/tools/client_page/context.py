"""The tools for the page on show and its objects."""

from functools import partial
from typing import Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from driver.tools.client_page.asking import MOST_ROWS, Count, OnPage, Pages, Quoter, Told
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import tool
from driver.tools.wording import counted

_MORE = {
    "table": "hsyco_client_get_table_data reads a table's rows.",
    "datalogger": "hsyco_client_get_datalogger_context reads a chart's figures.",
}
_MORE["timeline"] = _MORE["datalogger"]


class Listing(OnPage):
    limit: SkipJsonSchema[int] = Field(60, ge=1)


class OneObject(Listing):
    handle: str = Field(max_length=200)


class Object(Told):
    handle: str = Field(pattern=r"^[\w.-]{1,100}$")
    id: str
    inside: str = Field(pattern=r"^[\w.-]{0,100}$")
    shows: dict[str, Any]

    def line(self, quote: Quoter, length: int = 200) -> str:
        inside = f" in {self.inside}" * bool(self.inside)
        return f"{self.handle}{inside}: {quote(({'id': self.id} if self.id else {}) | self.shows, length)}"


class Objects(Told):
    count: Count
    objects: list[Object] = Field(max_length=MOST_ROWS)


class Context(Objects):
    title: str
    page: str
    others: list[str] = Field(max_length=200)
    is_live: bool


class Opened(Objects):
    object: Object


class ContextTools:
    def __init__(self, pages: Pages, show: Presenter) -> None:
        self._pages, self._show = pages, show

    @tool
    async def client_get_context(self, given: Listing, caller: Caller) -> str:
        """What the user's page shows now: its visible objects, with their handles and values."""
        return await self._pages.ask("context", given, caller, Context, partial(self._context, given))

    @tool
    async def client_get_object_context(self, given: OneObject, caller: Caller) -> str:
        """All that one object of the user's page shows, or what a container holds."""
        return await self._pages.ask("object", given, caller, Opened, partial(self._object, given))

    def _context(self, given: Listing, told: Context, quote: Quoter) -> str:
        lines = [f"The page on show is {quote(told.page)}" + f", of {quote(told.title)}" * bool(told.title) + "."]
        if told.others:
            lines.append(f"Other pages, which only the user can go to: {quote(told.others, 60)}")
        if not told.is_live:
            lines.append("The page has lost its live values, so what it shows may be out of date.")
        lines += [*_hints(told.objects), f"{counted(told.count, 'visible object')}, each after its handle:"]
        return self._show.page("\n".join(lines), (each.line(quote) for each in told.objects), told.count, given)

    def _object(self, given: OneObject, told: Opened, quote: Quoter) -> str:
        lines = [told.object.line(quote, 8_000), *_hints([told.object, *told.objects])]
        lines += [f"It holds {counted(told.count, 'visible object')}:"] * bool(told.count)
        return self._show.page("\n".join(lines), (each.line(quote) for each in told.objects), told.count, given)


def _hints(objects: list[Object]) -> list[str]:
    types = (each.handle.partition("-")[0] for each in objects)
    return sorted({_MORE[name] for name in types if name in _MORE})
