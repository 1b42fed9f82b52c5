"""A page's side of the questions that tools put to it."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from pydantic import Field

from datapoints.refusal import Refused
from driver.site.tabs import Tab, Tabs
from driver.site.visitors import Person
from driver.web.api import Call, Given, feed, parsed, read_body, route

# A picture of a page is the largest.
MAX_ANSWER_BYTES = 16 * 2**20


class Joining(Given):
    id: str = Field(pattern=r"^[\w-]{8,64}$")
    project: str = Field("", pattern=r"^[\w .-]{0,100}$")


class Answer(Given):
    result: Any = None
    error: str = Field("", max_length=2_000)


class TabsApi:
    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs

    @feed
    async def questions(self, who: Person, given: Joining) -> AsyncIterator[object]:
        with self._tabs.joined(given.id, who, given.project) as tab:
            yield None
            while True:
                asked = await tab.questions.get()
                if tab.is_awaited(asked.id):
                    yield asked._asdict()

    @route("POST", "/tabs/{tab}/use")
    async def use(self, call: Call) -> None:
        self._tabs.mark_used(call.who, call["tab"])

    @route("POST", "/tabs/{tab}/answers/{id}")
    async def answer(self, call: Call) -> None:
        tab = self._asked(call)
        try:
            answer = await asyncio.to_thread(parsed, Answer, await read_body(call.request, MAX_ANSWER_BYTES))
        except Refused as refusal:
            answer = Answer(error=f"the page's answer could not be taken: {refusal}")
        tab.settle(call["id"], Refused("invalid", answer.error) if answer.error else answer.result)

    def _asked(self, call: Call) -> Tab:
        if not (tab := self._tabs.get(call.who, call["tab"])) or not tab.is_awaited(call["id"]):
            raise Refused("unknown", "nobody waits for that answer")
        return tab
