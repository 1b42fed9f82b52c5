"""The pages that are open in browsers, and the questions that tools put to them."""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from datapoints.refusal import Refused
from driver.site.visitors import MANAGER, Person

ANSWER_DEADLINE = 15
MOST_WAITING = 64


class Asked(NamedTuple):
    id: str
    method: str
    given: dict[str, object]


class Tab:
    def __init__(self, tab_id: str, who: Person, project: str, advice: str) -> None:
        self.id, self.who, self.project, self._advice = tab_id, who, project, advice
        self.questions: asyncio.Queue[Asked] = asyncio.Queue(MOST_WAITING)
        self._answers: dict[str, asyncio.Future[Any]] = {}
        self._is_closed = False

    async def ask(self, method: str, **given: object) -> Any:
        """What the page's handler returns, which is as little to be trusted as its user. Raises Refused."""
        if self._is_closed:
            raise self._gone()
        if len(self._answers) >= MOST_WAITING or self.questions.full():
            raise Refused("busy", "the page has too many questions to answer already")
        asked = Asked(secrets.token_hex(8), method, given)
        answer = self._answers[asked.id] = asyncio.get_running_loop().create_future()
        self.questions.put_nowait(asked)
        try:
            async with asyncio.timeout(ANSWER_DEADLINE):
                result = await answer
        except TimeoutError:
            raise Refused("offline", f"the page did not answer in {ANSWER_DEADLINE} s. {self._advice}") from None
        finally:
            del self._answers[asked.id]
        if isinstance(result, Refused):
            raise result
        return result

    def is_awaited(self, question_id: str) -> bool:
        return question_id in self._answers and not self._answers[question_id].done()

    def settle(self, question_id: str, result: object) -> None:
        if self.is_awaited(question_id):
            self._answers[question_id].set_result(result)

    def close(self) -> None:
        self._is_closed = True
        for question_id in self._answers:
            self.settle(question_id, self._gone())

    def _gone(self) -> Refused:
        return Refused("offline", f"the page was closed or reloaded before it answered. {self._advice}")


class Tabs:
    def __init__(self, address: str) -> None:
        self._address = address
        self._tabs: dict[tuple[Person, str], Tab] = {}  # the one in use comes last

    @contextmanager
    def joined(self, tab_id: str, who: Person, project: str) -> Iterator[Tab]:
        """A page that reconnects keeps its ID."""
        if earlier := self._tabs.get((who, tab_id)):
            earlier.close()
        tab = Tab(tab_id, who, project, self.advice(who, project))
        self._tabs = self._tabs | {(who, tab_id): tab} if earlier else {(who, tab_id): tab} | self._tabs
        try:
            yield tab
        finally:
            tab.close()
            if self._tabs.get((who, tab_id)) is tab:
                del self._tabs[who, tab_id]

    def get(self, who: Person, tab_id: str) -> Tab | None:
        return self._tabs.get((who, tab_id))

    def mark_used(self, who: Person, tab_id: str) -> None:
        if tab := self._tabs.pop((who, tab_id), None):
            self._tabs[who, tab_id] = tab

    def newest_first(self) -> list[Tab]:
        return list(reversed(self._tabs.values()))

    def manager(self) -> Tab:
        """The Manager page that was used last. Raises Refused."""
        if tab := next((tab for tab in self.newest_first() if tab.who == MANAGER), None):
            return tab
        raise Refused("offline", f"the Manager is not open in any browser. {self.advice(MANAGER)}")

    def advice(self, who: Person, project: str = "", *, from_outside: bool = False) -> str:
        """An occupant is not told the driver's own address, and has the page's already."""
        address = self._address if who == MANAGER or from_outside else ""
        page = "the Manager" if who == MANAGER else "the project's page"
        path = "/" if who == MANAGER else f"/client/{project}".rstrip("/")
        return f"Ask the user to open {page} at {address}{path}, and to keep it in view"
