"""What is wrong with the running rules."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Protocol

from driver.config.load import Config
from driver.site.redaction import without_secrets
from driver.tools.installation.rows import Filter
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import tool

_HSYCOS_OWN = "HSYCO does not expose the errors of its own EVENTS files, except in its log"


class RuleProblem(Protocol):
    @property
    def file(self) -> str: ...
    @property
    def line(self) -> int: ...
    @property
    def kind(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def time(self) -> datetime | None: ...


class EventsTools:
    def __init__(self, config: Config, show: Presenter, problems: Callable[[], Sequence[RuleProblem]]) -> None:
        self._has_rules, self._show, self._problems = bool(config.site.rules), show, problems

    @tool
    async def events_errors(self, wanted: Filter, caller: Caller) -> str:
        """List the current syntax and runtime errors of the EVENTS rules."""
        note = _HSYCOS_OWN + (": use hsyco_log_read." if caller.may_call("hsyco_log_read") else ".")
        if not self._has_rules:
            return f"aigen runs no rules: the rules key of aigen.ini is not set.\n{note}"
        rows = await asyncio.to_thread(list, map(self._row, self._problems()))
        return wanted.page(self._show, "Errors in aigen's rules", "path | line | kind | time | error", rows, [note])

    def _row(self, problem: RuleProblem) -> str:
        cell, time = self._show.cell, self._show.time(problem.time) if problem.time else "-"
        text = cell(without_secrets(problem.text), 600)
        return f"{cell(problem.file)} | {problem.line or '-'} | {problem.kind} | {time} | {text}"
