"""Finds the page that a call is about, and checks its answer."""

import asyncio
import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from datapoints.refusal import excerpt
from driver.config.load import Config
from driver.site.privacy import masked_for
from driver.site.tabs import Tab, Tabs
from driver.site.visitors import MANAGER, Person
from driver.tools.policy import Caller
from driver.tools.tool import Paged, ToolError

MOST_ROWS = 500  # in one answer
_MOST_CHOICES = 20
_OWN_PAGE = "it is always the user's own page"
_LINE_BREAKS = dict.fromkeys((133, 8232, 8233), "\\n")

Count = Annotated[int, Field(ge=0, lt=2**53)]


class Told(BaseModel):
    """Part of a page's answer, which is as little to be trusted as the page's user."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


T = TypeVar("T", bound=Told)


class OnPage(Paged):
    project: str | None = Field(None, max_length=200, description="Needed only if several client pages are open")
    client: str | None = Field(None, max_length=200, description="Needed only if several show that project")

    @classmethod
    def withheld_from(cls, caller: Caller) -> Mapping[str, str]:
        return dict.fromkeys(("project", "client"), _OWN_PAGE) if caller.is_occupant else {}


class Quoter:
    """Writes what a page told as JSON on one line, so that none of it can pass for our own words."""

    def __init__(self, mask: Callable[[str], str]) -> None:
        self._mask = mask

    def __call__(self, value: object, length: int = 200) -> str:
        return json.dumps(self._cut(value, length, 3), ensure_ascii=False).translate(_LINE_BREAKS)

    def _cut(self, value: object, length: int, depth: int) -> object:
        if isinstance(value, str):
            text = self._mask(value)  # first, or the cut could leave the start of a secret
            return text if len(text) <= length else f"{text[:length]}… ({len(text)} characters)"
        if not isinstance(value, list | dict):
            return value
        if not depth:
            return "…"
        if isinstance(value, list):
            return [self._cut(each, length, depth - 1) for each in value[:200]]
        return {self._cut(key, 40, 0): self._cut(value[key], length, depth - 1) for key in list(value)[:30]}


class Pages:
    def __init__(self, config: Config, tabs: Tabs) -> None:
        self._config, self._tabs = config, tabs

    async def ask(
        self, question: str, given: OnPage, caller: Caller, model: type[T], write: Callable[[T, Quoter], str]
    ) -> str:
        """The page's answer, as `write` words it."""
        tab = self._own(caller) if caller.is_occupant else self._named(given)
        options = given.model_dump(exclude={"project", "client"}) | {"limit": min(given.limit, MOST_ROWS)}
        answer = await tab.ask(f"page.{question}", **options)
        quote = Quoter(masked_for(tab.who if caller.is_occupant else MANAGER, self._config).mask_content)
        return await asyncio.to_thread(lambda: write(_checked(answer, model), quote))

    def _own(self, caller: Caller) -> Tab:
        """The one that sent the message. Another device under the same name may be in somebody else's hands."""
        workspace = caller.workspace
        tab = workspace and self._tabs.get(workspace.owner, workspace.tab)
        if tab and tab.project:
            return tab
        problem = "shows no project" if tab else "is not open any more"
        advice = self._tabs.advice(Person("client"))
        raise ToolError(f"the page that sent this message {problem}. {advice}. They must ask again from there")

    def _named(self, given: OnPage) -> Tab:
        pages = [tab for tab in self._tabs.newest_first() if tab.who.role == "client" and tab.project]
        project, client = (given.project or "").casefold(), given.client
        matching = [
            tab for tab in pages if project in ("", tab.project.casefold()) and client in (None, tab.who.name, _id(tab))
        ]
        if len(matching) == 1:
            return matching[0]
        advice = self._tabs.advice(Person("client"), given.project or "", from_outside=True)
        if not pages:
            raise ToolError(f"no client page is open. {advice}")
        choices = "; ".join(
            f"project {excerpt(tab.project)}, client {excerpt(_id(tab))}" for tab in (matching or pages)[:_MOST_CHOICES]
        )
        problem = f"{len(matching)} client pages match" if matching else f"no open client page matches. {advice}"
        raise ToolError(f"{problem}. The choices, the last used first: {choices}")


def _id(tab: Tab) -> str:
    return f"{tab.who.name}-{hashlib.sha256(tab.id.encode()).hexdigest()[:6]}"


def _checked(answer: Any, model: type[T]) -> T:
    try:
        return model.model_validate(answer)
    except ValidationError:
        raise ToolError("the page's answer was not understood. Ask the user to reload the page") from None
